//! A health report: identity, processes, crashes, the log's complaints and storage.

use std::{cmp::Reverse, collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

use super::Health;
use crate::{
    Result, Unread,
    android::{
        Identity, ProcessInfo,
        files::Space,
        logs::{Buffer, Crash, Entry, Filter, Priority, Query},
    },
    counted, secrets,
    store::Record,
    when,
};

const MOST_COMPLAINTS: usize = 50_000;
const SAMPLE_CHARS: usize = 120;

/// A part of a [`Report`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Section {
    Device,
    Processes,
    Crash,
    Logcat,
    Storage,
}

impl Section {
    /// Every section.
    pub const ALL: [Self; 5] = [Self::Device, Self::Processes, Self::Crash, Self::Logcat, Self::Storage];
}

/// Whether someone should look.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Verdict {
    Ok,
    Attention,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Verdict {
    /// Adds each section that could not be collected to `issues`, and judges them.
    pub(super) fn of(issues: &mut Vec<String>, errors: &Unread) -> Self {
        issues.extend(errors.0.keys().map(|section| format!("{section} could not be collected")));
        if issues.is_empty() { Self::Ok } else { Self::Attention }
    }
}

/// A health report. A section is `None` if it was not asked for, or is among the `errors`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Report {
    pub verdict: Verdict,
    pub issues: Vec<String>,
    /// What is worth knowing and is no issue.
    pub notes: Vec<String>,
    pub device: Option<Identity>,
    /// The largest, by RSS.
    pub processes: Option<Vec<ProcessInfo>>,
    pub crash: Option<Crashes>,
    pub logcat: Option<LogSummary>,
    pub storage: Option<Vec<Space>>,
    pub errors: Unread,
}

impl Record for Report {
    const FOLDER: &'static str = "reports";
}

/// The crash buffer, classified.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Crashes {
    pub real: usize,
    pub boot_markers: usize,
    /// Newest first.
    pub newest: Vec<CrashNote>,
}

/// One crash, without its stack.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct CrashNote {
    pub time: String,
    pub process: Option<String>,
    pub cause: String,
    /// What tells it from any other crash.
    pub signature: String,
}

impl CrashNote {
    pub(super) fn of(crash: &Crash) -> Self {
        let cause = secrets::cut(crash.cause(), SAMPLE_CHARS).into();
        Self { time: crash.time.to_string(), process: crash.process.clone(), cause, signature: crash.signature() }
    }

    pub(super) fn issue(count: usize, newest: Option<&Self>) -> Option<String> {
        newest.map(|newest| format!("{} in the log; the newest is {newest}", counted(count, "real crash report")))
    }
}

impl fmt::Display for CrashNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}: {}", self.process.as_deref().unwrap_or("an unnamed process"), self.time, self.cause)
    }
}

/// The log's warnings, errors and fatal entries.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct LogSummary {
    pub total: usize,
    /// How many of them are signs of each kind of network fault.
    pub network_faults: BTreeMap<String, usize>,
    /// The largest groups.
    pub tags: Vec<TagGroup>,
}

/// The entries of one tag and level.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct TagGroup {
    pub tag: String,
    pub level: Priority,
    pub count: usize,
    pub sample: String,
}

