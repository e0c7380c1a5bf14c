//! The battery, from `dumpsys battery`.

use crate::{Code, Device, Error, Result, command};

impl Device {
    /// The charge in percent. A device with no battery is `UNSUPPORTED`.
    pub async fn battery_level(&self) -> Result<u32> {
        level(&self.query(command!("dumpsys", "battery")).await?)
            .ok_or_else(|| Error::new(Code::Unsupported, "the device reports no battery"))
    }
}

fn level(dump: &str) -> Option<u32> {
    let value = |key: &str| dump.lines().find_map(|line| Some(line.trim().strip_prefix(key)?.trim()));
    let number = |key| value(key)?.parse::<u16>().ok().map(u32::from);
    (number("level:")? * 100).checked_div(number("scale:")?).filter(|_| value("present:") != Some("false"))
}
