//! Firmware versions, and how updates change them.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{
    android::hardware::{Difference, Fingerprint},
    counted,
    store::Saved,
    tools::prelude::*,
};

const MAKER: &str = "adb_ota_fingerprint";

/// Read baseband, bootloader, RIL and kernel versions, patch levels, verified boot and wireless chips.
#[derive(Deserialize, JsonSchema)]
pub struct Probe {}

impl Tool for Probe {
    const SPEC: Spec = Spec::new("adb_firmware_probe", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        Ok(Reply::facts("", call.device().await?.hardware().firmware().await?))
    }
}

/// Compare the firmware in two fingerprints of adb_ota_fingerprint, or one with the device.
#[derive(Deserialize, JsonSchema)]
pub struct Diff {
    /// A path, an id or "current". The device's second newest by default
    from: Option<String>,
    /// The same. The device's newest by default
    to: Option<String>,
}

impl Tool for Diff {
    const SPEC: Spec = Spec::new("adb_firmware_diff", Effect::Read).with_result_handle();

    async fn run(self, call: &Call) -> Result<Reply> {
        // Against the live device, the newest record is the one to start from.
        let back = usize::from(self.to.as_deref() != Some("current"));
        let (from, to) = (side(call, self.from.as_deref(), back).await?, side(call, self.to.as_deref(), 0).await?);
        let difference = from.fingerprint.firmware().compare(&to.fingerprint.firmware());
        let mut value = json!(difference);
        (value["from"], value["to"]) = (from.name.into(), to.name.into());
        if from.serial != to.serial {
            value["warning"] = "they are of different devices".into();
        }
        Ok(Reply::facts(format!("{} changed", counted(difference.changed.len(), "component")), value))
    }
}

struct Side {
    name: String,
    serial: Option<String>,
    fingerprint: Fingerprint,
}

/// What is named, or else the device's record that is `back` places before its newest.
async fn side(call: &Call, named: Option<&str>, back: usize) -> Result<Side> {
    let saved = match named.filter(|name| !name.is_empty()) {
        Some("current") => {
            let device = call.device().await?;
            let (serial, fingerprint) = (Some(device.lasting_serial().await?), device.hardware().fingerprint().await?);
            return Ok(Side { name: "current".into(), serial, fingerprint });
        }
        Some(name) => call.baseline(Some(name), |_| true, MAKER).await?,
        None => {
            let serial = call.target_serial().await?;
            records(call).await?.0.remove(&serial).and_then(|all| all.into_iter().nth_back(back)).ok_or_else(|| {
                Error::new(
                    Code::BaselineNotFound,
                    format!("this needs {} of this device", counted(back + 1, "saved fingerprint")),
                )
                .with_hint(format!("save one with {MAKER}, or pass to=current"))
            })?
        }
    };
    Ok(Side { name: saved.id, serial: saved.serial, fingerprint: saved.content })
}

/// The records by device, oldest first, and the files that cannot be read.
async fn records(call: &Call) -> Result<(BTreeMap<String, Vec<Saved<Fingerprint>>>, Vec<String>)> {
    let (listing, mut devices) = (call.store().shelf::<Fingerprint>().list().await?, BTreeMap::<_, Vec<_>>::new());
    for saved in listing.records {
        devices.entry(saved.serial.clone().unwrap_or_default()).or_default().push(saved);
    }
    Ok((devices, listing.damaged))
}

