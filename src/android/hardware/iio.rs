//! The kernel's industrial I/O devices, among them the power monitors of Tensor and Exynos chips.

use serde::Serialize;

use super::Hardware;
use crate::{
    Code, Command, Error, Result,
    android::{
        dumpsys::between,
        sysfs::{self, Node},
    },
    command,
};

const FOLDER: &str = "/sys/bus/iio/devices";
const NAMES: &str = "grep -sH . iio:device*/name";
const READINGS: &str = "for d in iio:device*; do grep -sH . $d/name $d/in_*_raw $d/in_*_input $d/in_*scale $d/in_*offset \
    $d/enabled_rails $d/lpf_power $d/sampling_rate $d/sampling_frequency; done";
/// Each kind, and parts of its drivers' names.
const KINDS: [(&str, &[&str]); 8] = [
    ("power-monitor", &["odpm", "s2mpg", "ina2", "pac19"]),
    ("imu", &["imu", "bmi", "lsm6", "icm", "mpu"]),
    ("accelerometer", &["accel", "bma", "lis2", "lis3"]),
    ("gyroscope", &["gyro", "bmg"]),
    ("magnetometer", &["magn", "ak09", "ak89", "mmc"]),
    ("barometer", &["baro", "press", "bmp"]),
    ("light-or-proximity", &["light", "als", "prox", "tmd", "sx9"]),
    ("adc", &["adc"]),
];
/// The units of the kernel's `sysfs-bus-iio` ABI, by how a channel's name begins.
const UNITS: [(&str, &str); 11] = [
    ("voltage", "mV"),
    ("current", "mA"),
    ("power", "mW"),
    ("energy", "J"),
    ("temp", "m°C"),
    ("accel", "m/s²"),
    ("anglvel", "rad/s"),
    ("magn", "G"),
    ("pressure", "kPa"),
    ("illuminance", "lx"),
    ("humidityrelative", "m%"),
];

/// One IIO device. A power monitor has rails, and any other has channels.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct IioDevice {
    pub id: String,
    pub name: Option<String>,
    pub kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampling_hz: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_mw: Option<f64>,
    /// The hungriest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rails: Vec<Rail>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub channels: Vec<Channel>,
}

/// One measured quantity.
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs)]
pub struct Channel {
    pub name: String,
    pub value: f64,
    /// `None` if the driver gives no scale, so that the value is a raw count.
    pub unit: Option<&'static str>,
}

/// One power rail.
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs)]
pub struct Rail {
    pub name: String,
    pub subsystem: Option<String>,
    pub mw: f64,
    /// Of its monitor's total.
    pub percent: Option<f64>,
}

impl Hardware<'_> {
    /// Every IIO device, and unless `list_only` its readings. It needs root.
    pub async fn iio(&self, list_only: bool) -> Result<Vec<IioDevice>> {
        let read = command!("cd", FOLDER).and(Command::script(if list_only { NAMES } else { READINGS }));
        let output = self.device.as_root().await?.run(read).await?;
        match parse(&output.text()) {
            none if none.is_empty() && output.error_text().contains("denied") => Err(output.failure("cd")),
            none if none.is_empty() => Err(Error::new(Code::Unsupported, format!("{FOLDER} holds no device"))),
            devices => Ok(devices),
        }
    }
}

fn parse(listing: &str) -> Vec<IioDevice> {
    sysfs::nodes(listing).iter().map(|(id, node)| IioDevice::of(id, node)).collect()
}

impl IioDevice {
    fn of(id: &str, node: &Node) -> Self {
        let lines = |file: &str| node.lines(file);
        let number = |file: &str| lines(file).next()?.parse::<f64>().ok();
        let name = lines("name").next();
        let driver = name.unwrap_or_default().to_lowercase();
        let rail = |line: &str| {
            let (channel, microwatts) = line.split_once(", ")?;
            let subsystem = lines("enabled_rails").find_map(|it| it.strip_prefix(channel)?.strip_prefix(':'));
            let (name, mw) = (between(channel, "[", "]")?.into(), microwatts.parse::<f64>().ok()? / 1e3);
            (subsystem.is_some() || node.text("enabled_rails").is_none()).then(|| Rail {
                name,
                subsystem: subsystem.map(Into::into),
                mw,
                percent: None,
            })
        };
        let mut rails: Vec<_> = lines("lpf_power").filter_map(rail).collect();
        rails.sort_by(|a, b| b.mw.total_cmp(&a.mw));
        let total: f64 = rails.iter().map(|rail| rail.mw).sum();
        rails.iter_mut().for_each(|rail| rail.percent = (total > 0.0).then(|| (rail.mw * 1e3 / total).round() / 10.0));
        let channel = |file: &str| {
            let (name, form) = file.strip_prefix("in_")?.rsplit_once('_')?;
            let quantity = name.split(|c: char| !c.is_ascii_alphabetic()).next()?;
            // A driver gives these for each channel, or once for all of a quantity.
            let shared =
                |what| number(&format!("in_{name}_{what}")).or_else(|| number(&format!("in_{quantity}_{what}")));
            let (value, is_scaled) = match form {
                "input" => (number(file)?, true),
                "raw" if number(&format!("in_{name}_input")).is_none() => {
                    let scale = shared("scale");
                    ((number(file)? + shared("offset").unwrap_or(0.0)) * scale.unwrap_or(1.0), scale.is_some())
                }
                _ => return None,
            };
            let unit = UNITS.iter().find(|(start, _)| is_scaled && *start == quantity).map(|(_, unit)| *unit);
            Some(Channel { name: name.into(), value, unit })
        };
        Self {
            id: id.into(),
            name: name.map(Into::into),
            kind: KINDS.iter().find(|(_, parts)| parts.iter().any(|it| driver.contains(it))).map_or("other", |it| it.0),
            sampling_hz: number("sampling_rate").or_else(|| number("sampling_frequency")),
            total_mw: (!rails.is_empty()).then_some(total),
            channels: node.files().filter(|_| rails.is_empty()).filter_map(channel).collect(),
            rails,
        }
    }
}