impl Health<'_> {
    /// Collects `sections`, with at most `tail` rows in each list.
    pub async fn report(&self, sections: &[Section], tail: usize) -> Result<Report> {
        let (device, logs, files) = (self.device, self.device.logs(), self.device.files());
        device.session().await?;
        let filter = Filter { priority: Priority::Warn, ..Filter::default() };
        let complaints =
            Query { buffers: vec![Buffer::Main, Buffer::System], filter, package: None, limit: MOST_COMPLAINTS };
        let (identity, processes, crashes, complaints, storage) = tokio::join!(
            when(sections.contains(&Section::Device), device.identity()),
            when(sections.contains(&Section::Processes), device.processes()),
            when(sections.contains(&Section::Crash), logs.crash_buffer()),
            when(sections.contains(&Section::Logcat), logs.read(complaints)),
            when(sections.contains(&Section::Storage), files.spaces()),
        );
        let (mut errors, mut issues, mut notes) = (Unread::default(), Vec::new(), Vec::new());
        let processes = errors.note("processes", processes).flatten().map(|mut all| {
            all.sort_by_key(|process| Reverse(process.rss_kb));
            let largest: Vec<_> = all.iter().take(3).filter(|it| it.rss_kb.is_some()).map(|it| &*it.name).collect();
            notes.extend((!largest.is_empty()).then(|| format!("largest: {}", largest.join(", "))));
            all.into_iter().take(tail).collect()
        });
        let crash = errors.note("crash", crashes).flatten().map(|buffer| Crashes {
            real: buffer.crashes.len(),
            boot_markers: buffer.boot_markers,
            newest: buffer.crashes.iter().rev().take(tail).map(CrashNote::of).collect(),
        });
        issues.extend(crash.iter().filter_map(|crash| CrashNote::issue(crash.real, crash.newest.first())));
        let logcat = errors.note("logcat", complaints).flatten().map(|excerpt| {
            if excerpt.entries.iter().any(|entry| entry.tag == "PowerKeeper.Thermal") {
                notes.push("PowerKeeper.Thermal is MIUI's usual noise".into());
            }
            if excerpt.total > excerpt.entries.len() {
                notes.push(format!("only the newest {MOST_COMPLAINTS} of the log's complaints are summarised"));
            }
            LogSummary::of(&excerpt.entries, excerpt.total, tail)
        });
        let faults = logcat.iter().flat_map(|summary| &summary.network_faults);
        issues.extend(faults.map(|(kind, count)| format!("network fault signs: {count} of {kind}")));
        let (device, mut storage) =
            (errors.note("device", identity).flatten(), errors.note("storage", storage).flatten());
        // Dozens of modules are mounted there, and each is always full.
        storage.iter_mut().for_each(|all| all.retain(|space| !space.mount_point.contains("apex/")));
        Ok(Report {
            verdict: Verdict::of(&mut issues, &errors),
            issues,
            notes,
            device,
            processes,
            crash,
            logcat,
            storage,
            errors,
        })
    }
}

impl LogSummary {
    fn of(entries: &[Entry], total: usize, most: usize) -> Self {
        let (mut groups, mut network_faults) = (BTreeMap::new(), BTreeMap::new());
        for entry in entries {
            let (count, newest) = groups.entry((&entry.tag, entry.priority)).or_insert((0, entry));
            (*count, *newest) = (*count + 1, entry);
            if let Some(kind) = network_fault(entry) {
                *network_faults.entry(kind.into()).or_default() += 1;
            }
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by_key(|(count, _)| Reverse(*count));
        let group = |(count, entry): (_, &Entry)| {
            let sample = secrets::cut(entry.message.lines().next().unwrap_or_default(), SAMPLE_CHARS).into();
            TagGroup { tag: entry.tag.clone(), level: entry.priority, count, sample }
        };
        Self { total, network_faults, tags: groups.into_iter().take(most).map(group).collect() }
    }
}

fn network_fault(entry: &Entry) -> Option<&'static str> {
    let tag = entry.tag.to_ascii_lowercase();
    if tag.contains("wifi") && tag.contains("hal") && entry.priority >= Priority::Error {
        return Some("Wi-Fi HAL errors");
    }
    if entry.tag.contains("NETWORK_ABNORMAL") || entry.message.contains("NETWORK_ABNORMAL") {
        return Some("NETWORK_ABNORMAL");
    }
    let message = tag.contains("mdns").then(|| entry.message.to_ascii_lowercase())?;
    (message.contains("send") && (message.contains("fail") || message.contains("error")))
        .then_some("mDNS send failures")
}
