//! What Wear OS's data layer needs on a phone and on a watch.

use serde::Serialize;

use super::Health;
use crate::{
    Code, Result, Unread,
    android::{PackageName, dumpsys::lacks, indented::Block},
    when,
};

const PLAY_SERVICES: &str = "com.google.android.gms";

/// One end of the data layer. A field that is `None` was not asked for, or is among the `errors`.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct WearSide {
    pub serial: String,
    pub play_services: Option<bool>,
    pub bluetooth: Option<bool>,
    /// Whether the app is installed and enabled.
    pub app: Option<bool>,
    pub wearable_services: Option<bool>,
    /// On a phone, how many companion devices it has. Older companion apps make none.
    pub associations: Option<usize>,
    pub errors: Unread,
}

impl WearSide {
    /// What stands in the way, or could not be checked.
    pub fn issues(&self) -> Vec<String> {
        let needs = [
            (self.play_services, "Play services are missing or disabled"),
            (self.bluetooth, "Bluetooth is off"),
            (self.app, "the app is missing or disabled"),
            (self.wearable_services, "no wearable service is running"),
        ];
        let unmet = needs.into_iter().filter(|(met, _)| *met == Some(false)).map(|(_, issue)| issue.into());
        unmet
            .chain(
                self.errors.0.keys().filter(|it| *it != "associations").map(|it| format!("{it} could not be checked")),
            )
            .collect()
    }
}

impl Health<'_> {
    /// Whether the device is a watch.
    pub async fn is_watch(&self) -> Result<bool> {
        let properties = self.device.boot_properties().await?;
        Ok(properties.get("ro.build.characteristics").is_some_and(|kinds| kinds.split(',').any(|kind| kind == "watch")))
    }

    /// Checks this device as one end of the data layer. That does not prove that messages get through.
    pub async fn wear_side(&self, package: Option<&PackageName>) -> Result<WearSide> {
        let (device, is_watch) = (self.device, self.is_watch().await?);
        let bluetooth = async { bluetooth_is_on(&device.dumpsys(&["bluetooth_manager"]).await?) };
        let app = async {
            match package {
                Some(package) => self.is_usable(package).await.map(Some),
                None => Ok(None),
            }
        };
        let services = async {
            let dump = device.dumpsys(&["activity", "services", PLAY_SERVICES]).await?;
            Ok(dump.lines().any(|line| line.contains("ServiceRecord{") && line.contains(".wearable.")))
        };
        let associations = async {
            let dump = device.dumpsys(&["companiondevice"]).await?;
            let section = Block::of(&dump).child("Companion Device Associations:");
            Ok(section.ok_or_else(|| lacks("dumpsys companiondevice", "associations"))?.children().count())
        };
        let (play, bluetooth, app, services, associations) =
            tokio::join!(self.has_play_services(), bluetooth, app, services, when(!is_watch, associations));
        let mut errors = Unread::default();
        Ok(WearSide {
            serial: device.serial().into(),
            play_services: errors.note("playServices", play),
            bluetooth: errors.note("bluetooth", bluetooth),
            app: errors.note("app", app).flatten(),
            wearable_services: errors.note("wearableServices", services),
            associations: errors.note("associations", associations).flatten(),
            errors,
        })
    }

    pub(super) async fn has_play_services(&self) -> Result<bool> {
        self.is_usable(&PLAY_SERVICES.parse()?).await
    }

    async fn is_usable(&self, package: &PackageName) -> Result<bool> {
        match self.device.apps().info(package).await {
            Err(error) if error.code() == Code::PackageNotFound => Ok(false),
            info => info?.enabled.ok_or_else(|| lacks("dumpsys package", "enabled state")),
        }
    }
}

fn bluetooth_is_on(dump: &str) -> Result<bool> {
    Block::of(dump)
        .line("enabled:")
        .and_then(|it| it.parse().ok())
        .ok_or_else(|| lacks("dumpsys bluetooth_manager", "state"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn real_bluetooth_gives_its_expected_state() {
        for (file, text) in crate::corpus("dumpsys-bluetooth_manager") {
            let is_on = super::bluetooth_is_on(&String::from_utf8_lossy(&text)).unwrap();
            assert_eq!(is_on.to_string(), crate::expected("dumpsys-bluetooth_manager", &file)["enabled"]);
        }
    }
}
