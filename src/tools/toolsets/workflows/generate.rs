//! Writing smoke tests from what an app shows and declares.

use serde_json::Value;

use crate::{
    android::{PackageName, ui::Node},
    command, counted, printable, secrets,
    tools::{prelude::*, workflow::MOST_STEPS},
};

const MOST_ACTIVITIES: usize = 20;

/// Generate, without running it, a workflow that taps each control of an app's present screen and fails on a crash.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FromUi {
    package_name: PackageName,
    #[schemars(extend("default" = true))]
    screenshot_after_each: bool,
    #[schemars(extend("default" = true))]
    return_to_start: bool,
}

impl Tool for FromUi {
    const SPEC: Spec = Spec::new("adb_test_gen_from_ui", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let (snapshot, package) = (call.device().await?.ui().snapshot().await?, &self.package_name);
        let is_target =
            |node: &&Node| node.clickable && node.enabled && node.package == **package && node.bounds.area() > 0;
        let targets: Vec<_> = snapshot.nodes().iter().filter(is_target).collect();
        if targets.is_empty() {
            let message = format!("{package} shows nothing to tap; {} is in front", printable(snapshot.package()));
            return Err(
                Error::new(Code::ElementNotFound, message).with_hint("open the screen to test, with adb_start_app")
            );
        }
        // Back leaves the app when a tap led nowhere, and no tap may land on another app.
        let mut variables = json!({"inFront": format!("dumpsys window | grep mCurrentFocus | grep -qF ' {package}/'")});
        let activity = snapshot.window().activity.as_deref().filter(|it| it.starts_with(&format!("{package}/")));
        let reopen = activity.map(|activity| variables["activity"] = activity.into());
        let reopen = reopen.map_or("", |()| "; sleep 1; {{inFront:raw}} || am start -W -n {{activity}}");
        let label = |node: &Node| {
            let labels = [&*node.name, node.short_id(), &*node.class_name];
            printable(secrets::cut(labels.into_iter().find(|it| !it.is_empty()).unwrap_or_default(), 30))
        };
        let probe = |node: &&Node| {
            let point = snapshot.tap_point(node);
            let tap = format!("{{{{inFront:raw}}}} && input tap {} {}", point.x, point.y);
            let back = self.return_to_start.then(|| shell("back", format!("input keyevent 4{reopen}")));
            (
                label(node),
                probe(shell(&format!("tap {}", label(node)), tap), 1000, self.screenshot_after_each, package, back),
            )
        };
        Ok(workflow(package, "ui", variables, targets.iter().map(probe).collect(), usize::MAX))
    }
}

/// Generate, without running it, a workflow that starts up to 20 of an app's activities and fails on a crash.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FromIntents {
    package_name: PackageName,
}

impl Tool for FromIntents {
    const SPEC: Spec = Spec::new("adb_test_gen_from_intents", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let package = &self.package_name;
        let components = call.device().await?.apps().info(package).await?.components;
        let probe = |name: &String| {
            let class = name.rsplit(['.', '/']).next().unwrap_or_default();
            let mut start = shell(&format!("start {class}"), command!("am", "start", "-W", "-n", name).to_string());
            // `am` exits 0 when it fails.
            (start["capture"], start["expect"]) = ("am".into(), "{{am}} contains Status: ".into());
            (class.to_owned(), probe(start, 1500, true, package, Some(shell("home", "input keyevent 3".into()))))
        };
        let probes: Vec<_> = components.iter().filter(|it| it.kind == "activity").map(|it| probe(&it.name)).collect();
        if probes.is_empty() {
            return Err(Error::new(Code::NotFound, format!("{package} has no activity with an intent filter")));
        }
        Ok(workflow(package, "intents", json!({}), probes, MOST_ACTIVITIES))
    }
}

fn shell(name: &str, command: String) -> Value {
    json!({"name": name, "action": "shell", "command": command})
}

/// The steps that try one thing.
fn probe(act: Value, wait_ms: u32, captures: bool, package: &str, leave: Option<Value>) -> Vec<Value> {
    let wait = json!({"name": "wait", "action": "sleep", "ms": wait_ms});
    let capture = captures.then(|| json!({"name": "look", "action": "screenshot"}));
    let check = json!({"name": "alive", "action": "crash_check", "packageName": package});
    [Some(act), Some(wait), capture, Some(check), leave].into_iter().flatten().collect()
}

/// As many of the labelled probes as fit, and then the app's log.
fn workflow(package: &str, kind: &str, variables: Value, mut probes: Vec<(String, Vec<Value>)>, most: usize) -> Reply {
    let room = ((MOST_STEPS - 1) / probes[0].1.len()).min(most).min(probes.len());
    let omitted: Vec<_> = probes.drain(room..).map(|(label, _)| label).collect();
    let mut steps: Vec<_> = probes.into_iter().flat_map(|(_, steps)| steps).collect();
    steps.push(json!({"name": "log", "action": "logcat", "packageName": package}));

    let (name, lines) = (json!(format!("{package}-{kind}")), steps.iter().map(Value::to_string).collect::<Vec<_>>());
    let mut text = format!("{} for {}, not run.", counted(steps.len(), "step"), counted(room, "target"));
    if !omitted.is_empty() {
        text += &format!(" {} left out: {}", omitted.len(), printable(&omitted.join(", ")));
    }
    text += &format!("\n{{\"name\":{name},\"variables\":{variables},\"steps\":[\n{}]}}", lines.join(",\n"));
    Reply::new(text, json!({"workflow": {"name": name, "variables": variables, "steps": steps}, "omitted": omitted}))
}
