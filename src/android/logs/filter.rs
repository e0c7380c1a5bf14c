//! Which messages to keep. Filtering is done here, since `logcat -B` ignores its own filters.

use std::time::Duration;

use super::{AppFilter, Priority, Record};

/// Conditions that a message must all meet. The default keeps everything.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    /// The least priority.
    pub priority: Priority,
    /// The exact tag.
    pub tag: Option<String>,
    /// The process that wrote it.
    pub pid: Option<u32>,
    /// The earliest Unix time.
    pub since: Option<Duration>,
    /// The latest Unix time.
    pub until: Option<Duration>,
    /// Text in the tag or the message.
    pub text: Option<Needle>,
    /// The app that wrote it, or that it reports on.
    pub app: Option<AppFilter>,
}

impl Filter {
    /// Whether to keep `record`. Show it every record in order: it learns an app's processes from them.
    pub fn admits(&mut self, record: &Record) -> bool {
        self.app.as_mut().is_none_or(|app| app.admits(record))
            && record.priority >= self.priority
            && self.pid.is_none_or(|pid| pid == record.pid)
            && self.since.is_none_or(|since| record.time >= since)
            && self.until.is_none_or(|until| record.time <= until)
            && self.tag.as_ref().is_none_or(|tag| tag.as_bytes() == record.tag)
            && self.text.as_ref().is_none_or(|text| text.is_in(record.tag) || text.is_in(record.message))
    }
}

/// Literal text to look for, whatever its case.
#[derive(Debug, Clone)]
pub struct Needle(String);

impl Needle {
    /// Looks for `text`.
    pub fn new(text: &str) -> Self {
        Self(text.to_lowercase())
    }

    /// Whether `haystack` holds the text.
    pub fn is_in(&self, haystack: &[u8]) -> bool {
        if !self.0.is_ascii() {
            return !haystack.is_ascii() && String::from_utf8_lossy(haystack).to_lowercase().contains(&self.0);
        }
        let needle = self.0.as_bytes();
        let Some(&first) = needle.first() else { return true };
        memchr::memchr2_iter(first, first.to_ascii_uppercase(), haystack)
            .any(|at| haystack.get(at..at + needle.len()).is_some_and(|found| found.eq_ignore_ascii_case(needle)))
    }
}

#[cfg(test)]
mod tests {
    use super::{super::text::tests::*, *};

    #[test]
    fn every_condition_must_hold() {
        let log = "11-14 10:00:01.000 1 1 D Net: Timeout\n11-14 10:00:02.000 2 2 E Net: GRÜSSE\n11-14 10:00:03.000 3 3 W Db: x";
        let kept = |mut filter: Filter| -> Vec<u32> {
            records(log.as_bytes()).filter(|record| filter.admits(record)).map(|record| record.pid).collect()
        };
        let second = Some(clock().parse_near("11-14 10:00:02").unwrap().unix);
        assert_eq!(kept(Filter::default()), [1, 2, 3]);
        assert_eq!(kept(Filter { priority: Priority::Warn, tag: Some("Net".into()), ..Filter::default() }), [2]);
        assert_eq!(kept(Filter { since: second, until: second, ..Filter::default() }), [2]);
        assert_eq!(kept(Filter { pid: Some(3), ..Filter::default() }), [3]);
        for (text, pid) in [("timeOUT", 1), ("grüsse", 2), ("db", 3)] {
            assert_eq!(kept(Filter { text: Some(Needle::new(text)), ..Filter::default() }), [pid]);
        }
    }
}
