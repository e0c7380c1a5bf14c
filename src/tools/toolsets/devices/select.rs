//! Picking a device, and waiting for one.

use std::time::Duration;

use crate::{android::Condition, printable, tools::prelude::*};

/// Make `device` the default target of later calls, or forget the choice.
#[derive(Deserialize, JsonSchema)]
pub struct SelectDevice {
    #[serde(default)]
    clear: bool,
}

impl Tool for SelectDevice {
    const SPEC: Spec = Spec::new("adb_select_device", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        if self.clear == call.named_device().is_some() {
            return Err(Error::invalid("give either `device` or `clear`"));
        }
        let mut selected = None;
        if !self.clear {
            let device = call.device().await?;
            device.session().await?;
            selected = Some(device.serial().to_owned());
        }
        Ok(Reply::facts("", json!({"previous": call.select(selected.clone()), "selected": selected})))
    }
}

/// Wait for a device, its boot, a process or a log line. Running out of time is not an error.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WaitFor {
    condition: Kind,
    /// Literal text in a process's name, or in a log line
    pattern: Option<String>,
    #[schemars(range(max = 300_000), extend("default" = 30_000))]
    timeout_ms: u64,
    #[schemars(range(min = 250, max = 300_000), extend("default" = 1000))]
    interval_ms: u64,
    /// Count lines from before the call
    #[serde(default)]
    include_existing: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    DeviceOnline,
    BootComplete,
    Process,
    LogcatPattern,
}

impl Tool for WaitFor {
    const SPEC: Spec = Spec::new("adb_wait_for", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let pattern =
            self.pattern.filter(|it| !it.is_empty()).ok_or_else(|| Error::invalid("this condition needs `pattern`"));
        let condition = match self.condition {
            Kind::DeviceOnline => Condition::Online,
            Kind::BootComplete => Condition::Booted,
            Kind::Process => Condition::Process(pattern?),
            Kind::LogcatPattern => Condition::Logged { pattern: pattern?, existing: self.include_existing },
        };
        let device = || async {
            match call.device().await {
                Err(error) if error.code() == Code::MultipleDevices && condition == Condition::Online => {
                    let ready = call.client().devices().await?.into_iter().find(|info| info.problem.is_none());
                    call.client().known_device(&ready.ok_or(error)?.serial).await
                }
                device => device.cloned(),
            }
        };
        let waited = condition
            .wait(device, Duration::from_millis(self.timeout_ms), Duration::from_millis(self.interval_ms))
            .await?;
        let verdict = if waited.matched { "Matched" } else { "Not matched" };
        let (text, mut value) =
            (format!("{verdict} after {} ms: {}", waited.waited_ms, printable(&waited.reason)), json!(waited));
        value["condition"] = json!(self.condition);
        Ok(Reply::new(text, value).attention_if(!waited.matched))
    }
}
