//! The satellite receiver, from `dumpsys location`. The dump holds positions, so none of its text is passed on whole.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Hardware, properties_about, stated};
use crate::{
    Result,
    android::{
        Properties,
        dumpsys::{between, number_after},
        indented::Block,
    },
};

const CONSTELLATIONS: [&str; 7] = ["GPS", "SBAS", "GLONASS", "QZSS", "BeiDou", "Galileo", "NavIC"];

/// The satellite receiver. What the device does not say is `None`.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Gnss {
    pub maker: Option<String>,
    pub chip: Option<String>,
    pub firmware: Option<String>,
    /// Those that it declares, or has used for a fix.
    pub constellations: Vec<&'static str>,
    pub signals: Vec<GnssSignal>,
    /// Whether it receives both L1 and L5.
    pub dual_frequency: Option<bool>,
    pub raw_measurements: Option<bool>,
    pub navigation_messages: Option<bool>,
    pub carrier_phase: Option<bool>,
    pub msb: Option<bool>,
    pub msa: Option<bool>,
    pub supl: BTreeMap<String, String>,
}

/// One signal that the receiver declares.
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs)]
pub struct GnssSignal {
    pub constellation: &'static str,
    pub mhz: f64,
    pub code: Option<String>,
}

impl Hardware<'_> {
    /// The satellite receiver. It never gives a position.
    pub async fn gnss(&self) -> Result<Gnss> {
        let required = self.device.require_feature("android.hardware.location.gps", "satellite receiver");
        let (required, dump, properties) =
            tokio::join!(required, self.device.dumpsys(&["location"]), self.device.properties());
        Ok(Gnss::parse(&required.and(dump)?, &properties?))
    }
}

impl Gnss {
    fn parse(dump: &str, properties: &Properties) -> Self {
        let report = Block::of(dump);
        let model = stated(report.line("GNSS Hardware Model Name:")).unwrap_or_default();
        let mut parts = model.splitn(3, [',', ';']).map(|part| stated(Some(part.trim_matches([' ', ';']))));
        let [maker, chip, firmware] = match [(); 3].map(|()| parts.next().flatten()) {
            [only, None, None] => [None, only, None],
            [maker, Some(version), _] if version.starts_with("MPSS") => [maker, None, Some(version)],
            parts => parts,
        };
        let listed =
            ["Capabilities:", "mTopHalCapabilities=", "mEngineCapabilities="].iter().find_map(|key| report.line(key));
        let words: Option<BTreeSet<_>> = listed.map(|line| line.split([' ', '[', ']']).collect());
        let can = |names: &[&str]| words.as_ref().map(|words| names.iter().any(|name| words.contains(name)));
        let signals: Vec<_> =
            listed.unwrap_or_default().split("GnssSignalType[").filter_map(GnssSignal::parse).collect();
        let used = report.line("Used-in-fix constellation types:").unwrap_or_default().replace("IRNSS", "NAVIC");
        let is_known = |name: &&str| {
            signals.iter().any(|it| it.constellation == *name)
                || used.split(' ').any(|it| it.eq_ignore_ascii_case(name))
        };
        let receives = |mhz: f64| signals.iter().any(|signal| (signal.mhz - mhz).abs() < 1.0);
        let heard_l5 =
            number_after::<u64>(dump, "Total number of L5 sv status messages processed:").is_some_and(|it| it > 0);
        let mut supl = properties_about(properties, &["supl"], &["host", "port", "mode", "ver", "version"]);
        for key in ["SUPL_HOST", "SUPL_PORT", "SUPL_MODE", "SUPL_VER", "SUPL_ES", "mSuplServerHost", "mSuplServerPort"]
        {
            supl.extend(
                stated(report.word(&format!("{key}="))).map(|value| (key.into(), value.trim_end_matches(',').into())),
            );
        }
        Self {
            maker,
            chip,
            firmware,
            constellations: CONSTELLATIONS.into_iter().filter(is_known).collect(),
            dual_frequency: if signals.is_empty() {
                heard_l5.then_some(true)
            } else {
                Some(receives(1575.42) && receives(1176.45))
            },
            raw_measurements: can(&["MEASUREMENTS"]),
            navigation_messages: can(&["NAVIGATION_MESSAGES", "NAV_MESSAGES"]),
            // Only releases that list signals know this capability, and they may call it unknown.
            carrier_phase: can(&["ACCUMULATED_DELTA_RANGE"])
                .filter(|can| *can || !signals.is_empty() && !dump.contains("ACCUMULATED_DELTA_RANGE(unknown)")),
            msb: can(&["MSB"]),
            msa: can(&["MSA"]),
            signals,
            supl,
        }
    }
}

impl GnssSignal {
    fn parse(text: &str) -> Option<Self> {
        let hertz: f64 = between(text, "CarrierFrequencyHz=", ",")?.parse().ok()?;
        Some(Self {
            constellation: CONSTELLATIONS.get(number_after::<usize>(text, "Constellation=")?.checked_sub(1)?)?,
            mhz: hertz / 1e6,
            code: stated(between(text, "CodeType=", "]")),
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_real_dump_gives_away_no_position() {
        for (file, text) in crate::corpus("dumpsys-location") {
            let gnss = super::Gnss::parse(&String::from_utf8_lossy(&text), &Default::default());
            let position = &crate::expected("dumpsys-location", &file)["last_gps_lat_lon"];
            assert!(position.split(',').all(|degrees| !format!("{gnss:?}").contains(&degrees[..5])));
            assert_eq!((gnss.raw_measurements, gnss.dual_frequency), (Some(false), None));
        }
    }
}
