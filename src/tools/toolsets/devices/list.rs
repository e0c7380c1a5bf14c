//! Listing devices.

use std::time::Duration;

use futures_util::future::join_all;

use crate::{DeviceInfo, android::Capabilities, tools::prelude::*};

/// One slow device must not hold up the list.
const PROBE_PATIENCE: Duration = Duration::from_secs(3);

/// List devices with their state.
#[derive(Deserialize, JsonSchema)]
pub struct Devices {}

impl Tool for Devices {
    const SPEC: Spec = Spec::new("adb_devices", Effect::Read).core().without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let client = call.client();
        let devices = client.devices().await?;
        if devices.is_empty() {
            let looked = client.where_it_looked();
            return Ok(Reply::new(format!("No devices. {looked}."), json!({"devices": [], "note": looked})));
        }
        let probe = async |info: &DeviceInfo| {
            info.problem.clone().map_or(Ok(()), Err)?;
            let device = client.known_device(&info.serial).await?.with_timeout(PROBE_PATIENCE);
            device.capabilities().await
        };
        let probed = join_all(devices.iter().map(probe)).await;
        let selected = call.selection().or(client.default_device().map(String::from));
        let (mut text, mut rows) = (crate::counted(devices.len(), "device"), Vec::new());
        for (info, probed) in devices.iter().zip(probed) {
            let is_selected = selected.as_ref() == Some(&info.serial);
            text += &format!("\n{}", line(info, is_selected, &probed));
            rows.push(json!({
                "serial": info.serial, "state": info.state.word(), "selected": is_selected, "link": info.kind,
                "throughServer": info.through_server, "transportId": info.transport_id,
                "product": (!info.product.is_empty()).then_some(&info.product),
                "model": (!info.model.is_empty()).then_some(&info.model),
                "platform": probed.as_ref().ok().map(|it| it.platform),
                "commands": probed.as_ref().ok().map(|it| &it.commands), "problem": probed.as_ref().err(),
            }));
        }
        Ok(Reply::new(text, json!({"devices": rows})))
    }
}

fn line(info: &DeviceInfo, is_selected: bool, probed: &Result<Capabilities>) -> String {
    let mut parts = vec![info.state.to_string(), info.kind.to_string(), info.model.clone()];
    parts.extend((!info.product.is_empty()).then(|| format!("product {}", info.product)));
    parts.extend(info.transport_id.map(|id| format!("id {id}")));
    parts.extend(is_selected.then(|| "selected".into()));
    match probed {
        Ok(found) => {
            parts.extend(json!(found.platform).as_str().map(String::from));
            parts.extend(Some(found.missing()).filter(|it| !it.is_empty()).map(|it| format!("lacks {}", it.join(" "))));
        }
        Err(problem) => parts.push(problem.to_string().replace('\n', ". ")),
    }
    parts.retain(|part| !part.is_empty());
    format!("{}: {}", info.serial, parts.join(", "))
}
