//! Cells and signals, as Android's `CellIdentity` and `CellSignalStrength` print themselves.

use serde::Serialize;

use crate::android::dumpsys::between;

/// A cell. A field is `None` if the modem did not report it, or if it is among the `redacted`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Cell {
    /// `NR`, `LTE`, `WCDMA`, `TDSCDMA`, `GSM` or `CDMA`.
    pub technology: String,
    pub registered: bool,
    pub mcc: Option<String>,
    pub mnc: Option<String>,
    /// The CID, or for NR the NCI.
    pub id: Option<i64>,
    /// The TAC, or before LTE the LAC.
    pub area: Option<i64>,
    /// The PCI, or for WCDMA the scrambling code.
    pub pci: Option<i64>,
    /// The ARFCN of its technology.
    pub channel: Option<i64>,
    pub bands: Vec<u32>,
    /// The fields that Android blanked out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub redacted: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<Signal>,
}

/// The signal of one technology. What was not measured is `None`.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Signal {
    pub technology: String,
    pub rsrp_dbm: Option<i64>,
    pub rsrq_db: Option<i64>,
    pub sinr_db: Option<f64>,
    pub rssi_dbm: Option<i64>,
    pub rscp_dbm: Option<i64>,
    pub ecno_db: Option<i64>,
    /// The bit error rate's class, from 0 to 7.
    pub error_rate: Option<i64>,
    pub timing_advance: Option<i64>,
    /// Bars, from 0 to 4.
    pub level: Option<i64>,
}

/// One printed object, from the technology in its class's name on.
struct Fields(String);

impl Fields {
    fn new(text: &str) -> Self {
        Self(text.replace(" = ", "="))
    }

    fn technology(&self) -> Option<String> {
        let name = self.0.split_once(':')?.0.to_uppercase();
        ["NR", "LTE", "WCDMA", "TDSCDMA", "GSM", "CDMA"].contains(&&*name).then_some(name)
    }

    fn text(&self, keys: &[&str]) -> Option<&str> {
        let words = || self.0.split([' ', ',', '{', '}']).filter_map(|word| word.split_once('='));
        keys.iter().find_map(|key| Some(words().find(|(name, _)| name == key)?.1))
    }

    fn number(&self, keys: &[&str]) -> Option<i64> {
        known(self.text(keys)?)
    }
}

/// The number, unless it is Android's "unknown".
fn known(text: &str) -> Option<i64> {
    text.parse().ok().filter(|number: &i64| ![i32::MAX as u64, i64::MAX as u64].contains(&number.unsigned_abs()))
}

/// Older releases give signal strength in ASU, from 0 to 31, with 99 for unknown.
fn dbm(strength: i64) -> Option<i64> {
    match strength {
        ..0 => Some(strength),
        0..=31 => Some(2 * strength - 113),
        _ => None,
    }
}

impl Cell {
    /// The first `CellIdentity` in `text`.
    pub(super) fn parse(text: &str, registered: bool) -> Option<Self> {
        let fields = Fields::new(text.split("CellIdentity").nth(1)?.split('}').next()?);
        let mut redacted = Vec::new();
        let mut read = |name, keys: &[&str]| {
            let text = fields.text(keys)?;
            if text.contains(['*', '[']) {
                redacted.push(name);
            }
            known(text).filter(|number| *number >= 0).map(|number| (number, text.to_owned()))
        };
        let bands = between(&fields.0, "mBands=[", "]").unwrap_or_default().split(',');
        Some(Self {
            technology: fields.technology()?,
            registered,
            mcc: read("mcc", &["mMcc"]).map(|it| it.1),
            mnc: read("mnc", &["mMnc"]).map(|it| it.1),
            id: read("id", &["mCi", "mNci", "mCid"]).map(|it| it.0),
            area: read("area", &["mTac", "mLac"]).map(|it| it.0),
            pci: read("pci", &["mPci", "mPsc"]).map(|it| it.0),
            channel: read("channel", &["mEarfcn", "mNrArfcn", "mUarfcn", "mArfcn"]).map(|it| it.0),
            bands: bands.filter_map(|band| known(band.trim())?.try_into().ok()).collect(),
            redacted,
            signal: None,
        })
    }

