//! What the modem, the RIL and the telephony framework log.

use serde::{Deserialize, Serialize};

use super::{Cellular, mask_numbers};
use crate::{
    Result, Unread,
    android::logs::{Buffer, Filter, Needle, Record, Tail},
    command,
};

const FRAMEWORK_TAGS: [&str; 8] =
    ["Telephony", "Phone", "ServiceState", "SST", "DataNetwork", "Subscription", "CarrierConfig", "Ims"];
const KERNEL_WORDS: [&str; 10] = ["modem", "baseband", "cpif", "mif", "ccci", "mss", "rmnet", "qmi", "ril", "umts"];

/// What a line of the radio log is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(inline, description = ""))]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Category {
    Registration,
    CellInfo,
    Signal,
    Network,
    Security,
    Handover,
    Data,
    RadioState,
    Sms,
    Nas,
    Other,
}

/// The first that matches wins, so the broad words are last.
const KEYWORDS: [(Category, &[&str]); 10] = [
    (Category::Registration, &["registration", "reg state", "creg", "cgreg", "cereg", "c5greg"]),
    (Category::CellInfo, &["cell info", "cellinfo", "neighboring", "physical channel"]),
    (Category::Signal, &["signal", "signalstrength", "csq", "rsrp", "rsrq", "rssi"]),
    (Category::Handover, &["handover", "srvcc", "reselection", "redirection"]),
    (Category::Security, &["authentication", "auth", "cipher", "ciphering", "integrity", "security"]),
    (Category::Sms, &["sms", "cmgs", "cmt"]),
    (Category::Nas, &["nas", "attach", "detach", "tau", "emm", "esm", "5gmm"]),
    (Category::RadioState, &["radio state", "radio power", "cfun"]),
    (Category::Data, &["data call", "data", "pdn", "pdp", "apn", "cgact", "cgdcont"]),
    (Category::Network, &["operator", "network", "plmn", "cops", "nitz"]),
];

impl Category {
    /// Sorts a message by its whole words, so that `status` is no `TAU`.
    pub fn of(message: &str) -> Self {
        let words = spaced(message);
        let found = KEYWORDS.iter().find(|(_, keywords)| has_any(&words, keywords));
        found.map_or(Self::Other, |(category, _)| *category)
    }

    /// Its name in snake case.
    pub fn name(self) -> &'static str {
        const NAMES: &str = "registration cell_info signal network security handover data radio_state sms nas other";
        NAMES.split(' ').nth(self as usize).expect("a name for each")
    }
}

/// The words in lower case, each between spaces.
fn spaced(text: &str) -> String {
    format!(" {} ", text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), " "))
}

fn has_any(spaced: &str, keywords: &[&str]) -> bool {
    let is_whole =
        |(at, word): (usize, &str)| spaced[..at].ends_with(' ') && spaced[at + word.len()..].starts_with(' ');
    keywords.iter().any(|keyword| spaced.match_indices(keyword).any(is_whole))
}

/// The newest matching lines of one source, with long numbers masked.
#[derive(Debug, Clone, Serialize)]
pub struct Section {
    /// How many matched, those left out included.
    pub total: usize,
    /// The lines, oldest first.
    pub lines: Vec<String>,
}

/// Four views of the modem's activity. One that is `None` is among the `errors`.
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs)]
pub struct ModemLogs {
    pub radio: Section,
    pub framework: Option<Section>,
    pub ril: Section,
    pub kernel: Option<Section>,
    pub errors: Unread,
}

impl Cellular<'_> {
    /// The newest `limit` lines of each source that hold `text`.
    pub async fn logs(&self, limit: usize, text: Option<&str>) -> Result<ModemLogs> {
        let (logs, needle) = (self.device.logs(), text.map(Needle::new));
        let clock = logs.clock().await?;
        // All lines, the framework's, and the RIL's.
        let read = async |buffers: &[Buffer]| {
            let mut filter = Filter { text: needle.clone(), ..Filter::default() };
            let (mut tails, is_radio) = ([(); 3].map(|()| Tail::new(limit)), buffers == [Buffer::Radio]);
            let sort = |record: Record| {
                let tag = String::from_utf8_lossy(record.tag);
                let is_framework = FRAMEWORK_TAGS.iter().any(|part| tag.contains(part));
                let belongs = [is_radio, is_framework, is_radio && tag.starts_with("RIL")];
                if belongs.contains(&true) && filter.admits(&record) {
                    tails.iter_mut().zip(belongs).filter(|it| it.1).for_each(|(tail, _)| tail.add(&record, clock));
                }
            };
            logs.scan(buffers, None, clock, sort).await.map(|()| tails)
        };
        let (required, radio, main, kernel) = tokio::join!(
            self.require(),
            self.device.repeat_if_lost(|| read(&[Buffer::Radio])),
            self.device.repeat_if_lost(|| read(&[Buffer::Main, Buffer::System])),
            async { self.device.as_root().await?.query(command!("dmesg")).await }
        );
        let ([radio, framework_on_radio, ril], mut errors) = (required.and(radio)?, Unread::default());
        let framework = errors.note("framework", main).map(|[_, mut framework, _]| {
            framework.merge(framework_on_radio);
            Section::of_log(framework)
        });
        let kernel = errors.note("kernel", kernel).map(|text| {
            let is_wanted = |line: &&str| needle.as_ref().is_none_or(|needle| needle.is_in(line.as_bytes()));
            let all: Vec<_> = text.lines().filter(is_wanted).filter(|it| has_any(&spaced(it), &KERNEL_WORDS)).collect();
            Section::of(all.len(), &all[all.len().saturating_sub(limit)..])
        });
        Ok(ModemLogs { radio: Section::of_log(radio), framework, ril: Section::of_log(ril), kernel, errors })
    }
}

impl Section {
    fn of(total: usize, newest: &[impl ToString]) -> Self {
        Self { total, lines: newest.iter().map(|line| mask_numbers(line.to_string().trim_end())).collect() }
    }

    fn of_log(tail: Tail) -> Self {
        let excerpt = tail.end();
        Self::of(excerpt.total, &excerpt.entries)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_count() {
        let messages =
            ["[1]> DATA_REGISTRATION_STATE", "AT> AT+CSQ", "TAU accept", "restaurant metadata", "é RADIO_POWER"];
        assert_eq!(
            messages.map(|it| Category::of(it).name()),
            ["registration", "signal", "nas", "other", "radio_state"]
        );
    }

    #[test]
    fn a_real_radio_log_is_sorted() {
        for (_, text) in crate::corpus("logcat").iter().filter(|(file, _)| file.contains("radio-ril")) {
            let text = String::from_utf8_lossy(text);
            let polls: Vec<_> =
                text.lines().filter(|it| it.contains("SIGNAL_STRENGTH") || it.contains("+CSQ")).collect();
            assert!(!polls.is_empty() && polls.iter().all(|line| Category::of(line) == Category::Signal));
        }
    }
}
