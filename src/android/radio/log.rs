//! What the modem, the RIL and the telephony framework log.

use serde::{Deserialize, Serialize};

use super::{Cellular, mask_numbers};
use crate::{
    Result, Unread,
    android::logs::{Buffer, Entry, Filter, Needle, Query},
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
        let read = |buffers| {
            let filter = Filter { text: needle.clone(), ..Filter::default() };
            logs.read(Query { buffers, filter, package: None, limit: usize::MAX })
        };
        let kernel = async { self.device.as_root().await?.query(command!("dmesg")).await };
        let (required, radio, main, kernel) =
            tokio::join!(self.require(), read(vec![Buffer::Radio]), read(vec![Buffer::Main, Buffer::System]), kernel);
        let (radio, mut errors) = (required.and(radio)?.entries, Unread::default());
        let framework = errors.note("framework", main).map(|main| {
            let is_framework = |entry: &&Entry| FRAMEWORK_TAGS.iter().any(|tag| entry.tag.contains(tag));
            let mut entries: Vec<_> = main.entries.iter().chain(&radio).filter(is_framework).collect();
            entries.sort_by_key(|entry| entry.time);
            Section::of(entries, limit)
        });
        let kernel = errors.note("kernel", kernel).map(|text| {
            let is_wanted = |line: &&str| needle.as_ref().is_none_or(|needle| needle.is_in(line.as_bytes()));
            Section::of(text.lines().filter(is_wanted).filter(|line| has_any(&spaced(line), &KERNEL_WORDS)), limit)
        });
        let ril = Section::of(radio.iter().filter(|entry| entry.tag.starts_with("RIL")), limit);
        Ok(ModemLogs { radio: Section::of(&radio, limit), framework, ril, kernel, errors })
    }
}

impl Section {
    fn of(lines: impl IntoIterator<Item: ToString>, limit: usize) -> Self {
        let all: Vec<_> = lines.into_iter().collect();
        let newest = &all[all.len().saturating_sub(limit)..];
        Self { total: all.len(), lines: newest.iter().map(|line| mask_numbers(line.to_string().trim_end())).collect() }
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
