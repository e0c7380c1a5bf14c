//! What is known about a model of device.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Hardware;
use crate::{
    Error, Result, Unread,
    android::{
        Properties,
        radio::{Family, Modem, slot_count},
    },
    store::Record,
};

/// Where a profile came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Source {
    AutoDetected,
    Manual,
    BuiltIn,
}

/// A device profile. Only the name is required.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Profile {
    pub name: String,
    pub timestamp: Option<String>,
    pub source: Option<Source>,
    pub model: Option<String>,
    pub manufacturer: Option<String>,
    pub device: Option<String>,
    pub hardware: Option<String>,
    pub board_platform: Option<String>,
    pub chipname: Option<String>,
    pub soc_model: Option<String>,
    pub chipset_family: Option<Family>,
    pub baseband_version: Option<String>,
    pub ril_implementation: Option<String>,
    /// In the order in which to try them. A detected profile has only those that were seen.
    pub modem_device_nodes: Option<Vec<String>>,
    pub responding_at_port: Option<String>,
    pub root_available: Option<bool>,
    pub android_version: Option<String>,
    pub sdk_level: Option<u32>,
    pub ab_partition: Option<bool>,
    #[serde(rename = "supports5G")]
    pub supports_5g: Option<bool>,
    pub dual_sim: Option<bool>,
    pub sim_slots: Option<usize>,
    #[serde(default)]
    pub quirks: Vec<String>,
    /// Any other fields, as they were given.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

impl Record for Profile {
    const FOLDER: &'static str = "device-profiles";
}

/// A profile of the device in hand.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct DetectedProfile {
    pub profile: Profile,
    /// The nodes that its family usually has, seen or not.
    pub expected_nodes: &'static [&'static str],
    /// The known profile that gave the quirks.
    pub matched: Option<String>,
    pub errors: Unread,
}

impl Profile {
    /// The profiles that come with adbwire.
    pub fn built_in() -> Vec<Self> {
        let known = |name: &str, maker: &str, family, quirk: &str| Self {
            name: name.into(),
            source: Some(Source::BuiltIn),
            manufacturer: Some(maker.into()),
            chipset_family: family,
            quirks: vec![quirk.into()],
            ..Self::default()
        };
        let pixel = |(name, device): (&str, &str)| Self {
            model: Some(name.into()),
            device: Some(device.into()),
            supports_5g: Some(true),
            ..known(name, "Google", Some(Family::Shannon), "The AT port may give empty reads before its reply")
        };
        let galaxy = known("Galaxy S24", "samsung", None, "The modem is Qualcomm's or an Exynos, by region");
        let others = [
            Self { model: Some("SM-S921*".into()), supports_5g: Some(true), ..galaxy },
            known("OnePlus (Qualcomm)", "OnePlus", Some(Family::Qualcomm), "Which AT port exists differs by model"),
        ];
        [("Pixel 6a", "bluejay"), ("Pixel 7", "panther"), ("Pixel 8", "shiba")]
            .map(pixel)
            .into_iter()
            .chain(others)
            .collect()
    }

    /// Checks the bounds, and that every modem node is a known one or among the `added`.
    pub fn validate(&self, added: &[String]) -> Result<()> {
        let faults = [
            (self.name.trim().is_empty(), "name must not be empty"),
            (self.sdk_level.is_some_and(|level| !(1..=99).contains(&level)), "sdkLevel must be from 1 to 99"),
            (self.sim_slots.is_some_and(|slots| slots > 8), "simSlots must be from 0 to 8"),
        ];
        if let Some((_, fault)) = faults.iter().find(|(is_broken, _)| *is_broken) {
            return Err(Error::invalid(*fault));
        }
        self.modem_device_nodes
            .iter()
            .flatten()
            .chain(&self.responding_at_port)
            .try_for_each(|it| Family::permit(it, added))
    }

