//! Version strings of basebands, bootloaders and RILs.

use std::{collections::BTreeMap, sync::LazyLock};

use regex_lite::Regex;
use serde::Serialize;

/// Each shape has a name, and a pattern whose groups are the fields. The first that matches wins.
type Shapes = LazyLock<Vec<(&'static str, Regex)>>;

static BASEBANDS: Shapes = LazyLock::new(|| {
    compiled(&[
        (
            "pixel-shannon",
            r"^(?<model>g\d{4}[a-z]?)-(?<changelist>\d+)-(?<date>\d{6})-(?:\d{6}-)?(?<variant>[A-Z]+)-(?<build>\d+)",
        ),
        (
            "samsung-shannon",
            r"^(?<model>S\d{4}[A-Z]*)_CL(?<changelist>\d+)(?:_V?(?<version>\d+(?:\.\d+)+))?(?:_(?<date>\d{6,8}))?",
        ),
        (
            "qualcomm",
            r"MPSS\.(?<branch>[A-Z]+)\.(?<version>\d+(?:\.\d+){1,2})(?:[.\w]*-(?<build>\d[\d.]*)(?:-(?<platform>\w+?)_GEN\w*_PACK)?)?",
        ),
        (
            "mediatek",
            r"MOLY\.(?<branch>\w+)\.(?<release>\w+)\.(?:[\w.]*?\b(?<milestone>MP\d*|SP)\.)?(?:[\w.]*?\b(?<revision>V\d+(?:\.P\d+)?))?",
        ),
        ("unisoc", r"(?i)\b(?<soc>(?:UMS|SC|SP)\d{3,4}[A-Z]?)[_.-](?<branch>[A-Z0-9]+)[_.-](?<version>[\w.]+)"),
        ("hisilicon", r"(?i)(?<model>Kirin ?\d+\w?)[ _-]+(?<version>[\w.]+)(?: ?\((?<carrier>[^)]+)\))?"),
        ("intel", r"(?i)(?<model>XMM ?\d{4})[_.-](?<branch>[A-Z0-9]+)[_.-](?<build>[\w.]+)"),
        ("generic", r"(?<version>\d+(?:\.\d+)+)(?:.*?(?<date>20\d\d[-/]?[01]\d[-/]?[0-3]\d))?"),
        ("generic", r"\b(?<date>20\d\d[-/]?[01]\d[-/]?[0-3]\d)\b"),
    ])
});
static BOOTLOADERS: Shapes = LazyLock::new(|| {
    compiled(&[
        ("pixel", r"^(?<codename>[a-z][a-z0-9]+)-(?<version>\d+\.\d+)-(?<build>\d+)$"),
        (
            "samsung",
            r"^(?<model>[A-Z]\d{3}[A-Z0-9]{0,2})(?<carrier>[A-Z]{2})(?<revision>[A-Z][0-9A-Z][A-Z]{3}[0-9A-Z])$",
        ),
    ])
});
static RILS: Shapes = LazyLock::new(|| {
    compiled(&[
        ("samsung-slsi", r"S\.LSI Vendor RIL (?:(?<id>\w+) )?V(?<api>[\d.]+)(?: Build (?<date>[\d-]+))?"),
        ("qualcomm", r"(?i)(?:qualcomm|qcril|qti)\D*(?<version>\d[\d.]*)?"),
        ("mediatek", r"(?i)(?:mtk|mediatek)\D*(?<version>\d[\d.]*)?"),
    ])
});

fn compiled(shapes: &[(&'static str, &str)]) -> Vec<(&'static str, Regex)> {
    shapes.iter().map(|(name, pattern)| (*name, Regex::new(pattern).expect("a valid pattern"))).collect()
}

/// A version string, and its fields if it has a known shape.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Firmware {
    /// As the device gave it.
    pub raw: String,
    /// `format` names the shape, and the rest depend on it.
    #[serde(flatten)]
    pub fields: BTreeMap<&'static str, String>,
}

impl Firmware {
    /// A value of `gsm.version.baseband`.
    pub fn baseband(raw: &str) -> Self {
        Self::parse(raw, &BASEBANDS)
    }

    /// A value of `ro.bootloader`.
    pub fn bootloader(raw: &str) -> Self {
        Self::parse(raw, &BOOTLOADERS)
    }

    /// A value of `gsm.version.ril-impl`.
    pub fn ril(raw: &str) -> Self {
        Self::parse(raw, &RILS)
    }

    /// The string without the copies that further SIM slots add.
    pub fn version(&self) -> &str {
        self.raw.split(',').map(str::trim).find(|part| !part.is_empty()).unwrap_or_default()
    }

    fn parse(raw: &str, shapes: &'static Shapes) -> Self {
        let fields = shapes.iter().find_map(|(format, pattern)| {
            let found = pattern.captures(raw)?;
            let field = |name| Some((name, found.name(name)?.as_str().to_owned()));
            Some(pattern.capture_names().flatten().filter_map(field).chain([("format", format.to_string())]).collect())
        });
        Self { raw: raw.into(), fields: fields.unwrap_or_default() }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn values(firmware: Firmware) -> String {
        firmware.fields.into_values().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn each_shape_gives_its_fields() {
        for (raw, fields) in [
            ("g5123b-145971-250103-B-12866815", "12866815 145971 250103 pixel-shannon g5123b B"),
            ("S5123AP_CL123456_V1.2_20240101", "123456 20240101 samsung-shannon S5123AP 1.2"),
            ("MPSS.HI.4.3.1-00123-SM8350_GEN_PACK-1.2", "HI 00123 qualcomm SM8350 4.3.1"),
            ("MOLY.LR13.R1.TC8.SP.V2.P54,MOLY.LR13.R1.TC8.SP.V2.P54", "LR13 mediatek SP R1 V2.P54"),
            ("UMS512_TRUNK_W21.05", "TRUNK unisoc UMS512 W21.05"),
            ("Kirin990_11.0.1(C432)", "C432 hisilicon Kirin990 11.0.1"),
            ("XMM7360_M2_1920.01", "M2 1920.01 intel XMM7360"),
            ("fw 1.2.3 of 2021-03-04", "2021-03-04 generic 1.2.3"),
            ("M_V3_P10", ""),
        ] {
            assert_eq!(values(Firmware::baseband(raw)), fields);
        }
        assert_eq!(values(Firmware::bootloader("slider-15.3-13239612")), "13239612 slider pixel 15.3");
        assert_eq!(values(Firmware::bootloader("S9210ZCU4AXK4")), "ZC samsung S9210 U4AXK4");
        let ril = Firmware::ril("Samsung S.LSI Vendor RIL 5400 V2.3 Build 2024-12-02 02:26:38");
        assert_eq!(values(ril), "2.3 2024-12-02 samsung-slsi 5400");
    }

    #[test]
    fn real_strings_of_known_makers_are_recognised() {
        for (file, text) in crate::corpus("getprop") {
            let properties = crate::android::Properties::parse(&String::from_utf8_lossy(&text));
            let baseband = Firmware::baseband(properties.get("gsm.version.baseband").unwrap_or_default());
            for (start, format) in [("MOLY", "mediatek"), ("MPSS", "qualcomm"), ("g5", "pixel-shannon")] {
                assert!(!baseband.raw.starts_with(start) || baseband.fields["format"] == format, "{file}");
            }
            let bootloader = properties.get("ro.bootloader").filter(|it| *it != "unknown");
            assert!(bootloader.is_none_or(|raw| !Firmware::bootloader(raw).fields.is_empty()), "{file}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_field_comes_from_the_string(raw in "(MPSS.|MOLY.|g5123b-|)[A-Z0-9._,é-]{0,30}") {
            let firmware = Firmware::baseband(&raw);
            prop_assert!(firmware.fields.iter().all(|(name, value)| *name == "format" || raw.contains(value)));
        }
    }
}