/// Each record of the named device, or of all, with what `describe` says of it and of its difference from the last.
async fn history(call: &Call, describe: fn(&Fingerprint, Option<&Fingerprint>) -> Value) -> Result<Reply> {
    let (mut devices, damaged) = records(call).await?;
    if let Some(named) = call.named_device() {
        let serial = if devices.contains_key(named) { named.into() } else { call.target_serial().await? };
        if !devices.is_empty() && !devices.contains_key(&serial) {
            let others = devices.keys().map(|own| crate::printable(own)).collect::<Vec<_>>().join(", ");
            let error = Error::new(Code::BaselineNotFound, format!("no fingerprint of {named:?} is saved"))
                .with_hint(format!("these have some: {others}. Name one as `device`, or save one with {MAKER}"));
            return Err(damaged.iter().fold(error, Error::with_detail));
        }
        devices.retain(|own, _| *own == serial);
    }
    if devices.is_empty() {
        let error =
            Error::new(Code::BaselineNotFound, "no fingerprint is saved").with_hint(format!("save one with {MAKER}"));
        return Err(damaged.iter().fold(error, Error::with_detail));
    }
    let steps = |all: &[Saved<Fingerprint>]| -> Vec<Value> {
        let step = |(index, saved): (usize, &Saved<Fingerprint>)| {
            let mut step = describe(&saved.content, index.checked_sub(1).map(|last| &all[last].content));
            (step["time"], step["id"]) = (json!(saved.time), json!(saved.id));
            step
        };
        all.iter().enumerate().map(step).collect()
    };
    let verdict = counted(devices.values().map(Vec::len).sum(), "fingerprint");
    let devices: Vec<_> =
        devices.iter().map(|(serial, all)| json!({"serial": serial, "history": steps(all)})).collect();
    Ok(Reply::facts(verdict, json!({"devices": devices, "errors": damaged})))
}

/// List saved fingerprints in time order, with the firmware that changed at each step. `device` filters.
#[derive(Deserialize, JsonSchema)]
pub struct History {}

impl Tool for History {
    const SPEC: Spec = Spec::new("adb_firmware_history", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        history(call, |now, last| match last {
            Some(last) => json!({"changed": last.clone().firmware().compare(&now.clone().firmware()).changed}),
            None => json!({"firmware": now.clone().firmware()}),
        })
        .await
    }
}

/// Save the device's build and firmware versions, to compare after an update.
#[derive(Deserialize, JsonSchema)]
pub struct OtaFingerprint {
    #[schemars(extend("default" = "current"))]
    label: String,
}

impl Tool for OtaFingerprint {
    const SPEC: Spec = Spec::new(MAKER, Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        let saved = call.save(&self.label, call.device().await?.hardware().fingerprint().await?).await?;
        let mut value = json!(saved.content);
        value["path"] = json!(saved.path);
        Ok(Reply::facts("Saved.", value))
    }
}

/// Check whether the device has been updated since adb_ota_fingerprint.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OtaCheck {
    /// The device's newest by default
    fingerprint_path: Option<String>,
}

impl Tool for OtaCheck {
    const SPEC: Spec = Spec::new("adb_ota_check", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let saved = call.baseline(self.fingerprint_path.as_deref(), |_: &Fingerprint| true, MAKER).await?;
        let difference = saved.content.compare(&call.device().await?.hardware().fingerprint().await?);
        let mut value = json!(difference);
        (value["updated"], value["baseline"]) = (difference.is_update().into(), saved.id.into());
        let verdict = match (call.foreign(saved.serial.as_deref()).await?, difference.changed.len()) {
            (Some(warning), _) => {
                value["warning"] = warning.into();
                "The fingerprint is another device's."
            }
            _ if difference.is_update() => "The build has changed. Save new performance and screenshot baselines.",
            (_, 0) => "Nothing has changed.",
            _ => "The build is the same, but other parts have changed.",
        };
        Ok(Reply::facts(verdict, value).attention_if(!difference.changed.is_empty()))
    }
}

/// List saved fingerprints in time order, marking changes of build. `device` filters, and need not be connected.
#[derive(Deserialize, JsonSchema)]
pub struct OtaHistory {}

impl Tool for OtaHistory {
    const SPEC: Spec = Spec::new("adb_ota_history", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        history(call, |now, last| {
            let is_update = last.map(|last| last.compare(now)).as_ref().map(Difference::is_update);
            json!({"buildId": now.get("buildId"), "release": now.get("release"), "patch": now.get("patch"), "buildChanged": is_update})
        })
        .await
    }
}
