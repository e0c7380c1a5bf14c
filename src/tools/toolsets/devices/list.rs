//! Listing devices.

use crate::tools::prelude::*;

/// List devices with their state.
#[derive(Deserialize, JsonSchema)]
pub struct Devices {}

impl Tool for Devices {
    const SPEC: Spec = Spec::new("adb_devices", Effect::Read).core().without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let selected = call.selection();
        let row = |info: crate::DeviceInfo| {
            json!({
                "selected": selected.as_ref() == Some(&info.serial), "serial": info.serial,
                "state": info.state.to_string(), "link": info.kind, "model": info.model, "product": info.product,
                "problem": info.problem.map(|problem| problem.to_string()),
            })
        };
        let devices: Vec<_> = call.client().devices().await?.into_iter().map(row).collect();
        Ok(Reply::facts(crate::counted(devices.len(), "device"), json!({"devices": devices})))
    }
}
