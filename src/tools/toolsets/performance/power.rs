//! The battery, and heat.

use std::time::Duration;

use crate::{
    android::{
        PackageName,
        performance::{Heat, Thermal},
    },
    printable,
    tools::prelude::*,
};

/// Read the battery's level, status, health, temperature and voltage.
#[derive(Deserialize, JsonSchema)]
pub struct Battery {}

impl Tool for Battery {
    const SPEC: Spec = Spec::new("adb_battery", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        Ok(Reply::facts("", call.device().await?.battery().await?))
    }
}

/// Measure the battery's current and power for some seconds. Positive means that it empties.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BatteryDrain {
    #[schemars(range(min = 3000, max = 60_000), extend("default" = 10_000))]
    duration_ms: u64,
    /// Adds Android's estimate for this app
    package_name: Option<PackageName>,
}

impl Tool for BatteryDrain {
    const SPEC: Spec = Spec::new("adb_battery_drain", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let performance = call.device().await?.performance();
        let drain = performance.drain(Duration::from_millis(self.duration_ms), self.package_name.as_ref()).await?;
        let warning = "The device is plugged in, so this is not what it uses. Unplug it and connect over Wi-Fi.";
        Ok(Reply::facts(if drain.plugged_in == Some(true) { warning } else { "" }, drain))
    }
}

/// Read temperatures, cooling, core frequencies and battery power.
#[derive(Deserialize, JsonSchema)]
pub struct ThermalSnapshot {
    /// Keep it for adb_thermal_compare
    #[serde(default)]
    save: bool,
    #[schemars(extend("default" = "snapshot"))]
    label: String,
}

impl Tool for ThermalSnapshot {
    const SPEC: Spec = Spec::new("adb_thermal_snapshot", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let thermal = call.device().await?.performance().thermal().await?;
        let hot = thermal.zones.iter().flatten().filter(|zone| zone.heat > Some(Heat::Normal));
        let hot: Vec<_> = hot.map(|zone| printable(&zone.name)).collect();
        let verdict = match thermal.zones {
            None => "No zone could be read.".into(),
            Some(_) if hot.is_empty() => "No zone is hot.".into(),
            Some(_) => format!("Hot: {}.", hot.join(", ")),
        };
        let mut value = json!(thermal);
        if self.save {
            value["savedTo"] = json!(call.save(&self.label, thermal).await?.path);
        }
        Ok(Reply::facts(verdict, value))
    }
}

/// Compare temperatures now with a saved adb_thermal_snapshot.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThermalCompare {
    /// The device's newest by default
    baseline_path: Option<String>,
}

impl Tool for ThermalCompare {
    const SPEC: Spec = Spec::new("adb_thermal_compare", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let saved = call
            .baseline(self.baseline_path.as_deref(), |_: &Thermal| true, "adb_thermal_snapshot and save=true")
            .await?;
        let now = call.device().await?.performance().thermal().await?;
        let mut value = json!(saved.content.compare(&now));
        (value["baseline"], value["errors"]) = (json!(saved.id), json!(now.errors));
        if let Some(warning) = call.foreign(saved.serial.as_deref()).await? {
            value["warning"] = warning.into();
        }
        Ok(Reply::facts("", value))
    }
}
