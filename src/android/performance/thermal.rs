//! Temperatures, cooling and clock rates, from sysfs or else the thermal service.

use serde::{Deserialize, Serialize};

use super::{Change, Performance, rounded};
use crate::{
    Code, Error, Result, Unread,
    android::{
        dumpsys::{between, lacks, number_after},
        indented::Block,
        sysfs::Node,
    },
    store::Record,
};

const THERMAL_FILES: &str = "*/type */temp */trip_point_*_type */trip_point_*_temp */cur_state */max_state";
const CORE_FILES: &str = "cpu[0-9]*/online cpu[0-9]*/cpufreq/scaling_*_freq cpu[0-9]*/cpufreq/scaling_governor";
const HOT: f64 = 45.0;
const CRITICAL: f64 = 55.0;
const NOTABLE_CHANGE: f64 = 3.0;

/// A device's heat at one moment. What could not be read is `None`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Thermal {
    pub zones: Option<Vec<Zone>>,
    pub cooling: Option<Vec<Cooler>>,
    pub cores: Option<Vec<Core>>,
    pub battery_celsius: Option<f64>,
    /// Positive while the battery empties.
    pub battery_ma: Option<f64>,
    pub battery_volts: Option<f64>,
    pub battery_mw: Option<f64>,
    pub errors: Unread,
}

impl Record for Thermal {
    const FOLDER: &'static str = "thermal-profiles";
}

/// One sensor.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Zone {
    pub name: String,
    pub celsius: Option<f64>,
    pub heat: Option<Heat>,
}

/// A temperature against the device's own limits, or else against 45 and 55 °C.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Heat {
    Normal,
    Hot,
    Critical,
}

/// Something that the device throttles to cool down. State 0 is idle.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Cooler {
    pub name: String,
    pub state: Option<i64>,
    pub max: Option<i64>,
}

/// One processor core.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Core {
    pub name: String,
    pub khz: Option<i64>,
    pub min_khz: Option<i64>,
    pub max_khz: Option<i64>,
    pub governor: Option<String>,
}

/// Two readings side by side.
#[derive(Debug, Clone, Serialize)]
pub struct ThermalComparison {
    /// `hotter`, `cooler` or `similar`, by the mean change. `None` if no sensor was read both times.
    pub summary: Option<&'static str>,
    /// Each zone and the battery. A change of over 3 °C is flagged.
    pub changes: Vec<Change>,
}

impl Performance<'_> {
    /// Reads every sensor. It fails only if there is no temperature at all.
    pub async fn thermal(&self) -> Result<Thermal> {
        let cores = self.device.sysfs("/sys/devices/system/cpu", CORE_FILES);
        let (sensors, cores, battery, flow) = tokio::join!(self.sensors(), cores, self.device.battery(), self.flow());
        let cores: Vec<_> = cores?.iter().map(Core::of).collect();
        if let (Err(sensors), Err(battery)) = (&sensors, &battery) {
            let why = format!("no temperature can be read: {}; {}", sensors.message(), battery.message());
            return Err(Error::new(Code::Unsupported, why));
        }
        let mut errors = Unread::default();
        let (zones, cooling) = errors.note("zones", sensors).unzip();
        let (battery, flow) = (errors.note("battery", battery), errors.note("batteryMa", flow));
        let volts = flow.and_then(|flow| flow.volts).or(battery.as_ref().and_then(|battery| battery.volts));
        Ok(Thermal {
            zones,
            cooling,
            cores: errors
                .note("cores", Some(cores).filter(|all| !all.is_empty()).ok_or_else(|| lacks("sysfs", "clock rates"))),
            battery_celsius: battery.and_then(|battery| battery.celsius),
            battery_ma: flow.map(|flow| flow.milliamps),
            battery_volts: volts,
            battery_mw: flow.zip(volts).map(|(flow, volts)| rounded(flow.milliamps * volts)),
            errors,
        })
    }

    async fn sensors(&self) -> Result<(Vec<Zone>, Vec<Cooler>)> {
        let nodes = self.device.sysfs("/sys/class/thermal", THERMAL_FILES).await?;
        let of_kind = |kind| nodes.iter().filter(move |(folder, _)| folder.starts_with(kind));
        let zones: Vec<_> = of_kind("thermal_zone").map(Zone::of).collect();
        if zones.iter().any(|zone| zone.celsius.is_some()) {
            return Ok((zones, of_kind("cooling_device").map(Cooler::of).collect()));
        }
        let (zones, cooling) = from_service(&self.device.dumpsys(&["thermalservice"]).await?);
        if zones.is_empty() {
            Err(lacks("dumpsys thermalservice", "temperatures, and sysfs none"))
        } else {
            Ok((zones, cooling))
        }
    }
}

