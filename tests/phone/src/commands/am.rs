//! `am`, and `monkey` as a way to launch.

use base64::Engine;

use super::Options;
use crate::model::LAUNCHER_CATEGORY;
use crate::{ADB_KEYBOARD, Exit, Model, Process, Stop, Window};

const EXTRAS: [&str; 7] = ["-e", "--es", "--ei", "--el", "--ef", "--ez", "--eu"];
const OPTIONS: &str = "-a= -c= -d= -t= -n= -p= -f= -W -S --user= --display= --brief --components \
                       --activity-clear-top --activity-clear-task --activity-single-top --receiver-foreground";

/// An intent, with the options given beside it.
pub(super) struct Intent<'a> {
    pub options: Options<'a>,
    extras: Vec<(&'a str, &'a str)>,
}

impl<'a> Intent<'a> {
    pub fn parse(mut arguments: &[&'a str]) -> Result<Self, Stop> {
        let (mut others, mut extras) = (Vec::new(), Vec::new());
        while let [first, rest @ ..] = arguments {
            arguments = match rest {
                [key, value, rest @ ..] if EXTRAS.contains(first) => {
                    extras.push((*key, *value));
                    rest
                }
                _ => {
                    others.push(*first);
                    rest
                }
            };
        }
        Ok(Self { options: Options::parse(&others, OPTIONS)?, extras })
    }

    pub fn extra(&self, key: &str) -> Option<&'a str> {
        self.extras.iter().find(|extra| extra.0 == key).map(|extra| extra.1)
    }

    /// The value of an option, or else the last argument if it has that option's form.
    fn part(&self, option: &str) -> Option<&'a str> {
        let form = |it: &str| {
            if it.contains(':') {
                "-d"
            } else if it.contains('/') {
                "-n"
            } else {
                "-p"
            }
        };
        self.options.value(option).or(self.options.operands.last().copied().filter(|last| form(last) == option))
    }

    /// The activities that it can start.
    pub fn resolve(&self, model: &Model) -> Vec<Window> {
        let matching = model.activities().filter(|activity| {
            let window = &activity.window;
            if let Some(name) = self.part("-n") {
                return name == window.component() || name == format!("{}/{}", window.package, window.class);
            }
            self.part("-p").is_none_or(|package| package == window.package)
                && match self.part("-d").and_then(|url| url.split_once(':')) {
                    Some((scheme, _)) => activity.schemes.iter().any(|known| known == scheme),
                    None => {
                        self.options.value("-a").is_none_or(|action| action == "android.intent.action.MAIN")
                            && activity.category == self.options.value("-c").unwrap_or(LAUNCHER_CATEGORY)
                    }
                }
        });
        matching.map(|activity| activity.window.clone()).collect()
    }

    fn describe(&self) -> String {
        let names = [("act", "-a"), ("dat", "-d"), ("pkg", "-p"), ("cmp", "-n")];
        let parts: String =
            names.iter().filter_map(|(name, option)| Some(format!("{name}={} ", self.part(option)?))).collect();
        format!("Intent {{ {parts}{}}}", if self.extras.is_empty() { "" } else { "(has extras) " })
    }
}

pub(super) fn run(process: &mut Process, arguments: &[&str]) -> Exit {
    match arguments {
        ["start" | "start-activity", rest @ ..] => start(process, &Intent::parse(rest)?),
        ["instrument", rest @ ..] => super::instrument::run(process, rest),
        ["broadcast", rest @ ..] => broadcast(process, &Intent::parse(rest)?),
        ["force-stop", package] | ["force-stop", "--user", _, package] => {
            process.model().force_stop(package);
            Ok(0)
        }
        ["get-current-user"] if process.api() >= 24 => process.line(0),
        _ => Err(Stop::Unknown),
    }
}

