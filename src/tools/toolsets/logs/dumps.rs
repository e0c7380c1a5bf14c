//! The system's own reports.

use std::time::Duration;

use crate::{android::split_words, counted, human_size, store::unique_name, tools::prelude::*};

const BUGREPORT_LIMIT: Duration = Duration::from_secs(300);

/// Make a zipped bug report and fetch it. It takes minutes.
#[derive(Deserialize, JsonSchema)]
pub struct Bugreport {}

impl Tool for Bugreport {
    const SPEC: Spec = Spec::new("adb_bugreport", Effect::Read).with_background();

    async fn run(self, call: &Call) -> Result<Reply> {
        let device = call.device().await?;
        let local = call.store().folder("reports")?.join(unique_name("bugreport") + ".zip");
        let patient = device.with_timeout_of_at_least(BUGREPORT_LIMIT);
        let remote = patient.within_timeout("the bug report", device.bugreport(call.observer())).await?;
        let pulled = device.pull(&remote, local).await;
        let pulled = pulled.map_err(|error| error.with_hint(format!("the report is still at {remote}: pull it")))?;
        let text = format!("Saved {} ({}).", pulled.destination, human_size(pulled.bytes));
        Ok(Reply::new(text, json!({"path": pulled.destination, "bytes": pulled.bytes})))
    }
}

/// Read a system service's dumpsys report.
#[derive(Deserialize, JsonSchema)]
pub struct Dumpsys {
    /// A name, or "list"
    service: String,
    /// Words with shell-style quotes. Some change state
    #[serde(default)]
    args: String,
}

impl Tool for Dumpsys {
    const SPEC: Spec = Spec::new("adb_dumpsys", Effect::Write).or_just(Effect::Read).with_result_handle();

    async fn intent(&self, _: &Call) -> Result<Intent> {
        Ok(Intent::either(!self.args.trim().is_empty(), Effect::Write, Effect::Read))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        if !self.service.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            return Err(Error::invalid(format!("{:?} is not a service's name", self.service)));
        }
        let arguments = split_words(&self.args).ok_or_else(|| Error::invalid("args has an open quote, or a bare #"))?;
        let device = call.device().await?;
        if self.service == "list" {
            let services = device.services().await?;
            let text = format!("{}\n{}", counted(services.len(), "service"), crate::printable(&services.join(" ")));
            return Ok(Reply::new(text, json!({"services": services})));
        }
        let words = [vec![self.service.clone()], arguments].concat();
        let dump = || device.dumpsys_within(&words, KEPT_OUTPUT);
        let output = if words.len() == 1 { device.repeat_if_lost(dump).await } else { dump().await };
        let (output, truncated) = output.map_err(|error| match error.code() {
            Code::Unsupported => error.with_hint("the service \"list\" names those that are running"),
            _ => error,
        })?;
        let lines: Vec<_> = output.trim_end().lines().map(|line| crate::printable(&line.replace('\t', " "))).collect();
        let text = if lines.is_empty() { "It printed nothing.".into() } else { lines.join("\n") };
        let note = if truncated { "Only its first 5 MiB were read. Narrow it with `args`.\n" } else { "" };
        Ok(Reply::new(
            note.to_owned() + &text,
            json!({"service": self.service, "output": output, "truncated": truncated}),
        ))
    }
}
