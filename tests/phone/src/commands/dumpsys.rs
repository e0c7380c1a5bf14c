//! `dumpsys`. Each service prints the lines that clients read, not all that a real one does.

use super::screencap::DISPLAYS;
use super::window::{self, activity_record};
use crate::model::format_time;
use crate::{Exit, Model, Package, Process, Stop};

pub(super) fn run(process: &mut Process, arguments: &[&str]) -> Exit {
    let arguments = if let ["-t", _, rest @ ..] = arguments { rest } else { arguments };
    let text = dump(&process.model(), arguments)?;
    process.out(text)
}

fn dump(model: &Model, arguments: &[&str]) -> Result<String, Stop> {
    Ok(match arguments {
        ["window", rest @ ..] => window::dump(model, rest)?,
        ["activity"] | ["activity", "activities"] => activities(model),
        ["activity", "processes", ..] => processes(model),
        ["meminfo", name] if !name.starts_with('-') => memory(model, name),
        ["input_method"] => input_method(model),
        ["power"] => format!(
            "POWER MANAGER (dumpsys power)\n\nPower Manager State:\n  mWakefulness={}\n  mIsPowered=true\n",
            if model.awake { "Awake" } else { "Asleep" }
        ),
        ["battery"] => format!(
            "Current Battery Service state:\n  AC powered: false\n  USB powered: true\n  Wireless powered: false\n  status: 2\n  \
             health: 2\n  present: {}\n  level: {}\n  scale: 100\n  voltage: 4120\n  temperature: 284\n  technology: Li-ion\n",
            !model.tv, model.battery_level
        ),
        ["package", name] => model
            .packages
            .get(*name)
            .map_or_else(|| format!("Unable to find package: {name}\n"), |it| package(model, name, it)),
        ["dropbox", rest @ ..] => dropbox(model, rest),
        ["notification"] => notifications(model, true),
        ["notification", "--noredact"] => notifications(model, false),
        ["SurfaceFlinger", "--display-id"] if model.api < 29 => "Build configuration: [sf] [libui] [libgui]\n".into(),
        ["SurfaceFlinger", "--display-id"] => physical_displays(model, |index, id| {
            format!("Display {id} (HWC display {index}): port={index} pnpId=SIM displayName=\"Panel {index}\"\n")
        }),
        ["display"] => display(model),
        _ => return Err(Stop::Unknown),
    })
}

fn physical_displays(model: &Model, line: impl Fn(usize, u64) -> String) -> String {
    DISPLAYS[..=model.foldable.into()].iter().enumerate().map(|(index, id)| line(index, *id)).collect()
}

fn display(model: &Model) -> String {
    let ((width, height), lit) = (model.physical_size, usize::from(model.foldable));
    let describe = |index, id| {
        let state = if index == lit && model.awake { "ON" } else { "OFF" };
        let id = if model.api >= 29 { id } else { index as u64 };
        (
            format!("\"local:{id}\""),
            format!("{width} x {height}, rotation {}, density {}, state {state}", model.rotation, model.density()),
        )
    };
    let devices = physical_displays(model, |index, id| {
        let (id, rest) = describe(index, id);
        format!("  DisplayDeviceInfo{{\"Built-in Screen\": uniqueId={id}, {rest}, type INTERNAL}}\n")
    });
    let (id, rest) = describe(lit, DISPLAYS[lit]);
    format!(
        "DISPLAY MANAGER (dumpsys display)\n  mViewports=[DisplayViewport{{type=INTERNAL, valid=true, isActive=true, displayId=0, uniqueId={}}}]\n\n\
         Display Devices: size={}\n{devices}\nLogical Displays: size=1\n  Display 0:\n    mDisplayId=0\n    \
         mBaseDisplayInfo=DisplayInfo{{\"Built-in Screen\", displayId 0, real {rest}, type INTERNAL, uniqueId {id}}}\n",
        id.replace('"', "'"),
        lit + 1
    )
}

fn activities(model: &Model) -> String {
    let mut text = String::from(
        "ACTIVITY MANAGER ACTIVITIES (dumpsys activity activities)\nDisplay #0 (activities from top to bottom):\n",
    );
    for (depth, window) in model.windows.iter().enumerate().rev().filter(|(_, window)| !window.dialog) {
        text += &format!("      * Hist #{depth}: {}\n", activity_record(window));
    }
    let front = activity_record(model.front());
    text + &match model.api {
        ..26 => format!("    mResumedActivity: {front}\n  mFocusedActivity: {front}\n"),
        api => format!(
            "    {}{front}\n  ResumedActivity: {front}\n  KeyguardController:\n    mKeyguardShowing={}\n",
            if api >= 33 { "topResumedActivity=" } else { "mResumedActivity: " },
            model.locked
        ),
    }
}

