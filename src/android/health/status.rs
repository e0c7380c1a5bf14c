//! The device at a glance, and whether it can be worked with.

use serde::Serialize;

use super::Health;
use crate::{
    Check, Code, Error, Result, Unread,
    android::{dumpsys::lacks, settings::Radio},
    command,
};

/// A device's status. A field that is `None` is among the `errors`, or the device has no such thing.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Status {
    pub battery_level: Option<u32>,
    pub battery_status: Option<String>,
    pub battery_celsius: Option<f64>,
    /// Such as `LTE`, for each SIM.
    pub cellular_type: Option<String>,
    pub wifi_on: Option<bool>,
    pub wakefulness: Option<String>,
    /// Quarter turns from the natural orientation.
    pub rotation: Option<u8>,
    pub rotation_locked: Option<bool>,
    pub foreground: Option<String>,
    pub errors: Unread,
}

impl Health<'_> {
    /// Battery, radios, screen and the app in front.
    pub async fn status(&self) -> Result<Status> {
        let (device, settings) = (self.device, self.device.settings());
        device.session().await?;
        let cellular = async {
            let kind = device.query(command!("getprop", "gsm.network.type")).await?;
            Some(kind.trim().to_owned())
                .filter(|it| !it.is_empty())
                .ok_or_else(|| Error::new(Code::Unsupported, "no modem reports one"))
        };
        let (battery, cellular, wifi, front, locked) = tokio::join!(
            device.battery(),
            cellular,
            settings.is_on(Radio::Wifi),
            device.foreground(),
            settings.rotation_is_locked()
        );
        let mut errors = Unread::default();
        let (battery, front) = (errors.note("battery", battery), errors.note("screen", front));
        Ok(Status {
            battery_level: battery.as_ref().map(|it| it.level),
            battery_celsius: battery.as_ref().and_then(|it| it.celsius),
            battery_status: battery.and_then(|it| it.status),
            cellular_type: errors.note("cellularType", cellular),
            wifi_on: errors.note("wifiOn", wifi),
            wakefulness: front.as_ref().and_then(|it| it.wakefulness.clone()),
            rotation: front.as_ref().and_then(|it| it.window.rotation),
            rotation_locked: errors.note("rotationLocked", locked).flatten(),
            foreground: front.and_then(|it| it.resumed.or(it.window.activity)),
            errors,
        })
    }

    /// Checks authorization, Android, root (which cannot fail) and shared storage. Nothing is tried twice.
    pub async fn checks(&self) -> Vec<Check> {
        let device = self.device;
        let link = Check::of(
            "authorization",
            device.session().await.map(|_| format!("{} trusts this computer", device.serial())),
        );
        if !link.passed {
            return vec![link];
        }
        let android = async {
            let output = device.run(command!("getprop", "ro.build.version.release")).await?.checked("getprop")?;
            let release = Some(crate::printable(output.text().trim())).filter(|it| !it.is_empty());
            release.ok_or_else(|| lacks("getprop", "Android version"))
        };
        let storage = async {
            let path = format!("/sdcard/adbwire-check-{:016x}", crate::random());
            let write = command!("echo", "written").syntax(">").arg(&path).and(command!("cat", path));
            let output = device.run(write.then(command!("rm", "-f", path))).await?;
            if output.text().trim() == "written" {
                Ok("writable".into())
            } else {
                Err(output.failure("writing to /sdcard"))
            }
        };
        let (android, root, storage) = tokio::join!(android, device.as_root(), storage);
        let root =
            root.map_or_else(|error| format!("none ({}); few tools need it", error.code()), |_| "available".into());
        vec![
            link,
            Check::of(
                "Android",
                android.map_err(|error| error.with_hint("only the shell and file tools work without Android")),
            ),
            Check::of("root", Ok(root)),
            Check::of(
                "shared storage",
                storage.map_err(|error| error.with_hint("unlock the device once, and free some space")),
            ),
        ]
    }
}
