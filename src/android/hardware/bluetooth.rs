//! The Bluetooth controller, from properties and `dumpsys bluetooth_manager`.

use serde::Serialize;

use super::{Hardware, excerpt, mask_addresses, stated};
use crate::{
    Result,
    android::{Properties, dumpsys::lacks, indented::Block},
};

const PROFILES: [(&str, &str); 6] = [
    ("A2DP", "A2dp"),
    ("HFP", "Headset"),
    ("HID", "Hid"),
    ("PAN", "Pan"),
    ("MAP", "BluetoothMap"),
    ("LE Audio", "LeAudio"),
];
/// The core versions from LMP 6 on.
const CORE_VERSIONS: [&str; 9] = ["4.0", "4.1", "4.2", "5.0", "5.1", "5.2", "5.3", "5.4", "6.0"];

/// The Bluetooth controller. What the dump does not say is `None`, and most say nothing of the controller itself.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Bluetooth {
    pub state: String,
    pub chip: Option<String>,
    pub firmware: Option<String>,
    pub core_version: Option<&'static str>,
    pub le_2m_phy: Option<bool>,
    pub le_coded_phy: Option<bool>,
    pub extended_advertising: Option<bool>,
    /// Those that are running.
    pub profiles: Vec<&'static str>,
    pub bonded: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    pub excerpt: String,
}

impl Hardware<'_> {
    /// The Bluetooth controller, with at most `most_lines` of the dump.
    pub async fn bluetooth(&self, with_identifiers: bool, most_lines: usize) -> Result<Bluetooth> {
        let required = self.device.require_feature("android.hardware.bluetooth", "Bluetooth");
        let (required, dump, properties) =
            tokio::join!(required, self.device.dumpsys(&["bluetooth_manager"]), self.device.properties());
        Bluetooth::parse(&required.and(dump)?, &properties?, with_identifiers, most_lines)
            .ok_or_else(|| lacks("dumpsys bluetooth_manager", "state"))
    }
}

impl Bluetooth {
    fn parse(dump: &str, properties: &Properties, with_identifiers: bool, most_lines: usize) -> Option<Self> {
        let report = Block::of(dump);
        // Stacks spell one key in many ways, so only its letters and digits are compared.
        let pairs = report.lines().filter_map(|line| line.split_once([':', '=']));
        let pairs: Vec<_> = pairs
            .map(|(key, value)| {
                (key.to_lowercase().replace(|c: char| !c.is_alphanumeric(), ""), value.trim_matches([' ', ',', '"']))
            })
            .collect();
        let exactly = |name: &str| stated(pairs.iter().find(|(key, _)| key == name).map(|(_, value)| *value));
        let has =
            |part: &str| pairs.iter().filter(|(key, _)| key.contains(part)).find_map(|(_, value)| value.parse().ok());
        let lmp = exactly("lmpversion").and_then(|text| match text.strip_prefix("0x") {
            Some(hex) => usize::from_str_radix(hex, 16).ok(),
            None => text.parse().ok(),
        });
        let runs = |service: &str| pairs.iter().any(|(key, value)| key == "profile" && value.starts_with(service));
        let bonded = dump.split_once("Bonded devices:").map(|(_, rest)| {
            rest.lines().skip(1).take_while(|line| line.starts_with(' ') && mask_addresses(line) != *line).count()
        });
        // Names turn up in any of the later sections, and nothing marks them.
        let private = |line: &str| match line.split_once(':') {
            Some((key, _)) if ["name", "address"].contains(&key.trim().to_lowercase().as_str()) => {
                format!("{key}: ***")
            }
            _ => mask_addresses(line),
        };
        let status = dump.trim_start().lines().take_while(|line| !line.trim().is_empty());
        let public: Vec<_> =
            status.chain(dump.lines().filter(|line| line.starts_with("Profile: "))).map(private).collect();
        Some(Self {
            state: exactly("state")?,
            chip: properties.first(&[
                "persist.vendor.qcom.bluetooth.soc",
                "vendor.qcom.bluetooth.soc",
                "qcom.bluetooth.soc",
            ]),
            firmware: exactly("firmwareversion")
                .or(properties.first(&["vendor.bluetooth.fw.version", "persist.vendor.connsys.bt_fw_ver"])),
            core_version: lmp.and_then(|lmp| CORE_VERSIONS.get(lmp.checked_sub(6)?).copied()),
            le_2m_phy: has("2mphy"),
            le_coded_phy: has("codedphy"),
            extended_advertising: has("extendedadvertising"),
            profiles: PROFILES.iter().filter(|(_, service)| runs(service)).map(|(name, _)| *name).collect(),
            bonded,
            name: exactly("name").filter(|_| with_identifiers),
            address: exactly("address").filter(|_| with_identifiers),
            excerpt: match with_identifiers {
                true => excerpt(dump.lines(), most_lines),
                false => excerpt(public.iter().map(String::as_str), most_lines),
            },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn real_dumps_give_their_expected_values_and_names_only_on_request() {
        for (file, text) in crate::corpus("dumpsys-bluetooth_manager") {
            let parse =
                |asked| Bluetooth::parse(&String::from_utf8_lossy(&text), &Properties::default(), asked, 2000).unwrap();
            let (open, expected) = (parse(true), crate::expected("dumpsys-bluetooth_manager", &file));
            assert_eq!(
                (open.name.as_ref(), open.bonded),
                (expected.get("name"), expected["bonded_count"].parse().ok())
            );
            assert_eq!((open.state == "ON").to_string(), expected["enabled"]);
            let private = format!("{:?}", parse(false));
            assert!([&*expected["name"], "02:00:00", "iPhone", "laptop"].iter().all(|it| !private.contains(it)));
        }
    }
}
