//! Android Virtual Devices.

use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use crate::{
    Transport,
    host::emulator::{self, Instance, Options},
    tools::prelude::*,
};

/// Held until a new emulator has its ports, so that two calls start neither on one port nor one AVD twice.
#[derive(Default)]
struct Launching(Mutex<()>);

fn ensure_on_a_computer(call: &Call) -> Result<()> {
    let refusal = call.client().ensure_not_on_device("Android emulator");
    refusal.map_err(|error| error.with_hint("use adb_qemu_setup and adb_qemu_start"))
}

/// With an allowlist, one that will not say its name is not known to be on it.
async fn allowed_instances(call: &Call) -> Result<Vec<Instance>> {
    let mut running = emulator::running(call.client()).await?;
    running.retain(|it| call.settings().programs.allows_avd(it.name.as_deref().unwrap_or_default()));
    Ok(running)
}

/// List the installed AVDs, and which of them run.
#[derive(Deserialize, JsonSchema)]
pub struct AvdList {}

impl Tool for AvdList {
    const SPEC: Spec = Spec::new("adb_avd_list", Effect::Read).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        if call.client().transport() == Transport::Local {
            return Ok(Reply::facts(
                "No AVDs run on a phone: use adb_qemu_start",
                super::qemu::availability(call).await?,
            ));
        }
        let (mut names, running) =
            tokio::try_join!(emulator::avds(&call.settings().programs), allowed_instances(call))?;
        names.retain(|name| running.iter().all(|it| it.name.as_ref() != Some(name)));
        let stopped = names.iter().map(|name| json!({"name": name, "serial": null, "state": "stopped"}));
        let avds: Vec<_> = running.iter().map(|it| json!(it)).chain(stopped).collect();
        let verdict = format!("{}, {} running", crate::counted(avds.len(), "AVD"), running.len());
        Ok(Reply::facts(verdict, json!({"avds": avds})))
    }
}

/// Start an AVD, wait for it to boot, and select it. It keeps running after the server ends.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Start {
    #[schemars(length(min = 1, max = 200))]
    avd_name: String,
    /// No window, so OBS cannot record it
    #[serde(default)]
    headless: bool,
    #[serde(default)]
    cold_boot: bool,
    #[serde(default)]
    gpu_mode: Gpu,
    #[schemars(extend("default" = true))]
    wait: bool,
    #[schemars(range(min = 30_000, max = 600_000), extend("default" = 180_000))]
    timeout_ms: u64,
}

#[derive(Default, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Gpu {
    #[default]
    Auto,
    Host,
    SwiftshaderIndirect,
    Off,
}

impl Tool for Start {
    const SPEC: Spec = Spec::new("adb_emulator_start", Effect::HostExec).without_device().with_background();

    async fn intent(&self, call: &Call) -> Result<Intent> {
        ensure_on_a_computer(call)?;
        call.settings().programs.ensure_allows_avd(&self.avd_name).map(|()| Intent::new(Self::SPEC.effect))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let (name, settings, launching) =
            (&self.avd_name, &call.settings().programs, call.toolbox().state::<Launching>());
        let turn = launching.0.lock().await;
        let (began, limit) = (Instant::now(), Duration::from_millis(self.timeout_ms));
        let found = allowed_instances(call).await?.into_iter().find(|it| it.name.as_ref() == Some(name));
        let (process, device) = match found {
            Some(instance) => (None, call.client().device(&instance.serial).await?),
            None => {
                let installed = emulator::avds(settings).await?;
                if !installed.contains(name) {
                    let error = Error::new(Code::NotFound, format!("there is no AVD {name:?}"));
                    return Err(error.with_hint(format!("the installed ones are {installed:?}")));
                }
                let gpu = ["auto", "host", "swiftshader_indirect", "off"][self.gpu_mode as usize];
                let options = Options { headless: self.headless, cold_boot: self.cold_boot, gpu };
                let (process, device) = emulator::start(call.client(), settings, name, options)?;
                let listening = process.survives(tokio::time::timeout(limit, emulator::listening(&device))).await?;
                listening.map_err(|_| Error::timeout("opening its ports", limit).with_detail(process.tail()))?;
                (Some(process), device)
            }
        };
        drop(turn);
        if self.wait {
            call.feed().push(format!("Waiting for {} to boot", device.serial()));
            let ready = device.wait_until_ready(limit.saturating_sub(began.elapsed()));
            match &process {
                Some(process) => process.survives(ready).await??,
                None => ready.await?,
            }
        }
        let (serial, state) = (device.serial(), if self.wait { "ready" } else { "perhaps still booting" });
        call.select(Some(serial.into()));
        let note = if process.is_none() {
            " It was running already, so there was no cold boot and no option applies."
        } else {
            ""
        };
        let value = json!({"serial": serial, "ready": self.wait, "alreadyRunning": process.is_none(), "coldBoot": self.cold_boot && process.is_some()});
        Ok(Reply::new(format!("{name} is {serial}, selected and {state}.{note}"), value))
    }
}

/// Shut down the emulator that `avdName` or `device` names. With neither, lists those that run.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Stop {
    avd_name: Option<String>,
}

impl Stop {
    async fn target(&self, call: &Call) -> Result<Option<String>> {
        let (name, serial) = (self.avd_name.as_ref().filter(|name| !name.is_empty()), call.named_device());
        let Some(wanted) = name.map(String::as_str).or(serial) else { return Ok(None) };
        let mut running = emulator::running(call.client()).await?;
        running.retain(|it| {
            name.is_none_or(|name| it.name.as_ref() == Some(name)) && serial.is_none_or(|serial| it.serial == serial)
        });
        match &running[..] {
            [only] => {
                call.settings().programs.ensure_allows_avd(only.name.as_deref().unwrap_or_default())?;
                Ok(Some(only.serial.clone()))
            }
            [] => Err(Error::new(Code::NotFound, format!("no emulator {wanted:?} runs")).with_hint("see adb_avd_list")),
            _ => {
                Err(Error::new(Code::MultipleDevices, format!("{wanted:?} runs more than once"))
                    .with_hint("give `device`"))
            }
        }
    }
}

impl Tool for Stop {
    const SPEC: Spec = Spec::new("adb_emulator_stop", Effect::Destructive).with_optional_device();

    async fn intent(&self, call: &Call) -> Result<Intent> {
        ensure_on_a_computer(call)?;
        let serials = Vec::from_iter(self.target(call).await?);
        Ok(Intent { serials: serials.clone(), ..Intent::either(serials.is_empty(), Effect::Read, Effect::Destructive) })
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let Some(serial) = call.admitted_serials().pop() else {
            let running = allowed_instances(call).await?;
            return Ok(Reply::facts("Stopped none: give `avdName` or `device`", json!({"running": running})));
        };
        emulator::stop(&call.client().device(&serial).await?).await?;
        Ok(Reply::new(format!("Stopped {serial}"), json!({"stopped": serial})))
    }
}