fn processes(model: &Model) -> String {
    let running = model.packages.iter().filter_map(|(name, package)| Some((name, package.pid?, package.uid - 10_000)));
    let lines = running.enumerate().map(|(rank, (name, pid, user))| {
        let [state, reason] = match *name == model.front().package {
            true => ["fore  T/A/TOP ", "top-activity"],
            false => ["cch   B/ /CAC ", "cch-act"],
        };
        format!("    Proc #{rank:2}: {state} trm: 0 {pid}:{name}/u0a{user} ({reason})\n")
    });
    let heading = "ACTIVITY MANAGER RUNNING PROCESSES (dumpsys activity processes)";
    format!("{heading}\n  Process LRU list (sorted by oom_adj):\n{}", lines.collect::<String>())
}

fn memory(model: &Model, name: &str) -> String {
    let Some(pid) = model.packages.get(name).and_then(|package| package.pid) else {
        return format!("No process found for: {name}\n");
    };
    format!(
        "** MEMINFO in pid {pid} [{name}] **\n        TOTAL    48000    30000\n\n App Summary\n           \
         Java Heap:     7000\n         Native Heap:     9000\n            Graphics:     4000\n"
    )
}

fn input_method(model: &Model) -> String {
    let (shown, id) = (model.keyboard_shown, model.setting("secure/default_input_method"));
    format!(
        "Current Input Method Manager state:\n  mCurMethodId={id}\n  \
         mShowRequested={shown} mShowExplicitlyRequested=false mShowForced=false mInputShown={shown}\n"
    )
}

fn package(model: &Model, name: &str, package: &Package) -> String {
    let mut text = String::from("Activity Resolver Table:\n  Non-Data Actions:\n      android.intent.action.MAIN:\n");
    for activity in package.activities.iter().filter(|activity| !activity.category.is_empty()) {
        text += &format!(
            "        41d7c2e {} filter 8b3f6a9\n          Action: \"android.intent.action.MAIN\"\n          Category: \"{}\"\n",
            activity.window.component(),
            activity.category
        );
    }
    let splits: String = package.splits.iter().map(|split| format!(", {split}")).collect();
    text + &format!(
        "\nPackages:\n  Package [{name}] (6f2e1d0):\n    {}={}\n    codePath={}\n    versionCode={} targetSdk={}\n    versionName={}\n    \
         splits=[base{splits}]\n    flags=[ {}HAS_CODE ALLOW_CLEAR_USER_DATA ]\n    dataDir=/data/data/{name}\n    \
         User 0: installed=true hidden=false stopped={} enabled={}\n",
        if model.api >= 34 { "appId" } else { "userId" },
        package.uid,
        package.folder(name, model.api),
        package.version_code,
        model.api,
        package.version_name,
        if package.system { "SYSTEM " } else { "" },
        package.pid.is_none(),
        if package.disabled { 3 } else { 0 },
    )
}

fn dropbox(model: &Model, arguments: &[&str]) -> String {
    let (flags, words): (Vec<&str>, Vec<&str>) = arguments.iter().partition(|it| it.starts_with('-'));
    let mut text = format!("Drop box contents: {} entries\nMax entries: 1000\n", model.dropbox.len());
    if !words.is_empty() {
        text += &format!("Searching for: {}\n", words.join(" "));
    }
    let entries = model.dropbox.iter().filter_map(|(time, tag, body)| {
        let time = format_time(*time, "%F %T");
        let heading = format!("{time} {tag} (text, {} bytes)", body.len());
        words.iter().all(|word| time.contains(word) || word == tag).then(|| match flags.is_empty() {
            true => format!("{heading}\n    {} ...\n", body.replace('\n', "/").chars().take(70).collect::<String>()),
            false => format!("{}\n{heading}\n{body}\n", "=".repeat(40)),
        })
    });
    let entries: String = entries.collect();
    format!("{text}\n{}", if entries.is_empty() { "(No entries found.)\n" } else { &entries })
}

fn notifications(model: &Model, redacted: bool) -> String {
    let show = |text: &str| {
        if redacted { format!("String [length={}]", text.chars().count()) } else { format!("String ({text})") }
    };
    let records = (1..).zip(&model.notifications).map(|(id, it)| {
        format!(
            "    NotificationRecord(0x0{id:07x}: pkg={0} user=UserHandle{{0}} id={id} tag=null importance=3 key=0|{0}|{id}|null|10100: \
             Notification(channel=general))\n      extras={{\n        android.title={1}\n        android.text={2}\n      }}\n",
            it.package,
            show(&it.title),
            show(&it.text)
        )
    });
    format!("Current Notification Manager state:\n  Notification List:\n{}", records.collect::<String>())
}
