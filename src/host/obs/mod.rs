//! OBS Studio. The operator makes a scene and a source for each target; we select and aim them, and record.

mod aim;
mod socket;

use std::{path::PathBuf, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::{sleep, timeout};

pub(crate) use self::socket::{Obstacle, Unreachable};
use self::socket::{POLL, Socket};
use super::Program;
use crate::{Code, Error, Result, store::Store};

pub(super) const PASSWORD_VARIABLE: &str = "ADBWIRE_OBS_PASSWORD";
const HOW_TO_GET: &str = "install OBS Studio 28 or later from https://obsproject.com, or name it with --obs";
/// The encoder first works through what it has queued.
const STOP_PATIENCE: Duration = Duration::from_secs(40);

#[derive(Debug, Clone, clap::Args)]
#[group(id = "recorder")]
pub(crate) struct Settings {
    /// OBS Studio's program, or on macOS its application
    #[arg(long, env = "ADBWIRE_OBS", value_name = "PROGRAM")]
    #[arg(default_value = if cfg!(target_os = "macos") { "OBS" } else if cfg!(windows) { "obs64" } else { "obs" })]
    obs: PathBuf,

    /// OBS's WebSocket server. Its password is in ADBWIRE_OBS_PASSWORD
    #[arg(long, env = "ADBWIRE_OBS_URL", default_value = "ws://127.0.0.1:4455", value_parser = url, value_name = "URL")]
    obs_url: String,

    /// The OBS scene that shows emulators
    #[arg(long, env = "ADBWIRE_OBS_EMULATOR_SCENE", value_name = "NAME")]
    obs_emulator_scene: Option<String>,

    /// The window capture in that scene
    #[arg(long, env = "ADBWIRE_OBS_EMULATOR_SOURCE", value_name = "NAME")]
    obs_emulator_source: Option<String>,

    /// The OBS scene that shows a physical device
    #[arg(long, env = "ADBWIRE_OBS_DEVICE_SCENE", value_name = "NAME")]
    obs_device_scene: Option<String>,

    /// The capture card or scrcpy window in that scene
    #[arg(long, env = "ADBWIRE_OBS_DEVICE_SOURCE", value_name = "NAME")]
    obs_device_source: Option<String>,
}

fn url(text: &str) -> Result<String, &'static str> {
    let address = text.strip_prefix("ws://").map(|rest| rest.trim_end_matches('/'));
    let is_valid = address.is_some_and(|address| !address.contains('@') && address.parse::<crate::Address>().is_ok());
    if is_valid { Ok(text.into()) } else { Err("it must be ws://HOST:PORT") }
}

#[derive(Clone, Copy, PartialEq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Target {
    Emulator,
    PhysicalDevice,
}

impl Settings {
    pub fn scene(&self, target: Target) -> Result<&str> {
        configured(target, [&self.obs_emulator_scene, &self.obs_device_scene], "scene")
    }

    pub fn source(&self, target: Target) -> Result<&str> {
        configured(target, [&self.obs_emulator_source, &self.obs_device_source], "source")
    }

    fn program(&self) -> Result<Program> {
        // Started any other way, it would not have its own permission to record the screen.
        if cfg!(target_os = "macos") {
            return Ok(Program::find("open", HOW_TO_GET)?.args(["-W", "-a"]).arg(&self.obs));
        }
        let program = Program::find(&self.obs, HOW_TO_GET)?;
        // On Windows it finds its data only from its own folder.
        let folder = program.path().with_file_name("");
        Ok(program.in_folder(&folder))
    }
}

fn configured<'a>(target: Target, names: [&'a Option<String>; 2], what: &str) -> Result<&'a str> {
    names[target as usize].as_deref().filter(|name| !name.is_empty()).ok_or_else(|| {
        let flag = format!("--obs-{}-{what}", ["emulator", "device"][target as usize]);
        Error::new(Code::NotConfigured, format!("no OBS {what} is set for this target"))
            .with_hint(format!("the operator makes one in OBS, and names it with {flag}"))
    })
}

pub(crate) struct Obs(Socket);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Status {
    pub scene: String,
    #[serde(flatten)]
    pub output: Output,
}

