//! The carrier's configuration, id and access point.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Cellular;
use crate::{
    Error, Result, Unread,
    android::dumpsys::{lacks, number_after},
    command,
};

type Values = BTreeMap<String, String>;

/// The password is last, so that no part of it can pass for another column.
const APN_COLUMNS: [&str; 8] = ["name", "apn", "type", "protocol", "mcc", "mnc", "user", "password"];

/// What the carrier has set. A part that is `None` is among the `errors`.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct CarrierConfig {
    /// Android's id for the carrier of each SIM that it has seen.
    pub carrier_ids: Option<Vec<Values>>,
    /// The preferred access point, with its password masked. Empty if there is none.
    pub apn: Option<Values>,
    pub slots: Option<Vec<CarrierSlot>>,
    pub errors: Unread,
}

/// The configuration of one SIM slot.
#[derive(Debug, Clone, Default, Serialize)]
#[allow(missing_docs)]
pub struct CarrierSlot {
    pub slot: usize,
    /// What the carrier or a test has put in place of the defaults.
    pub overrides: Values,
    /// Android's own values.
    #[serde(skip_serializing_if = "Values::is_empty")]
    pub defaults: Values,
}

impl Cellular<'_> {
    /// Reads the three parts at once. They fail independently.
    pub async fn carrier(&self) -> Result<CarrierConfig> {
        let (required, dump, ids, apn) = tokio::join!(
            self.require(),
            self.device.dumpsys(&["carrier_config"]),
            self.rows("content://telephony/siminfo", &["sim_id", "carrier_id"]),
            self.rows("content://telephony/carriers/preferapn", &APN_COLUMNS),
        );
        required?;
        let slots = dump.and_then(|dump| {
            Some(parse(&dump)).filter(|slots| !slots.is_empty()).ok_or_else(|| lacks("dumpsys carrier_config", "slot"))
        });
        let apn = apn.map(|rows| {
            let mut apn = rows.into_iter().next().unwrap_or_default();
            apn.entry("password".into()).and_modify(|password| *password = "***".into());
            apn
        });
        let mut errors = Unread::default();
        let (carrier_ids, apn) = (errors.note("carrierIds", ids), errors.note("apn", apn));
        Ok(CarrierConfig { carrier_ids, apn, slots: errors.note("slots", slots), errors })
    }

    /// `content` exits 0 when the provider refuses.
    async fn rows(&self, uri: &str, columns: &[&str]) -> Result<Vec<Values>> {
        let output =
            self.device.run(command!("content", "query", "--uri", uri, "--projection", columns.join(":"))).await?;
        let text = output.text();
        if !text.starts_with("Row: ") && !text.starts_with("No result") {
            let said = format!("{}{text}", output.error_text());
            let reason = said.lines().find(|line| line.contains("Exception"));
            return Err(reason.map_or_else(|| output.failure("content"), |line| Error::from_device(line.into())));
        }
        let row = |line: &str| {
            let mut rest = line.strip_prefix("Row: ")?.split_once(&format!(" {}=", columns[0]))?.1;
            let mut values = Values::new();
            for (index, column) in columns.iter().enumerate() {
                let value;
                (value, rest) = match columns.get(index + 1) {
                    Some(next) => rest.split_once(&format!(", {next}="))?,
                    None => (rest, ""),
                };
                if !["", "NULL"].contains(&value) {
                    values.insert(column.to_string(), value.into());
                }
            }
            Some(values)
        };
        Ok(text.lines().filter_map(row).collect())
    }
}

/// Android prints a slot's sources from the weakest to the strongest.
fn parse(dump: &str) -> Vec<CarrierSlot> {
    let (mut slots, mut source) = (Vec::<CarrierSlot>::new(), "");
    for line in dump.lines().map(str::trim) {
        if let Some(slot) = number_after(line, "Phone Id =").filter(|_| line.starts_with("Phone Id")) {
            slots.push(CarrierSlot { slot, ..CarrierSlot::default() });
            continue;
        }
        match (line.split_once(" =").filter(|(key, _)| !key.contains(' ')), slots.last_mut()) {
            (Some((key, value)), Some(slot)) if source.starts_with("Default Values") => {
                slot.defaults.insert(key.into(), value.trim().into());
            }
            (Some((key, value)), Some(slot))
                if source.starts_with("mConfigFrom") || source.contains("OverrideConfigs") =>
            {
                slot.overrides.insert(key.into(), value.trim().into());
            }
            (None, _) if line.contains(':') => source = line,
            _ => {}
        }
    }
    slots
}

#[cfg(test)]
mod tests {
    #[test]
    fn real_configurations_give_their_expected_values() {
        for (file, text) in crate::corpus("dumpsys-carrier_config") {
            let slots = super::parse(&String::from_utf8_lossy(&text));
            for (field, value) in crate::expected("dumpsys-carrier_config", &file) {
                match field.strip_prefix("default.") {
                    Some(key) => assert_eq!(slots[0].defaults[key], value),
                    None => assert_eq!(slots.len().to_string(), value),
                }
            }
            assert!(file != "emulator-9.txt" || slots[0].overrides["maxMessageSize"] == "1048576");
        }
    }
}
