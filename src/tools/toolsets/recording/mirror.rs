//! Mirrors, in scrcpy.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use futures_util::future::join_all;
use serde_json::Value;
use tokio::sync::Mutex;

use crate::{
    host::{Running, scrcpy},
    tools::prelude::*,
};

/// How long scrcpy has to finish its file.
const EXIT_PATIENCE: Duration = Duration::from_secs(10);

struct Mirror {
    process: Running,
    options: scrcpy::Options,
}

/// By serial. One whose window was closed stays until its end has been reported.
#[derive(Default)]
struct Mirrors(Mutex<BTreeMap<String, Arc<Mirror>>>);

impl Mirror {
    async fn stop(&self, serial: &str) -> Value {
        self.process.ask_to_end();
        let ended = tokio::time::timeout(EXIT_PATIENCE, self.process.ended()).await;
        self.process.kill();
        let file = self.options.record.as_ref();
        let bytes = file.and_then(|file| file.metadata().ok()).map(|file| file.len());
        let problem = match ended {
            Err(_) => Some("it had to be killed, so its file may not play".into()),
            Ok(_) if file.is_some() && bytes.is_none_or(|bytes| bytes == 0) => Some("it recorded nothing".into()),
            // With 2 it says that the device went away, after it has finished its file.
            Ok(ended) => (file.is_some() && !matches!(ended.code, Some(0 | 2)))
                .then(|| format!("it {}: {}", ended.how(), ended.tail)),
        };
        json!({"device": serial, "seconds": self.process.age().as_secs(), "file": file, "bytes": bytes, "problem": problem})
    }
}

/// Mirror the screen in a scrcpy window on the host, or record it there.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Start {
    /// No window. Needs record
    #[serde(default)]
    headless: bool,
    #[schemars(range(min = 1, max = 120), extend("default" = 30))]
    max_fps: u32,
    #[schemars(extend("default" = "4M"))]
    bitrate: String,
    /// Pixels on the long side. 0 is unlimited
    #[serde(default)]
    #[schemars(range(max = 4096))]
    max_size: u32,
    /// A new .mp4 or .mkv file on the host
    record: Option<String>,
    #[schemars(extend("default" = true))]
    stay_awake: bool,
    #[serde(default)]
    turn_screen_off: bool,
}

impl Start {
    fn options(&self, call: &Call) -> Result<scrcpy::Options> {
        let Self { headless, max_fps, max_size, stay_awake, turn_screen_off, .. } = *self;
        if self
            .bitrate
            .strip_suffix(['K', 'k', 'M', 'm'])
            .unwrap_or(&self.bitrate)
            .parse::<std::num::NonZeroU32>()
            .is_err()
        {
            return Err(Error::invalid("`bitrate` is a number of bits a second, such as 4M or 800K"));
        }
        match self.record.as_ref().filter(|it| !it.is_empty()).map(|path| call.paths().writable(path)).transpose()? {
            None if headless => Err(Error::invalid("`headless` needs `record`, or there would be nothing to see")),
            Some(file) if file.extension().is_none_or(|it| it != "mp4" && it != "mkv") => {
                Err(Error::invalid("`record` must end in .mp4 or .mkv"))
            }
            Some(file) if cfg!(windows) && headless && file.extension().is_some_and(|it| it == "mp4") => {
                Err(Error::invalid("record to .mkv: on Windows a scrcpy with no window is killed, which ruins an MP4"))
            }
            Some(file) if file.exists() => {
                Err(Error::invalid(format!("{} exists, and was left alone", file.display())))
            }
            record => {
                let bitrate = self.bitrate.clone();
                Ok(scrcpy::Options { headless, max_fps, bitrate, max_size, record, stay_awake, turn_screen_off })
            }
        }
    }
}

impl Tool for Start {
    const SPEC: Spec = Spec::new("adb_mirror_start", Effect::HostExec);

