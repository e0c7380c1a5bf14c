//! AT commands.

use std::time::Duration;

use serde_json::{Map, Value};

use crate::{
    android::{
        hardware::Profile,
        radio::{Agreement, AtCommand, Modem},
    },
    printable,
    tools::{prelude::*, toolsets::hardware::known_profiles},
};

/// The modem, with the operator's ports, in the order of the device's profile.
async fn modem(call: &Call) -> Result<Modem<'_>> {
    let device = call.device().await?;
    let (known, properties) = tokio::try_join!(known_profiles(call), device.boot_properties())?;
    let order = Profile::matching(&known.0, &properties)
        .map(|it| it.responding_at_port.iter().chain(it.modem_device_nodes.iter().flatten()).cloned().collect());
    Ok(device.cellular().modem().adding(call.settings().modem_ports.clone()).preferring(order.unwrap_or_default()))
}

/// Refuses the whole call if any command is dangerous and not forced.
fn judge(commands: &[AtCommand], force: bool) -> Result<Intent> {
    match commands.iter().find(|command| !command.is_query()) {
        None => Ok(Intent::new(Effect::Write)),
        Some(_) if force => Ok(Intent::new(Effect::Destructive)
            .noting("Such AT commands can dial, send messages, lock the SIM or damage the modem for good.")),
        Some(command) => {
            Err(Error::new(Code::PolicyBlocked, format!("{command} is not a known query, so nothing was sent"))
                .with_hint("pass force=true if the user wants it; they will be asked to approve"))
        }
    }
}

/// Find the modem's AT port by sending AT to its family's nodes. Needs root, as all AT tools do.
#[derive(Deserialize, JsonSchema)]
pub struct Detect {}

impl Tool for Detect {
    const SPEC: Spec = Spec::new("adb_at_detect", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        let detection = modem(call).await?.detect().await?;
        Ok(match detection.answering() {
            Ok(port) => Reply::facts(format!("{port} answers."), &detection),
            Err(error) => Reply::facts(printable(error.message()), &detection).failed_if(true, error.code()),
        })
    }
}

/// Check that a Shannon (Tensor, Exynos) modem is ready: chipset, root, ports and an AT handshake.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ShannonSession {
    port: Option<String>,
    /// Milliseconds
    #[schemars(range(min = 1000, max = 10_000), extend("default" = 3000))]
    timeout: u64,
    /// Also send ATI
    #[serde(default)]
    include_identity: bool,
}

impl Tool for ShannonSession {
    const SPEC: Spec = Spec::new("adb_shannon_session", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        let limit = Duration::from_millis(self.timeout);
        let found = modem(call).await?.shannon_preflight(self.port.as_deref(), limit, self.include_identity).await?;
        let verdict = found.missing.map_or("Ready.".into(), |missing| format!("Not ready: {missing}."));
        let mut value = json!(found);
        value["ready"] = found.missing.is_none().into();
        Ok(Reply::facts(verdict, value).attention_if(found.missing.is_some()))
    }
}

/// Send one AT command to the modem, and get its lines and result code.
#[derive(Deserialize, JsonSchema)]
pub struct SendOne {
    command: AtCommand,
    /// The detected one by default
    port: Option<String>,
    /// Milliseconds
    #[schemars(range(min = 1000, max = 30_000), extend("default" = 5000))]
    timeout: u64,
    /// Needed for anything but a query
    #[serde(default)]
    force: bool,
}

impl Tool for SendOne {
    const SPEC: Spec = Spec::new("adb_at_send", Effect::Destructive).or_just(Effect::Write);

    async fn intent(&self, _: &Call) -> Result<Intent> {
        judge(std::slice::from_ref(&self.command), self.force)
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let mut port = modem(call).await?.open(self.port.as_deref()).await?;
        let reply = port.send(&self.command, Duration::from_millis(self.timeout)).await?;
        let text: Vec<_> = [&reply.result].into_iter().chain(&reply.lines).map(|line| printable(line)).collect();
        let value = json!({"port": port.path(), "result": reply.result, "lines": reply.lines});
        Ok(Reply::new(text.join("\n"), value).failed_if(!reply.is_ok(), Code::CommandFailed))
    }
}

