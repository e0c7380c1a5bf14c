//! Firmware, wireless chips, sensors and device profiles.

mod bluetooth;
mod fingerprint;
mod gnss;
mod iio;
mod nfc;
mod probe;
mod profile;
mod sensors;
mod strings;
mod wifi;

use std::{collections::BTreeMap, sync::LazyLock};

use regex_lite::Regex;

pub use self::{
    bluetooth::Bluetooth,
    fingerprint::{Change, Difference, Fingerprint},
    gnss::{Gnss, GnssSignal},
    iio::{Channel, IioDevice, Rail},
    nfc::Nfc,
    probe::{Boot, FirmwareReport},
    profile::{DetectedProfile, Profile, Source},
    sensors::{Reading, Sensor, SensorKind},
    strings::Firmware,
    wifi::WifiChip,
};
use super::Properties;
use crate::Device;

/// The hardware of one device. See [`Device::hardware`].
#[derive(Debug, Clone, Copy)]
pub struct Hardware<'a> {
    device: &'a Device,
}

impl Device {
    /// Reads firmware versions, wireless chips and sensors.
    pub fn hardware(&self) -> Hardware<'_> {
        Hardware { device: self }
    }
}

/// The properties whose key has one of `subjects` and one of `facts` among its words. Makers name them freely.
fn properties_about(properties: &Properties, subjects: &[&str], facts: &[&str]) -> BTreeMap<String, String> {
    let has = |key: &str, words: &[&str]| key.split(['.', '_', '-']).any(|word| words.contains(&word));
    let wanted = properties.iter().filter(|(key, value)| !value.is_empty() && has(key, subjects) && has(key, facts));
    wanted.map(|(key, value)| (key.into(), value.into())).collect()
}

fn mask_addresses(text: &str) -> String {
    static ADDRESS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)([0-9a-fx*]{2}:){5}[0-9a-f]{2}").expect("a valid pattern"));
    ADDRESS.replace_all(text, "***").into()
}

/// The first `most` lines that say something.
fn excerpt<'a>(lines: impl Iterator<Item = &'a str>, most: usize) -> String {
    lines.map(str::trim_end).filter(|line| !line.is_empty()).take(most).collect::<Vec<_>>().join("\n")
}

/// A value in a dump, unless it is Java's way of having none.
fn stated(value: Option<&str>) -> Option<String> {
    value.filter(|value| !["", "null"].contains(value)).map(Into::into)
}
