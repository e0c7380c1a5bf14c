//! The unread output of a job or watcher: a ring that forgets its oldest lines and counts them.

use std::collections::{BTreeMap, VecDeque};

use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::Notify;

const DEFAULT_CAPACITY: usize = 2000;
const LONGEST_LINE: usize = 4096;

pub(crate) struct Feed {
    ring: Mutex<Ring>,
    pub(super) news: Notify,
}

#[derive(Default)]
struct Ring {
    unread: VecDeque<Line>,
    capacity: usize,
    total: u64,
    categories: BTreeMap<&'static str, u64>,
    overwritten: u64,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Line {
    pub text: String,
    /// Lets a reader take only some lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub category: Option<&'static str>,
}

/// What one read took.
#[derive(Debug, Serialize)]
pub(crate) struct Taken {
    pub lines: Vec<Line>,
    /// Lines that are still unread.
    pub remaining: usize,
    /// Lines that were lost unread since the last read.
    pub overwritten: u64,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct Fill {
    pub unread: usize,
    pub capacity: usize,
    pub total: u64,
}

impl Default for Feed {
    fn default() -> Self {
        Self::holding(DEFAULT_CAPACITY)
    }
}

impl Feed {
    pub fn holding(capacity: usize) -> Self {
        Self { ring: Mutex::new(Ring { capacity, ..Ring::default() }), news: Notify::new() }
    }

    pub fn push(&self, text: impl Into<String>) {
        self.push_line(Line { text: text.into(), category: None });
    }

    pub fn push_line(&self, mut line: Line) {
        if line.text.len() > LONGEST_LINE {
            line.text = format!("{} [cut]", crate::secrets::cut_at_bytes(&line.text, LONGEST_LINE));
        }
        let mut ring = self.ring.lock();
        if ring.unread.len() == ring.capacity {
            ring.unread.pop_front();
            ring.overwritten += 1;
        }
        if let Some(category) = line.category {
            *ring.categories.entry(category).or_default() += 1;
        }
        ring.unread.push_back(line);
        ring.total += 1;
        self.news.notify_waiters();
    }

    /// Takes the oldest `wanted` lines that fit both limits, and at least one. The others stay unread.
    pub fn take(&self, most_lines: usize, most_chars: usize, wanted: impl Fn(&Line) -> bool) -> Taken {
        let mut ring = self.ring.lock();
        let (mut lines, mut chars, mut passed) = (Vec::new(), 0, Vec::new());
        while let Some(line) = ring.unread.pop_front() {
            if !wanted(&line) {
                passed.push(line);
                continue;
            }
            chars += line.text.len() + 1;
            if lines.len() == most_lines || chars > most_chars && !lines.is_empty() {
                passed.push(line);
                break;
            }
            lines.push(line);
        }
        passed.into_iter().rev().for_each(|line| ring.unread.push_front(line));
        Taken { lines, remaining: ring.unread.len(), overwritten: std::mem::take(&mut ring.overwritten) }
    }

    /// How many lines each category has had, read or not.
    pub fn categories(&self) -> BTreeMap<&'static str, u64> {
        self.ring.lock().categories.clone()
    }

    pub fn fill(&self) -> Fill {
        let ring = self.ring.lock();
        Fill { unread: ring.unread.len(), capacity: ring.capacity, total: ring.total }
    }
}

impl std::fmt::Display for Taken {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&crate::counted(self.lines.len(), "new line"))?;
        for (count, what) in [(self.remaining as u64, "more unread"), (self.overwritten, "lost unread")] {
            if count > 0 {
                write!(f, ", {count} {what}")?;
            }
        }
        self.lines.iter().try_for_each(|line| write!(f, "\n{}", line.text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_returned_counts_as_read() {
        let feed = Feed::holding(4);
        ["lost", "a", "skip", "b", "c"].into_iter().for_each(|text| feed.push(text));
        let taken = feed.take(2, 100, |line| line.text != "skip");
        assert_eq!(taken.to_string(), "2 new lines, 2 more unread, 1 lost unread\na\nb");
        assert_eq!(feed.take(9, 1, |_| true).to_string(), "1 new line, 1 more unread\nskip");
    }
}
