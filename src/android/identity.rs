//! Which device this is.

use serde::{Deserialize, Serialize};

use super::{
    Platform, Properties,
    dumpsys::{lacks, number_after},
};
use crate::{Device, Result, Unread, command, store::Store};

/// What a device's properties say about it. One that it lacks is `None`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Identity {
    pub manufacturer: Option<String>,
    pub model: Option<String>,
    pub product: Option<String>,
    pub android_version: Option<String>,
    pub sdk_level: Option<u32>,
    pub build_id: Option<String>,
    pub fingerprint: Option<String>,
    pub security_patch: Option<String>,
    pub abi: Option<String>,
    /// `ro.serialno`, which is the same over every link.
    pub serial: Option<String>,
    pub emulator: bool,
}

/// A device's identity, screen and memory.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Description {
    #[serde(flatten)]
    pub identity: Option<Identity>,
    pub platform: Platform,
    /// In the natural orientation, with any override applied.
    pub screen: Option<(u32, u32)>,
    pub density: Option<u32>,
    pub ram_kb: Option<u64>,
    pub errors: Unread,
}

impl Identity {
    pub(crate) fn of(properties: &Properties) -> Self {
        let text = |key| properties.get(key).map(String::from);
        Self {
            manufacturer: text("ro.product.manufacturer"),
            model: text("ro.product.model"),
            product: text("ro.product.name"),
            android_version: text("ro.build.version.release"),
            sdk_level: properties.get("ro.build.version.sdk").and_then(|level| level.parse().ok()),
            build_id: text("ro.build.id"),
            fingerprint: text("ro.build.fingerprint"),
            security_patch: text("ro.build.version.security_patch"),
            abi: text("ro.product.cpu.abi"),
            serial: text("ro.serialno").filter(|serial| serial != "unknown"),
            emulator: ["ro.kernel.qemu", "ro.boot.qemu"].iter().any(|key| properties.get(key) == Some("1"))
                || matches!(properties.get("ro.hardware"), Some("goldfish" | "ranchu" | "cutf_cvm")),
        }
    }
}

impl Device {
    /// What its properties say about it.
    pub async fn identity(&self) -> Result<Identity> {
        Ok(Identity::of(&*self.boot_properties().await?))
    }

    /// The name under which its records are stored, which is the same over USB and at any address.
    pub async fn lasting_serial(&self) -> Result<String> {
        let properties = self.boot_properties().await?;
        let identity = Identity::of(&properties);
        // All emulators of one release share a serial number.
        let avd = properties.get("ro.boot.qemu.avd_name").or(properties.get("ro.kernel.qemu.avd_name"));
        let own = if identity.emulator { avd.map(|name| format!("avd:{name}")) } else { identity.serial };
        Ok(own.unwrap_or_else(|| self.serial().into()))
    }

    /// Its [lasting serial](Self::lasting_serial), having `store` note the address for when the device is away.
    pub async fn serial_for_records(&self, store: &Store) -> Result<String> {
        let serial = match self.lasting_serial().await {
            // It has no `getprop`.
            Err(error) if error.code() == crate::Code::CommandFailed => self.serial().into(),
            serial => serial?,
        };
        // A store that cannot be written is reported by the write of the record itself.
        drop(store.note_seen_at(self.serial(), &serial).await);
        Ok(serial)
    }

    /// Its identity, screen and memory.
    pub async fn describe(&self) -> Result<Description> {
        let ram = async { total_memory(&self.query(command!("cat", "/proc/meminfo")).await?) };
        let (capabilities, identity, screen, ram) =
            tokio::join!(self.capabilities(), self.identity(), self.screen_size(), ram);
        let mut errors = Unread::default();
        let screen = errors.note("screen", screen);
        Ok(Description {
            platform: capabilities?.platform,
            identity: errors.note("identity", identity),
            screen: screen.map(|screen| screen.size()),
            density: screen.map(|screen| screen.density()),
            ram_kb: errors.note("ramKb", ram),
            errors,
        })
    }
}

fn total_memory(meminfo: &str) -> Result<u64> {
    number_after(meminfo, "MemTotal:").ok_or_else(|| lacks("/proc/meminfo", "total"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn real_memory_gives_its_expected_total() {
        for (file, text) in crate::corpus("proc").iter().filter(|(file, _)| file.contains("meminfo")) {
            let total = super::total_memory(&String::from_utf8_lossy(text)).unwrap();
            assert_eq!(total.to_string(), crate::expected("proc", file)["mem_total_kb"]);
        }
    }
}
