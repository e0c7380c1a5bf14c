//! Crashes that have happened.

use crate::{
    Unread,
    android::logs::TraceKind,
    tools::{prelude::*, watchers::log_line},
};

/// Read the newest entries of the crash buffer, and count the real crashes in it.
#[derive(Deserialize, JsonSchema)]
pub struct LogcatCrash {
    #[schemars(range(min = 1, max = 10_000), extend("default" = 50))]
    lines: usize,
}

impl Tool for LogcatCrash {
    const SPEC: Spec = Spec::new("adb_logcat_crash", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let buffer = call.device().await?.logs().crash_buffer().await?;
        let (total, crashes, markers) = (buffer.entries.len(), buffer.crashes.len(), buffer.boot_markers);
        let entries = &buffer.entries[total.saturating_sub(self.lines)..];
        let mut text =
            format!("Real crashes: {crashes}. Boot markers: {markers}. Entries shown: {} of {total}", entries.len());
        text.extend(entries.iter().map(|entry| format!("\n{}", log_line(entry))));
        let value = json!({"realCrashes": crashes, "bootMarkers": markers, "total": total, "entries": entries});
        Ok(Reply::new(text, value).keeping_end())
    }
}

/// Read the newest ANR traces and tombstones. Without root, the drop box's copies are used.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CrashLogs {
    #[serde(default, rename = "type")]
    kinds: Kinds,
    #[schemars(range(min = 1, max = 20), extend("default" = 5))]
    max_entries: usize,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kinds {
    Anr,
    Tombstones,
    #[default]
    Both,
}

impl Tool for CrashLogs {
    const SPEC: Spec = Spec::new("adb_crash_logs", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let logs = call.device().await?.logs();
        let (anr, tombstones) = tokio::join!(
            crate::when(self.kinds != Kinds::Tombstones, logs.traces(TraceKind::Anr, self.max_entries)),
            crate::when(self.kinds != Kinds::Anr, logs.traces(TraceKind::Tombstones, self.max_entries)),
        );
        if let (Err(error), Err(_) | Ok(None)) | (Ok(None), Err(error)) = (&anr, &tombstones) {
            return Err(error.clone());
        }
        let (mut value, mut errors) = (json!({}), Unread::default());
        for (name, traces) in [("anr", anr), ("tombstones", tombstones)] {
            if let Some(traces) = traces.transpose() {
                value[name] = json!(errors.note(name, traces));
            }
        }
        value["errors"] = json!(errors);
        Ok(Reply::facts("", value))
    }
}
