//! The modem and its SIMs, from properties.

use serde::Serialize;

use super::{Cellular, Family};
use crate::{
    Code, Error, Result, Unread,
    android::{Properties, hardware::Firmware},
    command,
};

const MOST_SLOTS: usize = 4;

/// The modem. What the device does not say is `None`.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Baseband {
    pub firmware: Option<Firmware>,
    pub ril: Option<Firmware>,
    pub chipset: Option<String>,
    pub family: Family,
    /// Android's number for the preferred network types, for each slot.
    pub default_mode: Option<String>,
    /// When the network last gave the time, in Unix milliseconds.
    pub network_time: Option<String>,
    /// `single`, `DSDS`, `DSDA` or `TSTS`.
    pub sim_mode: Option<String>,
    pub sims: Vec<Sim>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imei: Option<String>,
    pub errors: Unread,
}

/// One SIM slot.
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs)]
pub struct Sim {
    pub slot: usize,
    pub state: Option<String>,
    pub operator: Option<String>,
    pub technology: Option<String>,
    pub country: Option<String>,
}

impl Cellular<'_> {
    /// The modem and its SIMs.
    pub async fn baseband(&self, with_imei: bool) -> Result<Baseband> {
        let ((), properties) = tokio::try_join!(self.require(), self.device.properties())?;
        let slots = slot_count(&properties);
        let sim = |slot: usize| {
            let own = |key| properties.get(key)?.split(',').nth(slot).filter(|it| !it.is_empty()).map(Into::into);
            let (state, operator) = (own("gsm.sim.state"), own("gsm.operator.alpha"));
            Sim { slot, state, operator, technology: own("gsm.network.type"), country: own("gsm.operator.iso-country") }
        };
        let mode = properties.get("persist.radio.multisim.config").filter(|it| !["ss", "ssss", "none"].contains(it));
        let mut errors = Unread::default();
        Ok(Baseband {
            firmware: properties.get("gsm.version.baseband").map(Firmware::baseband),
            ril: properties.get("gsm.version.ril-impl").map(Firmware::ril),
            chipset: Family::chip(&properties),
            family: Family::of(&properties),
            default_mode: properties.first(&["ro.telephony.default_network"]),
            network_time: properties.first(&["gsm.nitz.time"]),
            sim_mode: mode.map(str::to_uppercase).or((slots == Some(1)).then(|| "single".into())),
            sims: (0..slots.unwrap_or_default()).map(sim).collect(),
            imei: errors.note("imei", crate::when(with_imei, self.imei()).await).flatten(),
            errors,
        })
    }

    /// The first slot's IMEI. Recent Android often denies it.
    pub async fn imei(&self) -> Result<String> {
        let ask = command!("service", "call", "iphonesubinfo", 1, "s16", "com.android.shell");
        imei_in(&self.device.query(ask).await?)
            .ok_or_else(|| Error::new(Code::PermissionDenied, "the device gave the shell no valid IMEI"))
    }
}

pub(crate) fn slot_count(properties: &Properties) -> Option<usize> {
    let configured = match properties.get("persist.radio.multisim.config") {
        Some("dsds" | "dsda") => Some(2),
        Some("tsts") => Some(3),
        _ => None,
    };
    Some(configured.max(properties.get("gsm.sim.state").map(|states| states.split(',').count()))?.min(MOST_SLOTS))
}

/// `service call` shows a parcel's UTF-16 text between quotes, with a dot for every other byte.
fn imei_in(parcel: &str) -> Option<String> {
    let text: String =
        parcel.split('\'').skip(1).step_by(2).flat_map(str::chars).filter(|c| !". ".contains(*c)).collect();
    let digits: Vec<u32> = text.chars().map(|c| c.to_digit(10)).collect::<Option<_>>()?;
    let luhn = |(place, digit): (usize, &u32)| if place % 2 == 1 { digit * 2 % 10 + digit / 5 } else { *digit };
    let sum: u32 = digits.iter().enumerate().map(luhn).sum();
    (digits.len() == 15 && sum > 0 && sum.is_multiple_of(10)).then_some(text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_fifteen_digits_with_a_right_check_digit_are_an_imei() {
        let imei = |text: &str| super::imei_in(&format!("Result: Parcel(0x0: 0000000f '........{text}...')"));
        assert_eq!(imei("4.9.0.1.5.4.2.0.3.2.3.7.5.1.8").unwrap(), "490154203237518");
        for wrong in ["490154203237519", "000000000000000", "49015420323751", "uid 490154203237518", ""] {
            assert_eq!(imei(wrong), None);
        }
    }
}
