//! The NFC controller, from features, properties and `dumpsys nfc`.

use serde::Serialize;

use super::{Hardware, excerpt, stated};
use crate::{
    Result,
    android::{
        Properties,
        dumpsys::{lacks, leading},
        indented::Block,
    },
};

/// The NFC controller. What the device does not say is `None`.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Nfc {
    pub state: String,
    pub vendor: Option<String>,
    pub firmware: Option<String>,
    pub host_card_emulation: bool,
    /// `UICC` and `eSE`, as far as the device declares them.
    pub secure_elements: Vec<&'static str>,
    /// What it can read: the four that Android demands of every reader, and MIFARE Classic if declared.
    pub tag_types: Vec<&'static str>,
    /// What it is polling for now, which is nothing while the screen is off.
    pub polling: Option<Vec<&'static str>>,
    pub excerpt: String,
}

impl Hardware<'_> {
    /// The NFC controller, if there is one, with at most `most_lines` of the dump.
    pub async fn nfc(&self, most_lines: usize) -> Result<Option<Nfc>> {
        let features = self.device.system_features().await?;
        if !features.iter().any(|feature| feature.starts_with("android.hardware.nfc")) {
            return Ok(None);
        }
        let (dump, properties) = tokio::try_join!(self.device.dumpsys(&["nfc"]), self.device.properties())?;
        Nfc::parse(&dump, &features, &properties, most_lines).map(Some).ok_or_else(|| lacks("dumpsys nfc", "state"))
    }
}

impl Nfc {
    fn parse(dump: &str, features: &[String], properties: &Properties, most_lines: usize) -> Option<Self> {
        const TYPES: [&str; 4] = ["NFC-A", "NFC-B", "NFC-F", "NFC-V"];
        let (report, has) = (Block::of(dump), |name: &str| features.iter().any(|feature| feature == name));
        let firmware = properties.first(&["nfc.fw.ver", "vendor.nfc.fw.version", "vendor.qti.nfc.fwver"]);
        let maker = firmware.as_deref().and_then(|it| it.split_once(' ')).map(|(maker, _)| maker.to_owned());
        let element = |kind: &&str| {
            let kind = kind.to_lowercase();
            has(&format!("android.hardware.nfc.{kind}"))
                || has(&format!("android.hardware.se.omapi.{kind}"))
                || properties.get(&format!("nfc.product.support.{kind}")) == Some("1")
        };
        // -1 is the default set.
        let mask = report.line("mTechMask:").and_then(|it| if it == "default" { Some(-1) } else { leading::<i32>(it) });
        let readable = TYPES.into_iter().filter(|_| has("android.hardware.nfc"));
        Some(Self {
            state: stated(report.line("mState="))?,
            vendor: properties.first(&["ro.hardware.nfc_nci", "ro.hardware.nfc"]).or(maker),
            firmware,
            host_card_emulation: has("android.hardware.nfc.hce"),
            secure_elements: ["UICC", "eSE"].into_iter().filter(element).collect(),
            tag_types: readable.chain(has("com.nxp.mifare").then_some("MIFARE")).collect(),
            polling: mask.map(|mask| (0..4).filter(|bit| mask >> bit & 1 == 1).map(|bit| TYPES[bit]).collect()),
            // The snoop log that follows holds what cards have said.
            excerpt: excerpt(dump.lines().take_while(|line| !line.contains("BEGIN:")), most_lines),
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn real_dumps_give_their_expected_state() {
        for (file, text) in crate::corpus("dumpsys-nfc") {
            let nfc = super::Nfc::parse(&String::from_utf8_lossy(&text), &[], &Default::default(), 50).unwrap();
            assert_eq!(nfc.state, crate::expected("dumpsys-nfc", &file)["state"]);
        }
    }
}
