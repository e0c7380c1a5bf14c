//! Sets of facts by which devices are compared.

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};

use self::{Profile::*, Source::*};
use super::indented::Block;
use crate::{Command, Device, Result};

/// A set of facts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(description = ""))]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Profile {
    Firmware,
    Security,
    Network,
    Identity,
    Full,
}

enum Source {
    /// The first of these properties that is set.
    Property(&'static str),
    /// What follows this text at the start of a line of a command's output.
    Line(&'static str, &'static str),
}

const FACTS: [(Profile, &str, Source); 30] = [
    (Firmware, "baseband", Property("gsm.version.baseband")),
    (Firmware, "bootloader", Property("ro.bootloader")),
    (Firmware, "kernel", Line("cat /proc/version", "Linux version")),
    (Firmware, "system patch", Property("ro.build.version.security_patch")),
    (Firmware, "vendor patch", Property("ro.vendor.build.security_patch")),
    (Firmware, "release", Property("ro.build.version.release")),
    (Firmware, "fingerprint", Property("ro.build.fingerprint")),
    (Firmware, "build id", Property("ro.build.id")),
    (Security, "SELinux", Line("getenforce", "")),
    (Security, "verified boot", Property("ro.boot.verifiedbootstate")),
    (Security, "flash lock", Property("ro.boot.flash.locked")),
    (Security, "secure boot", Property("ro.boot.secure_boot ro.boot.secureboot")),
    (Security, "patch", Property("ro.build.version.security_patch")),
    (Security, "encryption", Property("ro.crypto.state")),
    (Security, "verity", Property("ro.boot.veritymode")),
    (Security, "build type", Property("ro.build.type")),
    (Network, "radio type", Property("gsm.network.type")),
    (Network, "operator", Property("gsm.operator.alpha")),
    (Network, "SIM state", Property("gsm.sim.state")),
    (Network, "Wi-Fi interface", Property("wifi.interface wifi.active.interface")),
    (Network, "default network", Property("ro.telephony.default_network")),
    (Network, "multi-SIM mode", Property("persist.radio.multisim.config")),
    (Identity, "model", Property("ro.product.model")),
    (Identity, "codename", Property("ro.product.device")),
    (Identity, "chip", Property("ro.hardware.chipname ro.hardware")),
    (Identity, "platform", Property("ro.board.platform")),
    (Identity, "SoC", Property("ro.soc.model")),
    (Identity, "SDK", Property("ro.build.version.sdk")),
    (Identity, "ABI", Property("ro.product.cpu.abi")),
    (Identity, "RAM", Line("cat /proc/meminfo", "MemTotal:")),
];

impl Profile {
    /// The profiles that [`Full`](Self::Full) is made of.
    pub const PARTS: [Self; 4] = [Firmware, Security, Network, Identity];

    /// What its facts are called, in the order of [`Device::read_profile`].
    pub fn labels(self) -> impl Iterator<Item = &'static str> {
        self.facts().map(|(_, label, _)| *label)
    }

    fn facts(self) -> impl Iterator<Item = &'static (Self, &'static str, Source)> {
        FACTS.iter().filter(move |(profile, ..)| self == Full || self == *profile)
    }
}

impl Device {
    /// Reads each fact of a profile. `None` is one that the device does not have.
    pub async fn read_profile(&self, profile: Profile) -> Result<Vec<Result<Option<String>>>> {
        let properties = &self.properties().await?;
        let read = |(.., source): &'static (Profile, &str, Source)| async move {
            Ok(match source {
                Property(keys) => keys.split(' ').find_map(|key| properties.get(key)).map(Into::into),
                Line(command, key) => {
                    let output = self.query(Command::script(command)).await?;
                    Block::of(&output).line(key).and_then(|line| line.split(" (").next()).map(Into::into)
                }
            })
        };
        Ok(join_all(profile.facts().map(read).collect::<Vec<_>>()).await)
    }
}
