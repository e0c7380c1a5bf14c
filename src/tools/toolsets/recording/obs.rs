//! Recording with OBS Studio.

use std::time::Duration;

use tokio::sync::Mutex;

use crate::{
    host::{
        emulator,
        obs::{Obs, Target, Unreachable},
    },
    tools::prelude::*,
};

/// Two calls at once would start OBS twice, or change the scene under each other.
#[derive(Default)]
struct Turn(Mutex<()>);

/// Whether OBS can be reached, its scene, and the state of its recording.
#[derive(Deserialize, JsonSchema)]
pub struct Status {}

impl Tool for Status {
    const SPEC: Spec = Spec::new("adb_obs_status", Effect::Read).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let status = match Obs::connect(&call.settings().programs.obs).await {
            Ok(mut obs) => obs.status().await?,
            Err(Unreachable { obstacle, error }) => {
                let text = format!("Not connected: {}\nNext: {}", error.message(), error.hint().unwrap_or_default());
                return Ok(Reply::new(text, json!({"connected": false, "reason": obstacle})).attention_if(true));
            }
        };
        let mut value = json!(status);
        value["connected"] = true.into();
        Ok(Reply::facts(if status.output.recording { "Recording" } else { "Idle" }, value))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Patience {
    #[schemars(range(min = 5000, max = 120_000), extend("default" = 30_000))]
    timeout_ms: u64,
}

impl Patience {
    fn limit(&self) -> Duration {
        Duration::from_millis(self.timeout_ms)
    }

    async fn open(&self, call: &Call) -> Result<(Obs, bool)> {
        Obs::open(&call.settings().programs.obs, &call.store(), self.limit()).await
    }
}

/// Start OBS unless it runs, and switch to a target's scene.
#[derive(Deserialize, JsonSchema)]
pub struct Open {
    target: Option<Target>,
    #[serde(flatten)]
    patience: Patience,
}

impl Tool for Open {
    const SPEC: Spec = Spec::new("adb_obs_open", Effect::HostExec).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let scene = self.target.map(|target| call.settings().programs.obs.scene(target)).transpose()?;
        let turn = call.toolbox().state::<Turn>();
        let _turn = turn.0.lock().await;
        let (mut obs, launched) = self.patience.open(call).await?;
        if let Some(scene) = scene {
            obs.select(scene).await?;
        }
        let scene = obs.status().await?.scene;
        let text = format!("OBS {}, on the scene {scene:?}", if launched { "has started" } else { "was running" });
        Ok(Reply::new(text, json!({"launched": launched, "scene": scene})))
    }
}

/// Record an emulator's window or a physical device with OBS, in the scene that the operator set up.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RecordStart {
    target: Target,
    /// By default the only emulator that runs
    avd_name: Option<String>,
    #[schemars(extend("default" = true))]
    launch_if_needed: bool,
    #[serde(flatten)]
    patience: Patience,
}

impl RecordStart {
    /// The AVD whose window to aim at. A physical device's source stays as the operator left it.
    async fn avd(&self, call: &Call) -> Result<Option<String>> {
        let name = match (self.target, self.avd_name.clone().filter(|name| !name.is_empty())) {
            (Target::PhysicalDevice, Some(_)) => {
                return Err(Error::invalid("`avdName` is only for the target emulator"));
            }
            (Target::Emulator, None) => match &mut emulator::running(call.client()).await?[..] {
                // Unaimed, the source could show any window of this computer.
                [] | [emulator::Instance { name: None, .. }] => {
                    return Err(
                        Error::new(Code::NoDevices, "no emulator with a known name runs").with_hint("give `avdName`")
                    );
                }
                [only] => only.name.take(),
                _ => return Err(Error::new(Code::MultipleDevices, "several emulators run").with_hint("give `avdName`")),
            },
            (_, name) => name,
        };
        name.iter().try_for_each(|name| call.settings().programs.ensure_allows_avd(name)).map(|()| name)
    }
}

impl Tool for RecordStart {
    const SPEC: Spec = Spec::new("adb_obs_record_start", Effect::HostExec).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let settings = &call.settings().programs.obs;
        let (scene, source, avd) = (settings.scene(self.target)?, settings.source(self.target)?, self.avd(call).await?);
        let turn = call.toolbox().state::<Turn>();
        let _turn = turn.0.lock().await;
        let mut obs =
            if self.launch_if_needed { self.patience.open(call).await?.0 } else { Obs::connect(settings).await? };
        if obs.select(scene).await? {
            let text = format!("OBS was recording {scene:?} already, and was left as it is");
            return Ok(Reply::new(text, json!({"recording": true, "alreadyRecording": true, "scene": scene})));
        }
        let unconfirmed = |error: Error| error.context("nothing is being recorded");
        let window = match avd {
            Some(avd) => Some(obs.aim(source, &[&avd]).await.map_err(unconfirmed)?),
            None => None,
        };
        let blank = obs.verify(source).await.map_err(unconfirmed)?.is_blank();
        obs.start_recording(self.patience.limit()).await?;
        let warning =
            if blank { ". Its picture is black: the screen is off or protected, or OBS cannot capture it" } else { "" };
        let text = format!("Recording {:?} in the scene {scene:?}{warning}", window.as_deref().unwrap_or(source));
        Ok(Reply::new(
            text,
            json!({"recording": true, "alreadyRecording": false, "scene": scene, "window": window, "blank": blank}),
        ))
    }
}

/// Stop OBS's recording, and get its file.
#[derive(Deserialize, JsonSchema)]
pub struct RecordStop {}

impl Tool for RecordStop {
    const SPEC: Spec = Spec::new("adb_obs_record_stop", Effect::Write).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        Ok(match Obs::connect(&call.settings().programs.obs).await?.stop_recording().await? {
            Some((path, output)) => Reply::new(
                format!("Saved about {} s as {}", output.duration_ms / 1000, crate::printable(&path)),
                json!({"stopped": true, "path": path, "durationMs": output.duration_ms}),
            ),
            None => Reply::new("OBS was not recording", json!({"stopped": false})),
        })
    }
}
