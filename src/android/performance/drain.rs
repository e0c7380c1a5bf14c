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

const FILES: &str = "*/type */status */current_now */voltage_now */charge_full */charge_counter";
/// Makers report in micro or in milli units, and no phone's figure in milli units is this large.
/// A voltage or a capacity in micro units is always larger, but a current need not be.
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

/// One reading, whose current is still in the driver's unit.
#[derive(Debug, Clone, Copy)]
struct Sample {
    /// Positive while the battery empties.
    current: i64,
    /// Whether the driver ignores the kernel's micro units for the voltage.
    is_in_millivolts: bool,
    volts: Option<f64>,
    capacity: Option<f64>,
    /// What it holds now, in mAh.
    charge: Option<f64>,
}

/// The battery's use over some seconds. Current and power are positive while it empties.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Drain {
    /// `None` if the gauge's unit cannot be told.
    pub mean_ma: Option<f64>,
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
    /// Reads the battery's gauge once. That may not be enough to tell the unit of a small current.
    pub async fn flow(&self) -> Result<Flow> {
        Ok(flows(&[self.sample().await?], Duration::ZERO)?[0])
    }

    async fn sample(&self) -> Result<Sample> {
        let supplies = self.device.sysfs("/sys/class/power_supply", FILES).await?;
        let named = supplies.iter().filter(|(name, _)| name == "battery");
        let typed = supplies.iter().filter(|(_, node)| node.text("type") == Some("Battery"));
        named.chain(typed).find_map(|(_, node)| Sample::of(node)).ok_or_else(|| {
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
        let (before, began, mut samples) = (self.device.battery().await, Instant::now(), vec![self.sample().await?]);
        while began.elapsed() < duration {
            tokio::time::sleep(Duration::from_secs(1).min(duration.saturating_sub(began.elapsed()))).await;
            samples.push(self.sample().await?);
        }
        let mut errors = Unread::default();
        let flows = errors.note("meanMa", flows(&samples, began.elapsed()));
        let batteries = errors.note("battery", before).zip(errors.note("battery", self.device.battery().await));
        let app = match app {
            Some((package, uid)) => errors.note("app", self.app_power(package, uid).await),
            None => None,
        };
        let mean = |figure: fn(&Flow) -> Option<f64>| {
            Some(flows.as_ref()?.iter().map(figure).sum::<Option<f64>>()? / samples.len() as f64)
        };
        let mean_ma = mean(|flow| Some(flow.milliamps));
        let capacity =
            errors.note("percentPerHour", samples[0].capacity.ok_or_else(|| lacks("charge_full", "capacity")));
        Ok(Drain {
            mean_ma: mean_ma.map(rounded),
            mean_mw: mean(|flow| Some(flow.milliamps * flow.volts?)).map(rounded),
            percent_per_hour: capacity.zip(mean_ma).map(|(capacity, mean_ma)| rounded(mean_ma * 100.0 / capacity)),
            samples: samples.len(),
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

impl Sample {
    fn of(node: &Node) -> Option<Self> {
        let milli = |file| {
            let raw = node.number(file).filter(|raw| *raw > 0)?;
            Some(if raw >= SURELY_MICRO { raw as f64 / 1e3 } else { raw as f64 })
        };
        // The sign differs by maker, so the direction is taken from the status.
        let is_filling = matches!(node.text("status")?, "Charging" | "Full");
        let size = node.number("current_now")?.checked_abs()?;
        Some(Self {
            current: if is_filling { -size } else { size },
            is_in_millivolts: node.number("voltage_now").is_some_and(|raw| (1..SURELY_MICRO).contains(&raw)),
            volts: milli("voltage_now").map(|millivolts| millivolts / 1e3),
            capacity: milli("charge_full"),
            charge: milli("charge_counter"),
        })
    }
}

/// The samples of one run in milliamps. The kernel documents microamps, but some drivers give milliamps.
fn flows(samples: &[Sample], span: Duration) -> Result<Vec<Flow>> {
    let largest = samples.iter().map(|sample| sample.current.abs()).max().unwrap_or_default();
    let per_milliamp = match largest {
        0 | SURELY_MICRO.. => Some(1e3),
        _ => unit_by_counter(samples, span).or(samples[0].is_in_millivolts.then_some(1.0)),
    };
    let per_milliamp = per_milliamp.ok_or_else(|| {
        let why = format!("the gauge reads up to {largest}, and nothing tells whether that is microamps or milliamps");
        Error::new(Code::Unsupported, why + "; a longer adb_battery_drain may")
    })?;
    let flow =
        |it: &Sample| Flow { milliamps: it.current as f64 / per_milliamp, volts: it.volts, capacity: it.capacity };
    Ok(samples.iter().map(flow).collect())
}

/// The unit in which the current explains how the charge moved. A counter moves in steps, and one step tells nothing.
fn unit_by_counter(samples: &[Sample], span: Duration) -> Option<f64> {
    let charges: Vec<_> = samples.iter().map(|sample| sample.charge).collect::<Option<_>>()?;
    let steps = charges.windows(2).filter(|pair| pair[0] != pair[1]).count();
    let counted = (charges.first()? - charges.last()?).abs() * 3600.0 / span.as_secs_f64();
    let mean = samples.iter().map(|sample| sample.current.abs() as f64).sum::<f64>() / samples.len() as f64;
    [1e3, 1.0].into_iter().find(|unit| steps >= 2 && (0.2..5.0).contains(&(mean / unit / counted)))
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
    fn the_unit_of_a_current_is_told_by_evidence_or_not_at_all() {
        let first = |currents: [i64; 3], charges: [f64; 3], is_in_millivolts| {
            let sample = |at: usize| Sample {
                current: currents[at],
                is_in_millivolts,
                volts: None,
                capacity: None,
                charge: Some(charges[at]),
            };
            flows(&[0, 1, 2].map(sample), Duration::from_secs(10)).ok().map(|flows| flows[0].milliamps)
        };
        assert_eq!(first([900, 250_000, 900], [3000.0; 3], false), Some(0.9));
        assert_eq!(first([900; 3], [3000.0, 2999.999, 2999.997], false), Some(0.9));
        assert_eq!(first([900; 3], [3000.0, 2999.0, 2997.0], false), Some(900.0));
        assert_eq!(first([900; 3], [3000.0; 3], true), Some(900.0));
        assert_eq!(first([900; 3], [3000.0, 3000.0, 2999.0], false), None);
        assert_eq!(first([0; 3], [3000.0; 3], false), Some(0.0));
    }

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