/// Send AT commands in order. All are checked first, and silence ends the batch.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Batch {
    #[schemars(length(min = 1, max = 50))]
    commands: Vec<AtCommand>,
    port: Option<String>,
    /// Milliseconds for each
    #[schemars(range(min = 1000, max = 30_000), extend("default" = 5000))]
    timeout: u64,
    #[schemars(range(max = 10_000), extend("default" = 500))]
    delay_ms: u64,
    /// Needed for anything but queries
    #[serde(default)]
    force: bool,
}

impl Tool for Batch {
    const SPEC: Spec = Spec::new("adb_at_batch", Effect::Destructive).or_just(Effect::Write);

    async fn intent(&self, _: &Call) -> Result<Intent> {
        judge(&self.commands, self.force)
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let mut port = modem(call).await?.open(self.port.as_deref()).await?;
        let (mut results, mut good, mut broke, total) = (Vec::new(), 0, None, self.commands.len());
        for (index, command) in self.commands.iter().enumerate() {
            // A late reply would be taken for the next command's.
            if broke.is_some() {
                results.push(json!({"command": command, "result": "not sent"}));
                continue;
            }
            if index > 0 {
                tokio::time::sleep(Duration::from_millis(self.delay_ms)).await;
            }
            results.push(match port.send(command, Duration::from_millis(self.timeout)).await {
                Ok(reply) => {
                    good += usize::from(reply.is_ok());
                    json!({"command": command, "result": reply.result, "lines": reply.lines})
                }
                Err(error) => {
                    json!({"command": command, "result": broke.insert(error.code()), "error": error.message()})
                }
            });
            call.progress(index as u64 + 1, Some(total as u64));
        }
        let reply =
            Reply::facts(format!("{good} of {total} answered OK"), json!({"port": port.path(), "results": results}));
        Ok(reply.failed_if(good < total, broke.unwrap_or(Code::CommandFailed)))
    }
}

/// Ask the modem for its identity, signal, registration, operator, SIM and mode.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Probe {
    port: Option<String>,
    #[serde(default)]
    include_imei: bool,
}

impl Tool for Probe {
    const SPEC: Spec = Spec::new("adb_at_probe", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        let mut port = modem(call).await?.open(self.port.as_deref()).await?;
        let (answers, errors) = port.probe(self.include_imei).await?;
        let verdict = format!("{} of {} answered", answers.len(), answers.len() + errors.0.len());
        let answers: Map<_, _> = answers.into_iter().map(|(label, text)| (label.into(), Value::from(text))).collect();
        Ok(Reply::facts(verdict, json!({"port": port.path(), "answers": answers, "errors": errors})))
    }
}

/// Compare the modem's own account of its firmware with Android's properties.
#[derive(Deserialize, JsonSchema)]
pub struct CrossValidate {
    port: Option<String>,
    /// Milliseconds for each command
    #[schemars(range(min = 1000, max = 30_000), extend("default" = 5000))]
    timeout: u64,
}

impl Tool for CrossValidate {
    const SPEC: Spec = Spec::new("adb_at_cross_validate", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        let check = modem(call).await?.cross_check(self.port.as_deref(), Duration::from_millis(self.timeout)).await?;
        let verdict = match check.verdict {
            Agreement::NotPerformed => "Nothing could be compared.",
            Agreement::Consistent => "Consistent.",
            Agreement::Partial => "The sources agree only in part.",
            Agreement::Mismatch => "Mismatch: a lead (unfinished update, spoofed property, tampering), not proof.",
        };
        let scope = match (&check.port, check.has_heard_modem()) {
            (None, _) => " With no AT port, only properties were compared.",
            (_, false) => " The modem gave no usable answer, so only properties were compared.",
            _ => "",
        };
        Ok(Reply::facts(format!("{verdict}{scope}"), &check).attention_if(check.verdict > Agreement::Consistent))
    }
}