fn start(process: &Process, intent: &Intent) -> Exit {
    let (api, wait) = (process.api(), intent.options.has("-W"));
    let found = intent.resolve(&process.model()).into_iter().next();
    if let Some(window) = found.as_ref().filter(|_| intent.options.has("-S")) {
        process.line(format!("Stopping: {}", window.package))?;
        process.model().force_stop(&window.package);
    }
    process.line(format!("Starting: {}", intent.describe()))?;
    let complain = |text: String| if wait { process.line(text) } else { process.fail(0, text) };
    let Some(window) = found else {
        complain(match intent.part("-n") {
            Some(name) => format!("Error type 3\nError: Activity class {{{name}}} does not exist."),
            None => format!("Error: Activity not started, unable to resolve {}", intent.describe()),
        })?;
        return Ok((api >= 35).into());
    };
    let mut model = process.model();
    let cold = model.packages[&window.package].pid.is_none();
    let is_task_root = model.windows.iter().any(|open| open.component() == window.component())
        || model.packages[&window.package].activities[0].window.class == window.class;
    let already_in_front =
        !cold && is_task_root && model.front().package == window.package && intent.part("-d").is_none();
    if !already_in_front {
        model.start(window.clone());
    }
    let (front, survived) = (model.front().component(), model.front().package == window.package);
    drop(model);
    if already_in_front {
        complain("Warning: Activity not started, its current task has been brought to the front".into())?;
    }
    if !wait {
        return Ok(0);
    }
    // An app that dies at launch is still "ok".
    let (state, time) = match (survived && !already_in_front, cold) {
        (false, _) => ("UNKNOWN (0)", 0),
        (true, true) => ("COLD", 412),
        (true, false) => ("WARM", 96),
    };
    let (state, this_time) = if api >= 29 {
        (format!("LaunchState: {state}\n"), String::new())
    } else {
        (String::new(), format!("ThisTime: {time}\n"))
    };
    let total = if survived { format!("{this_time}TotalTime: {time}\n") } else { String::new() };
    process.line(format!("Status: ok\n{state}Activity: {front}\n{total}WaitTime: {}\nComplete", time + 7))
}

fn broadcast(process: &Process, intent: &Intent) -> Exit {
    let message = intent.extra("msg").unwrap_or_default();
    let mut model = process.model();
    if model.setting("secure/default_input_method") == ADB_KEYBOARD {
        match intent.options.value("-a") {
            Some("ADB_INPUT_TEXT") => model.commit_text(message),
            Some("ADB_INPUT_B64") => {
                let text = base64::engine::general_purpose::STANDARD.decode(message).unwrap_or_default();
                model.commit_text(&String::from_utf8_lossy(&text));
            }
            Some("ADB_CLEAR_TEXT") => model.edit(String::clear),
            _ => {}
        }
    }
    drop(model);
    process.line(format!("Broadcasting: {}\nBroadcast completed: result=0", intent.describe()))
}

pub(super) fn monkey(process: &mut Process, arguments: &[&str]) -> Exit {
    if let ["-f", script, "1"] = arguments {
        let script = process.read_file(script).map_err(|_| Stop::Unknown)?;
        let script = String::from_utf8_lossy(&script);
        let pinch = script.lines().find(|line| line.starts_with("PinchZoom(")).ok_or(Stop::Unknown)?;
        process.model().pinches.push(pinch.into());
        process.model().settings.insert("system/accelerometer_rotation".into(), "1".into());
        return process.line("Events injected: 24");
    }
    let mut options = Options::parse(arguments, "-p= -c= -v --pct-syskeys=")?;
    if std::mem::take(&mut options.operands) != ["1"] || !options.has("-p") {
        return Err(Stop::Unknown);
    }
    let found = Intent { options, extras: Vec::new() }.resolve(&process.model()).into_iter().next();
    let Some(window) = found else {
        return process.line("** No activities found to run, monkey aborted.").and(Ok(252));
    };
    process.model().start(window);
    process.model().settings.insert("system/accelerometer_rotation".into(), "1".into());
    process.line("Events injected: 1\n## Network stats: elapsed time=14ms (0ms mobile, 0ms wifi, 14ms not connected)")
}
