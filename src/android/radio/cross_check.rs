//! Whether the modem and Android agree about the modem's firmware.

use std::time::Duration;

use serde::Serialize;

use super::{Family, Modem, mask_numbers};
use crate::{Code, Result, Unread, android::hardware::Firmware};

const QUERIES: [(&str, &str); 4] =
    [("ATI", "ATI"), ("+CGMR", "AT+CGMR"), ("+CGMM", "AT+CGMM"), ("+DEVCONINFO", "AT+DEVCONINFO")];

/// How well two sources agree, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Agreement {
    /// One side said nothing that can be compared.
    NotPerformed,
    /// They say the same.
    Consistent,
    /// They share a part.
    Partial,
    /// A lead, not proof: an unfinished update, a spoofed property or tampering.
    Mismatch,
}

/// One comparison.
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs)]
pub struct Finding {
    pub source: &'static str,
    pub status: Agreement,
    /// What the source said, with identifiers masked.
    pub said: Option<String>,
}

/// Each source, compared with `gsm.version.baseband` or the chipset.
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs)]
pub struct CrossCheck {
    /// The worst of the checks.
    pub verdict: Agreement,
    /// `None` if the device has no AT port that answers.
    pub port: Option<String>,
    pub baseband: Option<String>,
    pub family: Family,
    pub checks: Vec<Finding>,
    pub errors: Unread,
}

impl Modem<'_> {
    /// Compares the modem's own answers with the properties. If no port is named or found, it compares only those.
    pub async fn cross_check(&self, named: Option<&str>, limit: Duration) -> Result<CrossCheck> {
        let properties = self.device.properties().await?;
        let family = Family::of(&properties);
        let baseband = properties.get("gsm.version.baseband").map(|raw| Firmware::baseband(raw).version().to_owned());
        let queries = &QUERIES[..if family == Family::Shannon { 4 } else { 3 }];
        let (mut answers, mut errors, mut path) = (Vec::new(), Unread::default(), None);
        match self.open(named).await {
            Ok(mut port) => {
                port.ask("AT", limit).await?;
                (answers, errors) = port.ask_each(queries, limit).await;
                path = Some(port.path().to_owned());
            }
            Err(error) if named.is_some() => return Err(error),
            Err(_) if baseband.is_none() => {
                return Err(crate::Error::new(
                    Code::Unsupported,
                    "the device has neither a baseband version nor an AT port",
                ));
            }
            Err(error) => drop(errors.note::<()>("port", Err(error))),
        }
        let compared = |said: Option<&str>| said.zip(baseband.as_deref()).map(|(said, own)| compare(said, own));
        let expected = properties.get("ro.build.expect.baseband");
        let mut checks = vec![Finding::of("ro.build.expect.baseband", expected, compared(expected))];
        for (source, _) in queries {
            let said =
                answers.iter().find(|(label, said)| label == source && !said.is_empty()).map(|(_, said)| masked(said));
            let same_maker = || {
                let named = Family::named_in(said.as_deref()?).filter(|_| family != Family::Generic)?;
                Some(if named == family { Agreement::Consistent } else { Agreement::Mismatch })
            };
            // Only +CGMR must hold the revision. The others may give just a maker or a model.
            let status = match (*source, compared(said.as_deref())) {
                ("+CGMR", status) => status,
                (_, Some(Agreement::Consistent)) => Some(Agreement::Consistent),
                ("+CGMM", status) => same_maker().or(status.filter(|it| *it == Agreement::Partial)),
                (_, Some(Agreement::Mismatch))
                    if !said.iter().any(|it| it.contains("Revision") || it.contains("VER(")) =>
                {
                    same_maker()
                }
                (_, status) => status,
            };
            checks.push(Finding::of(source, said.as_deref(), status));
        }
        let verdict = checks.iter().map(|check| check.status).max().expect("there are checks");
        Ok(CrossCheck { verdict, port: path, baseband, family, checks, errors })
    }
}

impl CrossCheck {
    /// Whether any of the modem's own answers could be compared.
    pub fn has_heard_modem(&self) -> bool {
        let is_query = |source| QUERIES.iter().any(|(label, _)| *label == source);
        self.checks.iter().any(|check| is_query(check.source) && check.status != Agreement::NotPerformed)
    }
}

impl Finding {
    fn of(source: &'static str, said: Option<&str>, status: Option<Agreement>) -> Self {
        Self { source, status: status.unwrap_or(Agreement::NotPerformed), said: said.map(Into::into) }
    }
}

fn compare(said: &str, version: &str) -> Agreement {
    let parts = |text: &str| -> Vec<String> {
        text.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).map(str::to_lowercase).collect()
    };
    let (said, version) = (parts(said), parts(version));
    let is_telling = |part: &&String| part.len() >= 4 && part.contains(|c: char| c.is_ascii_digit());
    if !version.is_empty() && said.windows(version.len()).any(|run| run == version) {
        Agreement::Consistent
    } else if version.iter().filter(is_telling).any(|part| said.contains(part)) {
        Agreement::Partial
    } else {
        Agreement::Mismatch
    }
}

/// `+DEVCONINFO` lists `KEY(value);` fields, among them serial numbers. Only the model and the versions are kept.
fn masked(answer: &str) -> String {
    let field = |field: &str| match field.split_once('(') {
        Some((key, _)) if !["MN", "BASE", "VER", "HIDVER"].contains(&key.rsplit(' ').next().unwrap_or(key)) => {
            format!("{key}(***)")
        }
        _ => field.into(),
    };
    let is_list = answer.contains(");") || answer.contains("DEVCONINFO");
    mask_numbers(&if is_list { answer.split(';').map(field).collect::<Vec<_>>().join(";") } else { answer.into() })
}

#[cfg(test)]
mod tests {
    use super::{Agreement::*, *};

    #[test]
    fn a_version_must_be_there_whole() {
        let said = ["+CGMR: \"G5123B-1459-B-12\"", "g5123b-1459-B-123", "MPSS.1.2"];
        assert_eq!(said.map(|said| compare(said, "g5123b-1459-B-12")), [Consistent, Partial, Mismatch]);
    }
}