    async fn intent(&self, call: &Call) -> Result<Intent> {
        self.options(call).map(|_| Intent::new(Self::SPEC.effect))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let (device, mut options, mirrors) =
            (call.device().await?, self.options(call)?, call.toolbox().state::<Mirrors>());
        let (serial, mut running) = (device.serial().to_owned(), mirrors.0.lock().await);
        if running.get(&serial).is_some_and(|mirror| !mirror.process.has_ended()) {
            return Err(
                Error::new(Code::LimitReached, "this device is mirrored already").with_hint("use adb_mirror_stop")
            );
        }
        if let Some(folder) = options.record.as_ref().and_then(|file| file.parent()) {
            std::fs::create_dir_all(folder).map_err(|error| Error::local(folder, error))?;
        }
        let mirror = Arc::new(Mirror { process: scrcpy::start(call.client(), device, &mut options).await?, options });
        running.insert(serial.clone(), mirror.clone());
        drop(running);
        let at_exit = mirror.clone();
        call.toolbox().at_exit(format!("mirror {serial}"), async move { drop(at_exit.stop(&serial).await) });
        if call.is_from_operator() {
            mirror.process.ended().await;
            return Stop {}.run(call).await;
        }
        let recording = mirror.options.record.iter().map(|file| format!(", recording to {}", file.display()));
        let mut text = format!("scrcpy is running{}. adb_mirror_stop ends it.", recording.collect::<String>());
        if self.stay_awake && !mirror.options.stay_awake {
            text += " This scrcpy cannot keep the device awake without a window.";
        }
        Ok(Reply::new(text, json!({"pid": mirror.process.pid(), "options": mirror.options})))
    }
}

/// End a device's mirror, or without `device` all of them, and finish their recordings.
#[derive(Deserialize, JsonSchema)]
pub struct Stop {}

impl Tool for Stop {
    const SPEC: Spec = Spec::new("adb_mirror_stop", Effect::Write).with_optional_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let (mirrors, named) = (call.toolbox().state::<Mirrors>(), call.named_device());
        let mut running = mirrors.0.lock().await;
        let is_meant = |serial: &str| named.is_none_or(|named| named == serial);
        let stopped =
            join_all(running.iter().filter(|(serial, _)| is_meant(serial)).map(|(serial, it)| it.stop(serial))).await;
        running.retain(|serial, _| !is_meant(serial));
        if let Some(serial) = named.filter(|_| stopped.is_empty()) {
            return Err(
                Error::new(Code::NotFound, format!("{serial:?} is not mirrored")).with_hint("see adb_mirror_status")
            );
        }
        let has_failed = stopped.iter().any(|mirror| !mirror["problem"].is_null());
        let verdict = format!("Stopped {}", crate::counted(stopped.len(), "mirror"));
        Ok(Reply::facts(verdict, json!({"stopped": stopped})).failed_if(has_failed, Code::VerifyFailed))
    }
}

/// Whether scrcpy is installed, and the mirrors that run.
#[derive(Deserialize, JsonSchema)]
pub struct Status {}

impl Tool for Status {
    const SPEC: Spec = Spec::new("adb_mirror_status", Effect::Read).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let describe = |(serial, Mirror { process, options }): (&String, &Mirror)| {
            let age = process.age().as_secs();
            (!process.has_ended())
                .then(|| json!({"device": serial, "pid": process.pid(), "ageSeconds": age, "options": options}))
        };
        let running = call.toolbox().state::<Mirrors>().0.lock().await.clone();
        let mirrors: Vec<_> = running.iter().filter_map(|(serial, mirror)| describe((serial, mirror))).collect();
        Ok(match scrcpy::installed().await {
            Ok((path, version)) => Reply::facts(
                format!("{} running", crate::counted(mirrors.len(), "mirror")),
                json!({"installed": true, "path": path, "version": version, "mirrors": mirrors}),
            ),
            Err(error) if error.code() == Code::HostToolNotFound => Reply::new(
                format!("Not installed. Next: {}", error.hint().unwrap_or_default()),
                json!({"installed": false, "mirrors": mirrors}),
            ),
            Err(error) => return Err(error),
        })
    }
}
