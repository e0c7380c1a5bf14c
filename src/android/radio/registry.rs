//! The state of each SIM slot, from `dumpsys telephony.registry`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Cell, Cellular, Signal};
use crate::{
    Result,
    android::dumpsys::{between, lacks, leading, number_after},
};

/// One SIM slot. What the device does not say is `None`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Slot {
    pub slot: usize,
    /// `in service`, `out of service`, `emergency only` or `radio off`.
    pub service: Option<&'static str>,
    pub data_service: Option<&'static str>,
    /// `idle`, `ringing` or `off hook`.
    pub call: Option<&'static str>,
    /// Such as `connected` or `disconnected`.
    pub data: Option<&'static str>,
    pub operator: Option<String>,
    pub technology: Option<String>,
    pub signals: Vec<Signal>,
    pub serving_cell: Option<Cell>,
    /// Android's cached list, which may be old or empty.
    #[serde(skip)]
    pub cells: Vec<Cell>,
}

impl Cellular<'_> {
    /// Every SIM slot.
    pub async fn slots(&self) -> Result<Vec<Slot>> {
        let (required, dump) = tokio::join!(self.require(), self.device.dumpsys(&["telephony.registry"]));
        let slots = parse(&required.and(dump)?);
        if slots.is_empty() { Err(lacks("dumpsys telephony.registry", "SIM slot")) } else { Ok(slots) }
    }
}

fn parse(dump: &str) -> Vec<Slot> {
    let mut slots = vec![BTreeMap::new()];
    // The history that follows repeats the same fields with old values.
    let lines = dump.lines().map(str::trim).take_while(|line| !line.starts_with("local logs"));
    for (key, value) in lines.filter_map(|line| line.split_once('=')) {
        let fields = slots.last_mut().expect("never empty");
        if fields.contains_key("mServiceState") && ["Phone Id", "mServiceState"].contains(&key) {
            slots.push([(key, value)].into());
        } else {
            fields.entry(key).or_insert(value);
        }
    }
    slots.iter().enumerate().filter_map(|(index, fields)| Slot::of(index, fields)).collect()
}

impl Slot {
    fn of(slot: usize, fields: &BTreeMap<&str, &str>) -> Option<Self> {
        let (state, field) = (*fields.get("mServiceState")?, |key| fields.get(key).copied().unwrap_or_default());
        let word = |code: Option<usize>, words: &[&'static str]| words.get(code?).copied();
        // Before Android 8 the two states are the line's first words.
        let service = |key, place| {
            let code = number_after(state, key).or_else(|| state.split(' ').nth(place)?.parse().ok());
            word(code, &["in service", "out of service", "emergency only", "radio off"])
        };
        let named = |name: &&str| !["", "null", "Unknown"].contains(name);
        let technology = |key| between(state.split_once(key)?.1, "(", ")").filter(named);
        let cells = Cell::parse_list(field("mCellInfo"));
        let is_registered = |info: &&str| ["State=HOME", "State=ROAMING"].iter().any(|it| info.contains(it));
        let registered = state.split("NetworkRegistration").filter(is_registered).find_map(|it| Cell::parse(it, true));
        let listed = || Some(Cell { signal: None, ..cells.iter().find(|cell| cell.registered)?.clone() });
        let service_now = service("mVoiceRegState=", 0);
        let data_service = service("mDataRegState=", 1);
        let is_served = [service_now, data_service].contains(&Some("in service"));
        let cached = || listed().or_else(|| Cell::parse(field("mCellIdentity"), true)).filter(|_| is_served);
        let data = ["disconnected", "connecting", "connected", "suspended", "disconnecting", "handing over"];
        Some(Self {
            slot: leading(field("Phone Id")).unwrap_or(slot),
            service: service_now,
            data_service,
            call: word(leading(field("mCallState")), &["idle", "ringing", "off hook"]),
            data: word(leading(field("mDataConnectionState")), &data),
            operator: between(state, "OperatorAlphaLong=", ", m").filter(named).map(Into::into),
            technology: ["DataRadioTechnology=", "VoiceRadioTechnology="]
                .into_iter()
                .find_map(technology)
                .map(Into::into),
            signals: Signal::parse_all(field("mSignalStrength")),
            serving_cell: registered.or_else(cached),
            cells,
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn real_registries_give_their_expected_values() {
        for (file, text) in crate::corpus("dumpsys-telephony.registry") {
            let slots = super::parse(&String::from_utf8_lossy(&text));
            let (first, expected) = (&slots[0], crate::expected("dumpsys-telephony.registry", &file));
            let signal = |name| first.signals.iter().find(|it| it.technology == name).unwrap();
            for (field, value) in &expected {
                let found = match &**field {
                    "phone_count" => slots.len().to_string(),
                    "phone0_voice_reg_state" => u8::from(first.service != Some("in service")).to_string(),
                    "phone0_call_state" => u8::from(first.call != Some("idle")).to_string(),
                    "phone0_operator" => first.operator.clone().unwrap(),
                    "phone0_lte_rsrp" => signal("LTE").rsrp_dbm.unwrap().to_string(),
                    "phone0_lte_rsrq" => signal("LTE").rsrq_db.unwrap().to_string(),
                    "phone0_gsm_asu" => ((signal("GSM").rssi_dbm.unwrap() + 113) / 2).to_string(),
                    other => panic!("{other} is not checked"),
                };
                assert_eq!(&found, value, "{file}: {field}");
            }
            assert_eq!(first.serving_cell.as_ref().unwrap().technology, "LTE");
            assert!(slots[1..].iter().all(|idle| idle.signals.is_empty() && idle.serving_cell.is_none()));
        }
    }
}