    /// A list of `CellInfo`.
    pub(super) fn parse_list(text: &str) -> Vec<Self> {
        let cell = |info: &str| {
            let registered = Fields::new(info).text(&["mRegistered"]) == Some("YES");
            Some(Self { signal: Signal::parse_all(info).pop(), ..Self::parse(info, registered)? })
        };
        text.split("CellInfo").skip(1).filter_map(cell).collect()
    }
}

impl Signal {
    /// Each technology that has a measurement.
    pub(super) fn parse_all(text: &str) -> Vec<Self> {
        let mut signals: Vec<_> = text.split("CellSignalStrength").skip(1).filter_map(Self::parse).collect();
        if signals.is_empty() {
            signals = Self::parse_positional(text);
        }
        signals.retain(|it| it.rsrp_dbm.or(it.rssi_dbm).or(it.rscp_dbm).is_some());
        signals
    }

    fn parse(text: &str) -> Option<Self> {
        let fields = Fields::new(text);
        // LTE's figure was in tenths of a dB until Android 11, which also added this field.
        let per_db = if text.contains("parametersUseForLevel") { 1.0 } else { 10.0 };
        let lte_sinr = fields.number(&["rssnr"]).map(|it| it as f64 / per_db);
        Some(Self {
            technology: fields.technology()?,
            rsrp_dbm: fields.number(&["rsrp", "ssRsrp"]),
            rsrq_db: fields.number(&["rsrq", "ssRsrq"]),
            sinr_db: lte_sinr.or(fields.number(&["ssSinr"]).map(|it| it as f64)),
            rssi_dbm: fields.number(&["rssi", "ss", "cdmaDbm"]).and_then(dbm),
            rscp_dbm: fields.number(&["rscp"]).filter(|it| *it < 0),
            ecno_db: fields.number(&["ecno"]).filter(|it| *it <= 1),
            error_rate: fields.number(&["ber"]).filter(|it| (0..=7).contains(it)),
            timing_advance: fields.number(&["ta", "mTa", "timingAdvance"]),
            level: fields.number(&["level", "mLevel"]),
        })
    }

    /// Until Android 9, `SignalStrength` is a row of numbers: two for GSM, five for CDMA, and then LTE's.
    fn parse_positional(text: &str) -> Vec<Self> {
        let row: Vec<_> = text.strip_prefix("SignalStrength: ").unwrap_or_default().split(' ').collect();
        let at = |index: usize| known(row.get(index)?);
        let gsm = Self {
            technology: "GSM".into(),
            rssi_dbm: at(0).filter(|asu| *asu > 0).and_then(dbm),
            error_rate: at(1).filter(|it| (0..=7).contains(it)),
            ..Self::default()
        };
        let lte = Self {
            technology: "LTE".into(),
            rssi_dbm: at(7).filter(|asu| *asu > 0).and_then(dbm),
            rsrp_dbm: at(8).filter(|it| *it < -1),
            rsrq_db: at(9),
            sinr_db: at(10).map(|tenths| tenths as f64 / 10.0),
            ..Self::default()
        };
        vec![gsm, lte]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn only_the_sentinel_is_unknown(id in 0..1i64 << 36, rsrp in -140..-44i64) {
            let text = format!("[CellInfoNr:{{ mRegistered=NO CellIdentityNr:{{ mPci = 2147483647 mTac = 1***2 mMnc = 01 \
                mNci = {id} }} CellSignalStrengthNr:{{ csiRsrp = -1 ssRsrp = {rsrp} ssRsrq = 2147483647 }} }}]");
            let cell = Cell::parse_list(&text).remove(0);
            prop_assert_eq!((cell.id, cell.pci, cell.area, cell.mnc), (Some(id), None, None, Some("01".into())));
            prop_assert_eq!(cell.redacted, ["area"]);
            prop_assert_eq!(cell.signal.map(|it| (it.rsrp_dbm, it.rsrq_db)), Some((Some(rsrp), None)));
        }
    }
}
