//! Running one piece of work on several devices at once.

use futures_util::future::join_all;
use serde_json::Value;

use super::prelude::*;
use crate::Device;

/// An intent that names the devices: those given, or else all that are ready.
pub(super) async fn intent(call: &Call, effect: Effect, devices: &[String]) -> Result<Intent> {
    let mut serials = devices.to_vec();
    if serials.is_empty() {
        let ready = call.client().devices().await?.into_iter().filter(|info| info.problem.is_none());
        serials.extend(ready.map(|info| info.serial));
    }
    serials.sort();
    serials.dedup();
    if serials.is_empty() {
        return Err(Error::new(Code::NoDevices, "no device is ready").with_hint("adb_devices says where it looked"));
    }
    Ok(Intent { serials, ..Intent::new(effect) })
}

/// What happened on each device, by serial.
pub(super) struct Results<T>(pub Vec<(String, Result<T>)>);

/// Runs `work` on exactly the devices that were approved. One that is missing is a failed entry.
pub(super) async fn each<T, F>(call: &Call, work: impl Fn(Device) -> F) -> Results<T>
where
    F: Future<Output = Result<T>>,
{
    let work = &work;
    let run = |serial: String| async move {
        let result = async { work(call.device_called(&serial).await?).await }.await;
        (serial, result)
    };
    Results(join_all(call.admitted_serials().into_iter().map(run).collect::<Vec<_>>()).await)
}

impl<T: Serialize> Results<T> {
    pub fn failures(&self) -> impl Iterator<Item = (&str, &Error)> {
        self.0.iter().filter_map(|(serial, result)| Some((&**serial, result.as_ref().err()?)))
    }

    pub fn value(&self) -> Vec<Value> {
        let entry = |(serial, result): &(String, Result<T>)| match result {
            Ok(result) => json!({"ok": true, "device": serial, "result": result}),
            Err(error) => super::error_value(error, Some(serial)),
        };
        self.0.iter().map(entry).collect()
    }

    /// A reply with `text`, which is an error if any device failed.
    pub fn reply(&self, text: String, value: Value) -> Reply {
        let failure = self.failures().next().map(|(_, error)| error.code());
        Reply::new(text, value).failed_if(failure.is_some(), failure.unwrap_or(Code::CommandFailed))
    }

    /// A reply with a section for each device.
    pub fn listed(&self, verb: &str, describe: impl Fn(&T) -> String) -> Reply {
        let mut text = format!(
            "{verb} on {} of {}",
            self.0.len() - self.failures().count(),
            crate::counted(self.0.len(), "device")
        );
        for (serial, result) in &self.0 {
            text += &format!("\n[{serial}] {}", result.as_ref().map_or_else(ToString::to_string, &describe));
        }
        self.reply(text, json!({"devices": self.value()}))
    }
}