/// The state of OBS's recording.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Output {
    #[serde(alias = "outputActive")]
    pub recording: bool,
    /// OBS 28 and 29 spell it wrongly in one place, and so leave it out.
    #[serde(alias = "outputPaused", alias = "ouputPaused")]
    paused: Option<bool>,
    #[serde(alias = "outputTimecode")]
    timecode: String,
    #[serde(alias = "outputDuration")]
    pub duration_ms: u64,
    #[serde(alias = "outputBytes")]
    bytes: u64,
}

impl Obs {
    pub async fn connect(settings: &Settings) -> Result<Self, Unreachable> {
        Socket::open(&settings.obs_url).await.map(Self)
    }

    /// Connects, first starting OBS if nothing listens. Also says whether it did. OBS outlives this process.
    pub async fn open(settings: &Settings, store: &Store, limit: Duration) -> Result<(Self, bool)> {
        match Self::connect(settings).await {
            Err(Unreachable { obstacle: Obstacle::NotRunning, .. }) => {}
            reached => return Ok((reached?, false)),
        }
        let program = settings.program()?;
        let running = program.detach(store.folder("reports")?.join("obs.log"))?;
        let connect = async {
            loop {
                match Self::connect(settings).await {
                    Err(Unreachable { obstacle: Obstacle::NotRunning | Obstacle::NoAnswer, .. }) => sleep(POLL).await,
                    reached => return reached,
                }
            }
        };
        let reached = running.survives(timeout(limit, connect)).await.map_err(|error| failed(error.message()))?;
        let silent = |_| {
            let message =
                format!("OBS started, but nothing listened at {} within {} s", settings.obs_url, limit.as_secs());
            Error::new(Code::Timeout, message).with_hint("answer any dialog, and see Tools > WebSocket Server Settings")
        };
        Ok((reached.map_err(silent)??, true))
    }

    pub async fn status(&mut self) -> Result<Status> {
        let scene = self.0.request("GetCurrentProgramScene", json!({})).await?;
        let scene = scene["currentProgramSceneName"].as_str().unwrap_or_default().into();
        Ok(Status { scene, output: self.output().await? })
    }

    /// Puts a scene on air, unless another is being recorded. Says whether this one is being recorded.
    pub async fn select(&mut self, scene: &str) -> Result<bool> {
        let now = self.status().await?;
        if now.scene != scene {
            if now.output.recording {
                return Err(failed(format!("OBS is recording another scene, {:?}, and was left alone", now.scene))
                    .with_hint("stop that recording first, with adb_obs_record_stop"));
            }
            self.0.request("SetCurrentProgramScene", json!({"sceneName": scene})).await?;
        }
        Ok(now.output.recording)
    }

    pub async fn start_recording(&mut self, limit: Duration) -> Result<()> {
        self.0.request("StartRecord", json!({})).await?;
        self.until_recording_is(true, limit).await
    }

    /// The file's path and the last state of its recording, or `None` if OBS was idle.
    pub async fn stop_recording(&mut self) -> Result<Option<(String, Output)>> {
        let output = self.output().await?;
        if !output.recording {
            return Ok(None);
        }
        let stopped = self.0.request("StopRecord", json!({})).await?;
        self.until_recording_is(false, STOP_PATIENCE).await?;
        let path = stopped["outputPath"].as_str().ok_or_else(|| failed("OBS stopped, but named no file"))?;
        Ok(Some((path.into(), output)))
    }

    async fn output(&mut self) -> Result<Output> {
        let status = self.0.request("GetRecordStatus", json!({})).await?;
        serde_json::from_value(status).map_err(|error| failed(format!("OBS's status cannot be read: {error}")))
    }

    async fn until_recording_is(&mut self, wanted: bool, limit: Duration) -> Result<()> {
        let wait = async {
            while self.output().await?.recording != wanted {
                sleep(POLL).await;
            }
            Ok(())
        };
        timeout(limit, wait).await.unwrap_or_else(|_| {
            let message =
                format!("OBS did not {} recording within {} s", if wanted { "start" } else { "stop" }, limit.as_secs());
            Err(failed(message).with_hint("look at its window: it may show an error about its encoder or folder"))
        })
    }
}

fn failed(message: impl Into<String>) -> Error {
    Error::new(Code::ObsFailed, message)
}
