//! The battery, from `dumpsys battery`.

use serde::{Deserialize, Serialize};

use super::{
    dumpsys::{lacks, leading},
    indented::Block,
};
use crate::{Code, Device, Error, Result};

/// The battery as Android sees it. What the device does not say is `None`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Battery {
    /// The charge in percent.
    pub level: u32,
    /// `charging`, `discharging`, `not charging` or `full`.
    pub status: Option<String>,
    /// Such as `good` or `overheated`.
    pub health: Option<String>,
    /// `AC`, `USB`, `Wireless`, `Dock`, or `battery` when nothing is plugged in.
    pub power_source: Option<String>,
    /// Its temperature.
    pub celsius: Option<f64>,
    /// Its voltage.
    pub volts: Option<f64>,
    /// Such as `Li-ion`.
    pub technology: Option<String>,
    /// Whether `dumpsys battery set` or `unplug` has frozen these values.
    pub simulated: bool,
}

impl Device {
    /// The battery. A device that has none is `UNSUPPORTED`.
    pub async fn battery(&self) -> Result<Battery> {
        Battery::parse(&self.dumpsys(&["battery"]).await?)
    }

    /// The charge in percent.
    pub async fn battery_level(&self) -> Result<u32> {
        Ok(self.battery().await?.level)
    }
}

impl Battery {
    /// Whether a charger or a cable feeds the device.
    pub fn is_plugged_in(&self) -> Option<bool> {
        self.power_source.as_ref().map(|source| source != "battery")
    }

    fn parse(text: &str) -> Result<Self> {
        let dump = Block::of(text);
        if dump.line("present:") == Some("false") {
            return Err(Error::new(Code::Unsupported, "the device reports no battery"));
        }
        let number = |key| leading::<i32>(dump.line(key)?);
        // Android's codes for both begin at 2, after "unknown".
        let word =
            |key, words: &[&str]| Some(words.get(usize::try_from(number(key)?).ok()?.checked_sub(2)?)?.to_string());
        let level = || (u32::from(u16::try_from(number("level:")?).ok()?) * 100).checked_div(number("scale:")? as u32);
        let powered = |source: &&str| dump.line(&format!("{source} powered:")) == Some("true");
        let source = ["AC", "USB", "Wireless", "Dock"].into_iter().find(powered);
        Ok(Self {
            level: level().ok_or_else(|| lacks("dumpsys battery", "level"))?,
            status: word("status:", &["charging", "discharging", "not charging", "full"]),
            health: word("health:", &["good", "overheated", "dead", "over voltage", "failed", "cold"]),
            power_source: source.or(dump.line("AC powered:").and(Some("battery"))).map(Into::into),
            celsius: number("temperature:").map(|tenths| f64::from(tenths) / 10.0),
            volts: number("voltage:").filter(|it| *it > 0).map(|millivolts| f64::from(millivolts) / 1e3),
            technology: dump.line("technology:").filter(|it| !it.is_empty()).map(Into::into),
            simulated: text.contains("UPDATES STOPPED"),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn real_batteries_give_their_expected_values() {
        for (file, text) in crate::corpus("dumpsys-battery") {
            let battery = Battery::parse(&String::from_utf8_lossy(&text)).unwrap();
            let expected = crate::expected("dumpsys-battery", &file);
            let number = |field: &str| expected[field].parse::<f64>().unwrap();
            assert_eq!(f64::from(battery.level), number("level"), "{file}");
            assert_eq!(battery.celsius, Some(number("temperature") / 10.0), "{file}");
            assert_eq!(battery.volts, Some(number("voltage") / 1e3), "{file}");
            assert_eq!(battery.power_source.unwrap() == "USB", expected["usb_powered"] == "true", "{file}");
            assert_eq!(battery.status.unwrap(), if expected["status"] == "4" { "not charging" } else { "full" });
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_level_is_scaled_and_frost_is_kept(level in 0..=255u32, tenths in -400..900i32, status: i32) {
            let text = format!("  level: {level}\r\n  scale: 255\r\n  temperature: {tenths}\r\n  status: {status}\r\n");
            let battery = Battery::parse(&text).unwrap();
            prop_assert_eq!((battery.level, battery.celsius), (level * 100 / 255, Some(f64::from(tenths) / 10.0)));
            prop_assert_eq!((battery.volts, battery.power_source), (None, None));
        }
    }
}
