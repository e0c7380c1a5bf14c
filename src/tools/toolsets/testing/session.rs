//! A manual test, recorded step by step with pictures and logs.

use std::{path::PathBuf, time::Instant};

use jiff::Timestamp;
use tokio::sync::Mutex;

use crate::{
    Device, Unread,
    android::logs::Position,
    counted, files, printable,
    store::{safe_name, unique_name},
    tools::{prelude::*, secrets::blanked},
};

/// The test that one client is recording.
#[derive(Default)]
struct Open(Mutex<Option<Session>>);

struct Session {
    device: Device,
    folder: PathBuf,
    manifest: String,
    steps: usize,
    log: Position,
    began: Instant,
}

/// Start recording a manual test as numbered steps with screenshots and logs.
#[derive(Deserialize, JsonSchema)]
pub struct Start {
    #[schemars(length(min = 1, max = 200))]
    name: String,
}

impl Tool for Start {
    const SPEC: Spec = Spec::new("adb_test_session_start", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        if call.is_from_operator() {
            return Err(Error::new(
                Code::Unsupported,
                "a test session ends with the process, so it needs `adbwire mcp`",
            )
            .with_hint("on the command line use `adbwire test`, or a workflow"));
        }
        let open = call.caller().state::<Open>();
        let mut open = open.0.lock().await;
        if let Some(session) = &*open {
            return Err(Error::new(
                Code::LimitReached,
                format!("a test session is open in {}", session.folder.display()),
            )
            .with_hint("end it with adb_test_session_end"));
        }
        let device = call.device().await?.clone();
        let log = device.logs().end().await?;
        let name = blanked(&self.name);
        let folder = call.store().folder("tests")?.join(name_and_time(&name));
        let (name, serial) = (markdown(&name), markdown(device.serial()));
        let head = format!("<!-- formatVersion: 1 -->\n# {name}\n\nDevice {serial}, from {:.0}.\n", Timestamp::now());
        let mut session = Session { device, folder, manifest: String::new(), steps: 0, log, began: Instant::now() };
        session.append(&head).await?;
        let reply =
            Reply::new(format!("Recording in {}", session.folder.display()), json!({"directory": session.folder}));
        *open = Some(session);
        Ok(reply)
    }
}

/// Add a step to the open test session, with a screenshot and the log since the previous step.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    #[schemars(length(min = 1, max = 10_000))]
    description: String,
    #[schemars(extend("default" = true))]
    capture_screenshot: bool,
    #[schemars(extend("default" = true))]
    capture_logcat: bool,
}

impl Tool for Step {
    const SPEC: Spec = Spec::new("adb_test_step", Effect::Write).without_device();

    async fn intent(&self, _: &Call) -> Result<Intent> {
        let uses = [("adb_screencap", self.capture_screenshot), ("adb_logcat", self.capture_logcat)];
        Ok(Intent { uses: uses.iter().filter(|it| it.1).map(|it| it.0).collect(), ..Intent::new(Effect::Write) })
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let open = call.caller().state::<Open>();
        let mut open = open.0.lock().await;
        let session = open.as_mut().ok_or_else(none_open)?;
        let (number, mut position) = (format!("{:03}", session.steps + 1), session.log.clone());
        let [png, txt] = ["png", "log"].map(|extension| session.folder.join(format!("{number}.{extension}")));
        let picture = async {
            let Some(device) = self.capture_screenshot.then_some(&session.device) else { return Ok(None) };
            let frame = super::visual::capture(device).await?;
            crate::offload(move || files::write(&png, &frame.to_png()).map(|()| Some(png))).await
        };
        let log = async {
            let Some(device) = self.capture_logcat.then_some(&session.device) else { return Ok(None) };
            let excerpt = device.logs().advance(&mut position).await?;
            let text: String = excerpt.entries.iter().map(|entry| blanked(&format!("{entry}\n"))).collect();
            let (kept, total) = (excerpt.entries.len(), excerpt.total);
            crate::offload(move || files::write(&txt, text.as_bytes()).map(|()| Some((txt, kept, total)))).await
        };
        let ((picture, log), mut errors) = (tokio::join!(picture, log), Unread::default());
        let (picture, log) = (errors.note("screenshot", picture).flatten(), errors.note("log", log).flatten());
        if let Some((_, kept, total)) = log.as_ref().filter(|(_, kept, total)| kept < total) {
            let message = format!("only the newest {kept} of {total} messages were kept");
            errors.note::<()>("earlier log", Err(Error::new(Code::LimitReached, message)));
        }
        let log = log.map(|(file, kept, _)| (file, kept));

        let mut section =
            format!("\n## {number}\n\n{}\n\nAt {:.0}.\n", markdown(&blanked(&self.description)), Timestamp::now());
        section.extend(picture.iter().map(|_| format!("\n![Screen]({number}.png)\n")));
        section.extend(log.iter().map(|(_, count)| format!("\n[{}]({number}.log)\n", counted(*count, "log message"))));
        section.extend(errors.0.iter().map(|(part, why)| format!("\nNo {part}: {}\n", markdown(why))));
        session.append(&section).await?;
        session.steps += 1;
        // Lines that were not saved are left for the next step.
        if log.is_some() {
            session.log = position;
        }
        let ((log, messages), is_whole) = (log.unzip(), errors.is_empty());
        let value = json!({"screenshot": picture, "log": log, "logMessages": messages, "errors": errors});
        let verdict = format!("Recorded step {number}{}", if is_whole { "" } else { ", with evidence missing" });
        Ok(Reply::facts(verdict, value).attention_if(!is_whole))
    }
}

/// End the open test session, and return its folder.
#[derive(Deserialize, JsonSchema)]
pub struct End {}

impl Tool for End {
    const SPEC: Spec = Spec::new("adb_test_session_end", Effect::Write).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let open = call.caller().state::<Open>();
        let mut session = open.0.lock().await.take().ok_or_else(none_open)?;
        let elapsed = session.began.elapsed();
        let summary = format!("{} in {:.1} s", counted(session.steps, "step"), elapsed.as_secs_f32());
        session.append(&format!("\n## Summary\n\n{summary}.\n")).await?;
        let value = json!({"directory": session.folder, "steps": session.steps, "durationMs": elapsed.as_millis()});
        Ok(Reply::new(format!("{summary}, in {}", session.folder.display()), value))
    }
}

impl Session {
    async fn append(&mut self, text: &str) -> Result<()> {
        let (path, whole) = (self.folder.join("steps.md"), format!("{}{text}", self.manifest));
        self.manifest = crate::offload(move || files::write_durably(&path, whole.as_bytes()).map(|()| whole)).await?;
        Ok(())
    }
}

fn none_open() -> Error {
    Error::new(Code::NotFound, "no test session is open").with_hint("start one with adb_test_session_start")
}

/// Text that Markdown shows as it is, in one line.
fn markdown(text: &str) -> String {
    let escaped = |c: char| "\\`*_[]<>#&!|~".contains(c).then_some('\\').into_iter().chain([c]);
    printable(&text.replace(['\r', '\n'], " ")).chars().flat_map(escaped).collect()
}

fn name_and_time(name: &str) -> String {
    format!("{}_{}", safe_name(name), unique_name("t").trim_start_matches("t-"))
}
