//! Wireless chips and sensors.

use crate::{android::hardware::SensorKind, counted, tools::prelude::*};

/// Read the Wi-Fi chip, driver, firmware, country, bands, standard and link.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Wifi {
    #[serde(default)]
    include_mac: bool,
    /// Of the raw excerpt
    #[schemars(range(min = 50, max = 2000), extend("default" = 200))]
    max_lines: usize,
}

impl Tool for Wifi {
    const SPEC: Spec = Spec::new("adb_wifi_firmware", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        Ok(Reply::facts("", call.device().await?.hardware().wifi(self.include_mac, self.max_lines).await?))
    }
}

/// Read the Bluetooth chip, firmware, version, state, LE features, profiles and bonded count.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Bluetooth {
    /// Names and addresses
    #[serde(default)]
    include_identifiers: bool,
    /// Of the raw excerpt
    #[schemars(range(min = 50, max = 2000), extend("default" = 300))]
    max_lines: usize,
}

impl Tool for Bluetooth {
    const SPEC: Spec = Spec::new("adb_bluetooth_firmware", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        Ok(Reply::facts("", call.device().await?.hardware().bluetooth(self.include_identifiers, self.max_lines).await?))
    }
}

/// Read the NFC controller's vendor, firmware, state, card emulation, secure elements and tag types.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Nfc {
    /// Of the raw excerpt
    #[schemars(range(min = 50, max = 2000), extend("default" = 200))]
    max_lines: usize,
}

impl Tool for Nfc {
    const SPEC: Spec = Spec::new("adb_nfc_firmware", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        #[derive(Serialize)]
        struct Found<T> {
            present: bool,
            #[serde(flatten)]
            nfc: Option<T>,
        }
        let nfc = call.device().await?.hardware().nfc(self.max_lines).await?;
        Ok(Reply::facts("", Found { present: nfc.is_some(), nfc }))
    }
}

/// Read the GNSS chip, constellations, signals, capabilities and SUPL settings. It never gives a position.
#[derive(Deserialize, JsonSchema)]
pub struct Gps {}

impl Tool for Gps {
    const SPEC: Spec = Spec::new("adb_gps_firmware", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        Ok(Reply::facts("", call.device().await?.hardware().gnss().await?))
    }
}

/// List sensors with their last recorded events. None is switched on, so idle ones have no reading.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Sensors {
    #[serde(default)]
    category: SensorKind,
    #[serde(default)]
    list_only: bool,
}

impl Tool for Sensors {
    const SPEC: Spec = Spec::new("adb_sensor_read", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let mut sensors = call.device().await?.hardware().sensors(self.category).await?;
        let mut verdict = counted(sensors.len(), "sensor");
        if self.list_only {
            sensors.iter_mut().for_each(|sensor| sensor.last = None);
        } else {
            verdict += &format!(", {} with a reading", sensors.iter().filter(|sensor| sensor.last.is_some()).count());
        }
        Ok(Reply::facts(verdict, json!({"sensors": sensors})))
    }
}

/// Read the kernel's IIO devices, with power by rail on Tensor and Exynos. Needs root.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Iio {
    #[serde(default)]
    list_only: bool,
}

impl Tool for Iio {
    const SPEC: Spec = Spec::new("adb_iio_read", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let devices = call.device().await?.hardware().iio(self.list_only).await?;
        Ok(Reply::facts(counted(devices.len(), "IIO device"), json!({"devices": devices})))
    }
}
