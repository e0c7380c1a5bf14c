//! The Wi-Fi chip, from properties and `dumpsys wifi`.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{Hardware, excerpt, mask_addresses, stated};
use crate::{
    Result,
    android::{
        Properties,
        dumpsys::{between, lacks},
        indented::Block,
        network::Wifi,
    },
};

/// The lines of the dump that are about the chip and its link. The rest is history.
const EXCERPTED: [&str; 7] =
    ["Wi-Fi is", "mWifiInfo", "Version is", "Supported Feature", "CountryCode", "Chip", "ChipId"];

/// The Wi-Fi chip. What the device does not say is `None`.
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs)]
pub struct WifiChip {
    pub chip: Option<String>,
    pub driver: Option<String>,
    pub firmware: Option<String>,
    pub country: Option<String>,
    /// The bands that there is evidence of. The chip may have more.
    pub bands: BTreeSet<&'static str>,
    /// The present link's, such as `Wi-Fi 6E`. The chip may know a later one.
    pub standard: Option<&'static str>,
    #[serde(flatten)]
    pub link: Wifi,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mac: Option<String>,
    pub excerpt: String,
}

impl Hardware<'_> {
    /// The Wi-Fi chip, with at most `most_lines` of the dump.
    pub async fn wifi(&self, with_mac: bool, most_lines: usize) -> Result<WifiChip> {
        let required = self.device.require_feature("android.hardware.wifi", "Wi-Fi");
        let (required, dump, properties) =
            tokio::join!(required, self.device.dumpsys(&["wifi"]), self.device.properties());
        WifiChip::parse(&required.and(dump)?, &properties?, with_mac, most_lines)
            .ok_or_else(|| lacks("dumpsys wifi", "state"))
    }
}

impl WifiChip {
    fn parse(dump: &str, properties: &Properties, with_mac: bool, most_lines: usize) -> Option<Self> {
        let (report, link) = (Block::of(dump), Wifi::parse(dump)?);
        // A network's name may hold anything, so only what follows it is searched.
        let info = report.line("mWifiInfo ").unwrap_or_default().rsplit_once(", BSSID: ").unwrap_or_default().1;
        let band = link.frequency_mhz.map(|mhz| match mhz {
            ..3000 => "2.4 GHz",
            3000..5925 => "5 GHz",
            5925..7200 => "6 GHz",
            _ => "60 GHz",
        });
        let standard = match between(info, "Wi-Fi standard: ", ",").filter(|_| band.is_some()) {
            Some("4" | "11n") => Some("Wi-Fi 4"),
            Some("5" | "11ac") => Some("Wi-Fi 5"),
            Some("6" | "11ax") if band == Some("6 GHz") => Some("Wi-Fi 6E"),
            Some("6" | "11ax") => Some("Wi-Fi 6"),
            Some("8" | "11be") => Some("Wi-Fi 7"),
            _ => None,
        };
        let declared = [("24", "2.4 GHz"), ("5", "5 GHz"), ("6", "6 GHz")].into_iter();
        let declared = declared.filter(|(ghz, _)| {
            report.lines().any(|line| line.contains(&format!("wifi{ghz}ghzSupport")) && line.ends_with("true"))
        });
        let is_excerpted = |line: &&str| !line.contains("rec[") && EXCERPTED.iter().any(|word| line.contains(word));
        let excerpt = excerpt(report.lines().filter(is_excerpted), most_lines);
        let country =
            ["CountryCode sent to driver:", "mDriverCountryCode:"].iter().find_map(|key| stated(report.line(key)));
        let firmware = ["vendor.wlan.firmware.version", "wlan.firmware.version", "persist.vendor.connsys.wifi_fw_ver"];
        Some(Self {
            chip: properties.first(&[
                "mediatek.wlan.chip",
                "ro.vendor.wlan.chip",
                "ro.hardware.wlan.chip",
                "ro.boot.wifichip",
            ]),
            driver: stated(report.line("Driver Version is:")).or(properties.first(&["vendor.wlan.driver.version"])),
            firmware: stated(report.line("FW Version is:")).or(properties.first(&firmware)),
            country: country.or(properties.first(&["ro.boot.wificountrycode"])),
            bands: declared.map(|(_, name)| name).chain(band).collect(),
            standard,
            link,
            mac: stated(between(info, "MAC: ", ",")).filter(|_| with_mac),
            excerpt: if with_mac { excerpt } else { mask_addresses(&excerpt) },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn real_dumps_give_their_expected_values_and_no_address() {
        for (file, text) in crate::corpus("dumpsys-wifi") {
            let chip = WifiChip::parse(&String::from_utf8_lossy(&text), &Properties::default(), false, 2000).unwrap();
            let expected = crate::expected("dumpsys-wifi", &file);
            assert_eq!(
                (chip.link.ssid.as_ref(), chip.link.rssi),
                (expected.get("ssid"), expected["rssi"].parse().ok())
            );
            assert!(chip.driver.is_some() && chip.country.is_some() && !format!("{chip:?}").contains("02:15:b2"));
        }
    }
}
