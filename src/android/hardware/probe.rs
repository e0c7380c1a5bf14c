//! Everything that properties say about firmware and the state of boot.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Firmware, Hardware, properties_about};
use crate::Result;

/// A device's firmware. What it does not say is `None`.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct FirmwareReport {
    pub baseband: Option<Firmware>,
    /// What the build was made for.
    pub expected_baseband: Option<String>,
    pub bootloader: Option<Firmware>,
    pub expected_bootloader: Option<String>,
    pub ril: Option<Firmware>,
    pub kernel: Option<String>,
    pub system_patch: Option<String>,
    pub vendor_patch: Option<String>,
    pub boot: Boot,
    /// `version`, `algorithm` and `digest`.
    pub vbmeta: BTreeMap<&'static str, Option<String>>,
    pub hypervisor: Option<String>,
    pub ota_partitions: Option<String>,
    /// The makers' own properties about the radio and the wireless chips.
    pub chips: BTreeMap<String, String>,
}

/// How the device booted, by its bootloader's own account.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Boot {
    pub slot: Option<String>,
    pub flash_locked: Option<bool>,
    pub secure_boot: Option<String>,
    /// `green` is verified. `yellow` has a custom key, and `orange` is unlocked.
    pub verified_state: Option<String>,
}

impl Hardware<'_> {
    /// Firmware versions and the state of boot.
    pub async fn firmware(&self) -> Result<FirmwareReport> {
        let (properties, kernel) = tokio::try_join!(self.build_properties(), self.kernel())?;
        let text = |key| properties.first(&[key]);
        let vbmeta = [
            ("version", "ro.boot.vbmeta.avb_version"),
            ("algorithm", "ro.boot.vbmeta.hash_alg"),
            ("digest", "ro.boot.vbmeta.digest"),
        ];
        let subjects = ["radio", "ril", "modem", "wlan", "wifi", "bluetooth", "bt", "nfc", "gnss", "gps", "uwb"];
        Ok(FirmwareReport {
            baseband: text("gsm.version.baseband").as_deref().map(Firmware::baseband),
            expected_baseband: text("ro.build.expect.baseband"),
            bootloader: text("ro.bootloader").as_deref().map(Firmware::bootloader),
            expected_bootloader: text("ro.build.expect.bootloader"),
            ril: text("gsm.version.ril-impl").as_deref().map(Firmware::ril),
            kernel,
            system_patch: text("ro.build.version.security_patch"),
            vendor_patch: text("ro.vendor.build.security_patch"),
            boot: Boot {
                slot: text("ro.boot.slot_suffix"),
                flash_locked: text("ro.boot.flash.locked").map(|it| it == "1"),
                secure_boot: properties.first(&["ro.boot.secure_boot", "ro.boot.secureboot"]),
                verified_state: text("ro.boot.verifiedbootstate"),
            },
            vbmeta: vbmeta.map(|(name, key)| (name, text(key))).into(),
            hypervisor: text("ro.boot.hypervisor.version"),
            ota_partitions: properties.first(&["ro.product.ab_ota_partitions", "ro.vendor.build.ab_ota_partitions"]),
            chips: properties_about(&properties, &subjects, &["chip", "soc", "firmware", "ver", "version", "multisim"]),
        })
    }
}