impl Zone {
    fn of((folder, node): &(String, Node)) -> Self {
        // The kernel's unit is a thousandth of a degree, but some drivers give tenths or whole degrees.
        let unit = match node.number("temp").map(i64::unsigned_abs) {
            Some(1..150) => 1.0,
            Some(150..1000) => 10.0,
            _ => 1e3,
        };
        let degrees = |file: &str| node.number(file).map(|raw| raw as f64 / unit);
        let lowest_trip = |kinds: &[&str]| {
            let is_of_kind =
                |n: &usize| node.text(&format!("trip_point_{n}_type")).is_some_and(|kind| kinds.contains(&kind));
            let trips = (0..32).filter(is_of_kind).filter_map(|n| degrees(&format!("trip_point_{n}_temp")));
            trips.filter(|trip| *trip > 0.0).reduce(f64::min)
        };
        let (hot, critical) = match (lowest_trip(&["passive", "hot"]), lowest_trip(&["critical"])) {
            (None, None) => (HOT, CRITICAL),
            (hot, critical) => (hot.unwrap_or(f64::MAX), critical.unwrap_or(f64::MAX)),
        };
        let celsius = degrees("temp");
        let heat = |it| {
            if it > critical {
                Heat::Critical
            } else if it > hot {
                Heat::Hot
            } else {
                Heat::Normal
            }
        };
        Self { name: node.text("type").unwrap_or(folder).into(), celsius, heat: celsius.map(heat) }
    }
}

impl Cooler {
    fn of((folder, node): &(String, Node)) -> Self {
        Self {
            name: node.text("type").unwrap_or(folder).into(),
            state: node.number("cur_state"),
            max: node.number("max_state"),
        }
    }
}

impl Core {
    fn of((folder, node): &(String, Node)) -> Self {
        let [khz, min_khz, max_khz] =
            ["cur", "min", "max"].map(|it| node.number(&format!("cpufreq/scaling_{it}_freq")));
        Self {
            name: folder.clone(),
            khz,
            min_khz,
            max_khz,
            governor: node.text("cpufreq/scaling_governor").map(Into::into),
        }
    }
}

/// The cached temperatures are left out, since they may be hours old.
fn from_service(dump: &str) -> (Vec<Zone>, Vec<Cooler>) {
    let items = |heading| Block::of(dump).child(heading).into_iter().flat_map(Block::lines);
    let name = |line: &str| Some(between(line, "mName=", ",")?.trim_end_matches('}').to_owned());
    let zone = |line: &str| {
        // The device's own judgement, from 0 (no throttling) through 4 (critical) to 6.
        let heat = number_after::<u8>(line, "mStatus=").map(|status| match status {
            0 => Heat::Normal,
            1..4 => Heat::Hot,
            _ => Heat::Critical,
        });
        let celsius =
            between(line, "mValue=", ",").and_then(|value| value.parse().ok()).filter(|it: &f64| it.abs() < 1e3);
        Some(Zone { name: name(line)?, celsius: celsius.map(rounded), heat: celsius.and(heat) })
    };
    let cooler = |line: &str| Some(Cooler { name: name(line)?, state: number_after(line, "mValue="), max: None });
    (items("Current temperatures").filter_map(zone).collect(), items("Current cooling").filter_map(cooler).collect())
}

impl Thermal {
    /// How each temperature moved from this reading to a `later` one. Zones of one name are paired in order.
    pub fn compare(&self, later: &Self) -> ThermalComparison {
        let mut earlier: Vec<_> = self.zones.iter().flatten().collect();
        let mut changes = Vec::new();
        for zone in later.zones.iter().flatten() {
            let before = earlier.iter().position(|it| it.name == zone.name).map(|at| earlier.remove(at));
            changes.push(Change::new(&zone.name, before.and_then(|it| it.celsius), zone.celsius));
        }
        changes.extend(earlier.iter().map(|gone| Change::new(&gone.name, gone.celsius, None)));
        changes.push(Change::new("batteryCelsius", self.battery_celsius, later.battery_celsius));
        for change in &mut changes {
            (change.percent, change.flagged) = (None, change.delta.map(|delta| delta.abs() > NOTABLE_CHANGE));
        }
        let deltas: Vec<_> = changes.iter().filter_map(|change| change.delta).collect();
        let summary = (!deltas.is_empty()).then(|| match deltas.iter().sum::<f64>() / deltas.len() as f64 {
            mean if mean > NOTABLE_CHANGE / 2.0 => "hotter",
            mean if mean < -NOTABLE_CHANGE / 2.0 => "cooler",
            _ => "similar",
        });
        changes.push(Change::new("batteryMa", self.battery_ma, later.battery_ma));
        ThermalComparison { summary, changes }
    }
}