    /// The last of `known` that describes a device: by its code name, else its model, else its maker and modem.
    /// One that someone wrote comes before any other.
    pub fn matching<'a>(known: &'a [Self], properties: &Properties) -> Option<&'a Self> {
        let is = |own: &str, key| {
            let (own, found) = (own.to_lowercase(), properties.get(key).unwrap_or_default().to_lowercase());
            own.strip_suffix('*').map_or(own == found, |start| found.starts_with(start))
        };
        let describes = |profile: &&Self| match (&profile.device, &profile.model, &profile.manufacturer) {
            (Some(device), ..) => is(device, "ro.product.device"),
            (_, Some(model), _) => is(model, "ro.product.model"),
            (.., Some(maker)) => {
                is(maker, "ro.product.manufacturer") && profile.chipset_family == Some(Family::of(properties))
            }
            _ => false,
        };
        known.iter().filter(describes).max_by_key(|profile| profile.source == Some(Source::Manual))
    }
}

impl Hardware<'_> {
    /// Profiles the device, with the quirks of the last of `known` that matches. Nothing is sent to the modem.
    pub async fn profile(&self, modem: &Modem<'_>, known: &[Profile]) -> Result<DetectedProfile> {
        let (properties, nodes, port) = tokio::join!(self.build_properties(), modem.nodes(), modem.remembered());
        let (properties, mut errors) = (properties?, Unread::default());
        let (text, matched) = (|key| properties.first(&[key]), Profile::matching(known, &properties));
        let (family, slots) = (Family::of(&properties), slot_count(&properties));
        // Android's network modes from 23 to 33 are those with NR.
        let prefers_nr =
            |modes: String| modes.split(',').any(|mode| mode.parse().is_ok_and(|it: u8| (23..=33).contains(&it)));
        let has_nr = text("ro.telephony.default_network").is_some_and(prefers_nr)
            || text("gsm.network.type").is_some_and(|types| types.contains("NR"));
        let profile = Profile {
            name: properties
                .first(&["ro.product.model", "ro.product.device"])
                .unwrap_or_else(|| self.device.serial().into()),
            timestamp: Some(jiff::Timestamp::now().to_string()),
            source: Some(Source::AutoDetected),
            model: text("ro.product.model"),
            manufacturer: text("ro.product.manufacturer"),
            device: text("ro.product.device"),
            hardware: text("ro.hardware"),
            board_platform: text("ro.board.platform"),
            chipname: properties.first(&["ro.hardware.chipname", "ro.chipname"]),
            soc_model: text("ro.soc.model"),
            chipset_family: Some(family),
            baseband_version: text("gsm.version.baseband"),
            ril_implementation: text("gsm.version.ril-impl"),
            root_available: match &nodes {
                Ok(_) => Some(true),
                Err(error) => (error.code() == crate::Code::RootRequired).then_some(false),
            },
            modem_device_nodes: errors.note("modemDeviceNodes", nodes).map(|mut nodes| {
                // A saved profile's order is the one in which they are tried.
                nodes.sort_by_key(|node| family.nodes().iter().position(|it| it == node).unwrap_or(usize::MAX));
                nodes
            }),
            responding_at_port: port?,
            android_version: text("ro.build.version.release"),
            sdk_level: text("ro.build.version.sdk").and_then(|level| level.parse().ok()),
            ab_partition: Some(
                text("ro.boot.slot_suffix").is_some() || text("ro.build.ab_update").is_some_and(|it| it == "true"),
            ),
            supports_5g: has_nr.then_some(true).or(matched.and_then(|known| known.supports_5g)),
            dual_sim: slots.map(|slots| slots > 1),
            sim_slots: slots,
            quirks: matched.map(|known| known.quirks.clone()).unwrap_or_default(),
            other: Map::new(),
        };
        Ok(DetectedProfile {
            profile,
            expected_nodes: family.nodes(),
            matched: matched.map(|it| it.name.clone()),
            errors,
        })
    }
}
