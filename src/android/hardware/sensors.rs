//! Sensors and their last events, from `dumpsys sensorservice`.

use serde::{Deserialize, Serialize};

use super::{Hardware, stated};
use crate::{
    Code, Error, Result,
    android::{
        dumpsys::{between, lacks, number_after},
        indented::Block,
    },
};

/// A group of sensor types.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(inline, description = ""))]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum SensorKind {
    #[default]
    All,
    Accelerometer,
    Gyroscope,
    Magnetometer,
    Light,
    Barometer,
    Proximity,
    Gravity,
    LinearAccel,
    Rotation,
    Orientation,
    Motion,
    Step,
    Temperature,
}

/// The kind, axes and unit of one of Android's sensor types. A maker's own type has none.
fn meaning(number: u32) -> (SensorKind, &'static str, Option<&'static str>) {
    use SensorKind::*;
    match number {
        1 | 35 => (Accelerometer, "x y z", Some("m/s²")),
        2 | 14 => (Magnetometer, "x y z", Some("µT")),
        3 => (Orientation, "azimuth pitch roll", Some("°")),
        4 | 16 => (Gyroscope, "x y z", Some("rad/s")),
        5 => (Light, "value", Some("lx")),
        6 => (Barometer, "value", Some("hPa")),
        7 | 13 => (Temperature, "value", Some("°C")),
        8 => (Proximity, "value", Some("cm")),
        9 => (Gravity, "x y z", Some("m/s²")),
        10 => (LinearAccel, "x y z", Some("m/s²")),
        11 | 15 | 20 => (Rotation, "x y z w", None),
        12 => (All, "value", Some("%")),
        17 | 22 | 25 | 26 | 29 | 30 => (Motion, "value", None),
        18 => (Step, "value", None),
        19 => (Step, "value", Some("steps")),
        27 => (Orientation, "value", None),
        _ => (All, "", None),
    }
}

/// One sensor.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Sensor {
    pub name: String,
    pub vendor: String,
    /// Such as `accelerometer`, or a maker's own name.
    pub r#type: String,
    /// `continuous`, `on-change`, `one-shot` or `special-trigger`.
    pub mode: Option<String>,
    pub min_hz: Option<f64>,
    pub max_hz: Option<f64>,
    pub wake_up: Option<bool>,
    /// `None` unless something has used it.
    pub last: Option<Reading>,
    #[serde(skip)]
    number: u32,
}

/// A sensor's last recorded event.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Reading {
    /// Empty if Android masks them.
    pub values: Vec<f64>,
    /// What the first values are, with spaces between.
    pub axes: &'static str,
    /// Their unit.
    pub unit: Option<&'static str>,
    /// The time of day on the device.
    pub time: Option<String>,
}

impl Hardware<'_> {
    /// The sensors of one kind. None is switched on. If there is none, that is `UNSUPPORTED`.
    pub async fn sensors(&self, kind: SensorKind) -> Result<Vec<Sensor>> {
        let dump = self.device.dumpsys(&["sensorservice"]).await?;
        let mut sensors = parse(&dump);
        if sensors.is_empty() && !dump.contains("No Sensors") {
            return Err(lacks("dumpsys sensorservice", "list of sensors in a known form"));
        }
        sensors.retain(|sensor| kind == SensorKind::All || meaning(sensor.number).0 == kind);
        if sensors.is_empty() {
            Err(Error::new(Code::Unsupported, "the device has no such sensor"))
        } else {
            Ok(sensors)
        }
    }
}

fn parse(dump: &str) -> Vec<Sensor> {
    let blocks: Vec<_> = Block::of(dump).children().collect();
    let mut sensors: Vec<_> = blocks.iter().filter_map(|block| Sensor::parse(*block)).collect();
    for block in &blocks {
        let Some((name, _)) = block.head.rsplit_once(": last ") else { continue };
        // Events are filed by name, which a wake-up sensor may share with its twin.
        let sensor = sensors.iter_mut().find(|sensor| sensor.name == name.trim() && sensor.last.is_none());
        let event = block.lines().filter(|line| line.contains("(ts=")).last();
        if let Some((sensor, (stamp, values))) = sensor.zip(event.and_then(|line| line.split_once(')'))) {
            let (_, axes, unit) = meaning(sensor.number);
            let values = values.split(',').map_while(|value| value.trim().parse().ok()).collect();
            sensor.last = Some(Reading { values, axes, unit, time: stated(between(stamp, "wall=", ")")) });
        }
    }
    sensors
}

impl Sensor {
    fn parse(block: Block) -> Option<Self> {
        let mut columns = block.head.split_once(") ")?.1.split('|').map(str::trim);
        let (name, vendor) = (columns.next()?.into(), columns.next()?.into());
        let (r#type, number) = columns.find_map(|column| column.strip_prefix("type: "))?.rsplit_once('(')?;
        let flags = || block.body.split('|').map(str::trim);
        Some(Self {
            name,
            vendor,
            r#type: r#type.trim_start_matches("android.sensor.").into(),
            mode: stated(flags().next()),
            min_hz: number_after(block.body, "minRate="),
            max_hz: number_after(block.body, "maxRate="),
            wake_up: flags().find(|flag| flag.ends_with("wakeUp")).map(|flag| flag == "wakeUp"),
            last: None,
            number: number.trim_end_matches(')').parse().ok()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn real_sensors_give_their_expected_values() {
        for (file, text) in crate::corpus("dumpsys-sensorservice") {
            let (sensors, expected) =
                (parse(&String::from_utf8_lossy(&text)), crate::expected("dumpsys-sensorservice", &file));
            let real = sensors.iter().filter(|sensor| sensor.vendor != "AOSP").count();
            assert_eq!(real.to_string(), expected["hardware_sensor_count"]);
            // The label names the first sensor whose handle is printed in hexadecimal. Handle 0 comes before it.
            assert_eq!(sensors[1].name, expected["first_sensor_name"]);
            assert_eq!(sensors[0].last.as_ref().unwrap().values, [0.0, 9.78, 0.81]);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_last_event_is_the_reading(name in "[A-Z][a-z(): ]{0,9}[a-z]", value in -999..999i32) {
            let dump = format!("0x01) {name} | V | ver: 1 | type: android.sensor.light(5) |\r\n\ton-change | wakeUp |\r\n\
                {name}: last 2 events\r\n\t 1 (ts=1.0, wall=01:00:00.000) 7.00, \r\n\t 2 (ts=2.0, wall=02:00:00.000) {value}.00, \r\n");
            let reading = Reading { values: vec![value.into()], axes: "value", unit: Some("lx"), time: Some("02:00:00.000".into()) };
            prop_assert_eq!(parse(&dump).remove(0).last, Some(reading));
        }
    }
}
