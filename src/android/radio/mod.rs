//! Cellular state, the RIL's log and the modem.

mod at;
mod baseband;
mod carrier;
mod cell;
mod chipset;
mod cross_check;
mod log;
mod modem;
mod registry;

use std::sync::LazyLock;

use regex_lite::Regex;

pub(crate) use self::baseband::slot_count;
pub use self::{
    at::{AtCommand, AtReply},
    baseband::{Baseband, Sim},
    carrier::{CarrierConfig, CarrierSlot},
    cell::{Cell, Signal},
    chipset::Family,
    cross_check::{Agreement, CrossCheck, Finding},
    log::{Category, ModemLogs, Section},
    modem::{Detection, Modem, Port, Preflight},
    registry::Slot,
};
use crate::{Device, Result};

/// The cellular side of one device. See [`Device::cellular`].
#[derive(Debug, Clone, Copy)]
pub struct Cellular<'a> {
    device: &'a Device,
}

impl Device {
    /// Reads cellular state and reaches the modem.
    pub fn cellular(&self) -> Cellular<'_> {
        Cellular { device: self }
    }
}

impl Cellular<'_> {
    /// `UNSUPPORTED` unless the device has telephony. Its services also run, with empty state, on one that has none.
    pub async fn require(&self) -> Result<()> {
        self.device.require_feature("android.hardware.telephony", "telephony").await
    }
}

/// Hides numbers as long as an IMEI, an IMSI or an ICCID.
pub fn mask_numbers(text: &str) -> String {
    static LONG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b\d{14,20}[Ff]?\b").expect("a valid pattern"));
    LONG.replace_all(text, "***").into()
}
