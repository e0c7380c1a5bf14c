//! How fast the battery empties, from the kernel's power supply class.

use std::time::{Duration, Instant};

use serde::Serialize;

use super::{Performance, rounded};
use crate::{
    Code, Error, Result, Unread,
    android::{
        PackageName,
        dumpsys::{between, lacks, leading},
        indented::Block,
        sysfs::Node,
    },
};

const FILES: &str = "*/type */status */current_now */voltage_now */charge_full";
/// Makers report in micro or in milli units, and no phone's figure in milli units is this large.
const SURELY_MICRO: i64 = 20_000;

/// One reading of the battery's gauge.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Flow {
    /// Positive while the battery empties.
    pub milliamps: f64,
    /// Its voltage.
    pub volts: Option<f64>,
    /// What it holds when full, in mAh.
    pub capacity: Option<f64>,
}

/// The battery's use over some seconds. Current and power are positive while it empties.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Drain {
    pub mean_ma: f64,
    pub mean_mw: Option<f64>,
    /// Of the battery's real capacity.
    pub percent_per_hour: Option<f64>,
    pub samples: usize,
    pub level_change: Option<i64>,
    pub celsius_change: Option<f64>,
    /// If so, the figures do not show what the device uses.
    pub plugged_in: Option<bool>,
    pub app: Option<AppPower>,
    pub errors: Unread,
}

/// Android's estimate of an app's share since the last charge, in mAh.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct AppPower {
    /// `None` if Android has charged the app with nothing.
    pub app_mah: Option<f64>,
    pub device_mah: Option<f64>,
    pub time_on_battery: String,
}

impl Performance<'_> {
    /// Reads the battery's gauge.
    pub async fn flow(&self) -> Result<Flow> {
        let supplies = self.device.sysfs("/sys/class/power_supply", FILES).await?;
        let named = supplies.iter().filter(|(name, _)| name == "battery");
        let typed = supplies.iter().filter(|(_, node)| node.text("type") == Some("Battery"));
        named.chain(typed).find_map(|(_, node)| Flow::of(node)).ok_or_else(|| {
            Error::new(
                Code::Unsupported,
                "the shell can read no battery's current and status in /sys/class/power_supply",
            )
        })
    }

    /// Samples the gauge about once a second for `duration`.
    pub async fn drain(&self, duration: Duration, package: Option<&PackageName>) -> Result<Drain> {
        let apps = self.device.apps();
        let app = match package {
            Some(package) => Some((package, apps.info(package).await?.uid)),
            None => None,
        };
        let (before, began, mut flows) = (self.device.battery().await, Instant::now(), vec![self.flow().await?]);
        while began.elapsed() < duration {
            tokio::time::sleep(Duration::from_secs(1).min(duration.saturating_sub(began.elapsed()))).await;
            flows.push(self.flow().await?);
        }
        let mut errors = Unread::default();
        let batteries = errors.note("battery", before).zip(errors.note("battery", self.device.battery().await));
        let app = match app {
            Some((package, uid)) => errors.note("app", self.app_power(package, uid).await),
            None => None,
        };
        let mean = |figure: fn(&Flow) -> Option<f64>| {
            Some(flows.iter().map(figure).sum::<Option<f64>>()? / flows.len() as f64)
        };
        let mean_ma = mean(|flow| Some(flow.milliamps)).expect("every sample has a current");
        let capacity = errors.note("percentPerHour", flows[0].capacity.ok_or_else(|| lacks("charge_full", "capacity")));
        Ok(Drain {
            mean_ma: rounded(mean_ma),
            mean_mw: mean(|flow| Some(flow.milliamps * flow.volts?)).map(rounded),
            percent_per_hour: capacity.map(|capacity| rounded(mean_ma * 100.0 / capacity)),
            samples: flows.len(),
            level_change: batteries.as_ref().map(|(before, after)| i64::from(after.level) - i64::from(before.level)),
            celsius_change: batteries
                .as_ref()
                .and_then(|(before, after)| Some(rounded(after.celsius? - before.celsius?))),
            plugged_in: batteries.and_then(|(before, after)| before.is_plugged_in().max(after.is_plugged_in())),
            app,
            errors,
        })
    }

    async fn app_power(&self, package: &str, uid: Option<u32>) -> Result<AppPower> {
        let uid = uid.ok_or_else(|| lacks("dumpsys package", "uid"))?;
        let dump = self.device.dumpsys(&["batterystats", "--charged", package]).await?;
        AppPower::parse(&dump, uid).ok_or_else(|| lacks("dumpsys batterystats", "summary"))
    }
}

impl Flow {
    fn of(node: &Node) -> Option<Self> {
        let milli = |file| {
            let raw = node.number(file)?.checked_abs()?;
            Some(if raw >= SURELY_MICRO { raw as f64 / 1e3 } else { raw as f64 })
        };
        // The sign differs by maker, so the direction is taken from the status.
        let status = node.text("status")?;
        let is_filling = matches!(status, "Charging" | "Full");
        // Only a charge reaches amperes, so at other times such a figure is a trickle in microamps.
        let raw = node.number("current_now")?.checked_abs()?;
        let size = if raw > 3000 && status != "Charging" { raw as f64 / 1e3 } else { milli("current_now")? };
        Some(Self {
            milliamps: if is_filling { -size } else { size },
            volts: milli("voltage_now").filter(|it| *it > 0.0).map(|millivolts| millivolts / 1e3),
            capacity: milli("charge_full").filter(|it| *it > 0.0),
        })
    }
}

impl AppPower {
    fn parse(dump: &str, uid: u32) -> Option<Self> {
        let name = match (uid / 100_000, uid % 100_000) {
            (user, app @ 10_000..) => format!("u{user}a{}:", app - 10_000),
            _ => format!("{uid}:"),
        };
        let estimates = Block::of(dump.split_once("Estimated power use").unwrap_or_default().1);
        Some(Self {
            app_mah: ["Uid", "UID"].iter().find_map(|word| leading(estimates.line(&format!("{word} {name}"))?)),
            device_mah: between(estimates.body, "Computed drain:", ",").and_then(leading),
            time_on_battery: between(dump, "Time on battery:", "(")?.into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn real_statistics_give_their_expected_values() {
        for (file, text) in crate::corpus("dumpsys-batterystats").iter().filter(|(file, _)| !file.contains("checkin")) {
            let power = AppPower::parse(&String::from_utf8_lossy(text), 10_008).unwrap();
            let expected = crate::expected("dumpsys-batterystats", file);
            assert_eq!(power.time_on_battery, expected["time_on_battery"], "{file}");
            assert_eq!(power.device_mah, expected["computed_drain_mah"].parse().ok(), "{file}");
            assert!(file != "emulator-9.txt" || power.app_mah == Some(0.00469));
        }
    }
}
