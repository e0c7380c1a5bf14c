//! Modem families, and the nodes on which each takes AT commands.

use serde::{Deserialize, Serialize};

use crate::android::Properties;

const CHIP_PROPERTIES: [&str; 6] =
    ["ro.hardware.chipname", "ro.chipname", "ro.soc.model", "ro.board.platform", "ro.hardware", "ro.soc.manufacturer"];

/// Who made a modem.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Family {
    Shannon,
    Qualcomm,
    Mediatek,
    Unisoc,
    Hisilicon,
    Intel,
    Generic,
}

use Family::*;

impl Family {
    const ALL: [Self; 7] = [Shannon, Qualcomm, Mediatek, Unisoc, Hisilicon, Intel, Generic];

    /// The family that a device's chip, platform and hardware properties name.
    pub fn of(properties: &Properties) -> Self {
        CHIP_PROPERTIES.iter().find_map(|key| Self::named_in(properties.get(key)?)).unwrap_or(Generic)
    }

    /// The chip's own name.
    pub(super) fn chip(properties: &Properties) -> Option<String> {
        properties.first(&CHIP_PROPERTIES)
    }

    pub(super) fn named_in(text: &str) -> Option<Self> {
        let begins = |word: &str, mark: &str| match mark.strip_suffix('#') {
            Some(letters) => {
                word.strip_prefix(letters).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
            }
            None => word.starts_with(mark),
        };
        let text = text.to_lowercase();
        let has = |mark: &&str| text.split(|c: char| !c.is_alphanumeric()).any(|word| begins(word, mark));
        Self::ALL.into_iter().find(|family| family.marks().iter().any(has))
    }

    /// How its names begin. `#` stands for a digit.
    fn marks(self) -> &'static [&'static str] {
        match self {
            Shannon => &["exynos", "samsungexynos", "shannon", "s5e", "gs101", "gs201", "zuma"],
            Qualcomm => &["qcom", "qualcomm", "msm", "sdm", "sm#", "lahaina", "taro", "kalama"],
            Mediatek => &["mt#", "mediatek"],
            Unisoc => &["ums", "sp#", "unisoc", "spreadtrum"],
            Hisilicon => &["kirin", "hi3", "hi6", "hisilicon"],
            Intel => &["xmm", "intel"],
            Generic => &[],
        }
    }

    /// Its AT ports, likeliest first.
    pub fn nodes(self) -> &'static [&'static str] {
        match self {
            Shannon => &["/dev/umts_router", "/dev/umts_router0", "/dev/umts_router1", "/dev/umts_atc0"],
            Qualcomm => &["/dev/smd11", "/dev/smd7", "/dev/smd0", "/dev/at_channel0", "/dev/at_mdm0"],
            Mediatek => &["/dev/radio/atci-serv-fw", "/dev/ttyC0", "/dev/ttyC1"],
            Unisoc => &["/dev/stty_lte0", "/dev/stty_nr0", "/dev/stty_w0"],
            Hisilicon => &["/dev/appvcom0", "/dev/appvcom9", "/dev/acm_at"],
            Intel => &["/dev/ttyIFX0", "/dev/ttyACM0", "/dev/ttyACM1"],
            Generic => &["/dev/ttyUSB0", "/dev/ttyUSB1", "/dev/ttyUSB2", "/dev/ttyACM0", "/dev/ttyACM1"],
        }
    }

    /// The nodes of every family, each once.
    pub fn all_nodes() -> std::collections::BTreeSet<&'static str> {
        Self::ALL.into_iter().flat_map(Self::nodes).copied().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_family_is_named_by_the_start_of_a_word() {
        let names = ["zumapro", "SM8650", "mt6877", "sp9863a", "kirin970", "smdk4210", "spring", "ranchu"];
        let families = [Shannon, Qualcomm, Mediatek, Unisoc, Hisilicon, Generic, Generic, Generic];
        assert_eq!(names.map(|name| Family::named_in(name).unwrap_or(Generic)), families);
    }

    #[test]
    fn every_real_phone_has_a_family() {
        for (file, text) in crate::corpus("getprop") {
            let properties = Properties::parse(&String::from_utf8_lossy(&text));
            assert_eq!(Family::of(&properties) == Generic, properties.get("ro.hardware") == Some("ranchu"), "{file}");
        }
    }
}
