//! Which software a device runs, to tell what an update changed.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Firmware, Hardware};
use crate::{Code, Error, Result, android::Properties, command, store::Record};

const PROPERTIES: [(&str, &str); 12] = [
    ("fingerprint", "ro.build.fingerprint"),
    ("buildId", "ro.build.id"),
    ("buildType", "ro.build.type"),
    ("buildDate", "ro.build.date"),
    ("incremental", "ro.build.version.incremental"),
    ("release", "ro.build.version.release"),
    ("sdk", "ro.build.version.sdk"),
    ("patch", "ro.build.version.security_patch"),
    ("bootloader", "ro.bootloader"),
    ("baseband", "gsm.version.baseband"),
    ("ril", "gsm.version.ril-impl"),
    ("slot", "ro.boot.slot_suffix"),
];

/// The version of each component, by name. `None` if the device does not say.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint(pub BTreeMap<String, Option<String>>);

impl Record for Fingerprint {
    const FOLDER: &'static str = "ota-fingerprints";
}

/// How two fingerprints differ.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Difference {
    /// The components that changed.
    pub changed: Vec<Change>,
    /// Those that did not.
    pub unchanged: Vec<String>,
    /// Those that one side or both do not give. The baseband has no version until the modem has started.
    pub unknown: Vec<String>,
}

/// One component that changed.
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs)]
pub struct Change {
    pub component: String,
    pub from: String,
    pub to: String,
    /// For a baseband or a bootloader, each field that differs, as `name: old -> new`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
}

impl Hardware<'_> {
    /// The versions of the build, the bootloader, the modem and the kernel.
    pub async fn fingerprint(&self) -> Result<Fingerprint> {
        let (properties, kernel) = tokio::try_join!(self.build_properties(), self.kernel())?;
        let components = PROPERTIES.map(|(name, key)| (name, properties.first(&[key])));
        Ok(Fingerprint(
            components.into_iter().chain([("kernel", kernel)]).map(|(name, it)| (name.into(), it)).collect(),
        ))
    }

    pub(super) async fn build_properties(&self) -> Result<Properties> {
        let properties = self.device.properties().await?;
        match properties.first(&["ro.build.fingerprint", "ro.build.id"]) {
            Some(_) => Ok(properties),
            None => Err(Error::new(Code::Unsupported, "the device names no Android build")),
        }
    }

    /// The kernel's release. Before Android 6 there is no `uname`.
    pub(super) async fn kernel(&self) -> Result<Option<String>> {
        match self.device.query(command!("uname", "-r")).await {
            Err(error) if error.code() == Code::Unsupported => Ok(None),
            release => Ok(Some(release?.trim().into())),
        }
    }
}

impl Fingerprint {
    /// The components that count as firmware.
    pub const FIRMWARE: [&str; 7] = ["baseband", "bootloader", "kernel", "patch", "buildId", "release", "ril"];

    /// One component's version.
    pub fn get(&self, component: &str) -> Option<&str> {
        self.0.get(component)?.as_deref()
    }

    /// Only the components in [`FIRMWARE`](Self::FIRMWARE).
    pub fn firmware(mut self) -> Self {
        self.0.retain(|name, _| Self::FIRMWARE.contains(&name.as_str()));
        self
    }

    /// What changed from this to `later`.
    pub fn compare(&self, later: &Self) -> Difference {
        let mut difference = Difference::default();
        for name in self.0.keys().chain(later.0.keys()).collect::<BTreeSet<_>>() {
            match self.get(name).zip(later.get(name)) {
                None => difference.unknown.push(name.clone()),
                Some((from, to)) => match Change::between(name, from, to) {
                    Some(change) => difference.changed.push(change),
                    None => difference.unchanged.push(name.clone()),
                },
            }
        }
        difference
    }
}

impl Difference {
    /// Whether the Android build itself is another.
    pub fn is_update(&self) -> bool {
        self.changed.iter().any(|change| ["fingerprint", "buildId", "incremental"].contains(&&*change.component))
    }
}

impl Change {
    fn between(component: &str, from: &str, to: &str) -> Option<Self> {
        let parsed = match component {
            "baseband" => Some([from, to].map(Firmware::baseband)),
            "bootloader" => Some([from, to].map(Firmware::bootloader)),
            _ => None,
        };
        // Switching a second SIM on repeats the baseband's string, and is no update.
        if from == to || parsed.as_ref().is_some_and(|[old, new]| old.version() == new.version()) {
            return None;
        }
        let fields = parsed.iter().flat_map(|[old, new]| {
            let names: BTreeSet<_> = old.fields.keys().chain(new.fields.keys()).collect();
            names.into_iter().filter_map(move |name| {
                let [old, new] = [old, new].map(|side| side.fields.get(name).map_or("none", String::as_str));
                (old != new).then(|| format!("{name}: {old} -> {new}"))
            })
        });
        Some(Self { component: component.into(), from: from.into(), to: to.into(), fields: fields.collect() })
    }
}
