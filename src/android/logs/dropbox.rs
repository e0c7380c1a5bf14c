//! Android's drop box: crash and ANR reports that outlive the log, and that need no root.

use futures_util::future::try_join_all;
use serde::Serialize;

use super::{Logs, Time, is_process_of};
use crate::{Code, Error, Result, command};

const DIVIDER: &str = "========================================\n";
const EXCERPT_LINES: usize = 15;

/// One crash, ANR or tombstone in the drop box.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct DropboxEntry {
    /// The device's local time, as `YYYY-MM-DD HH:MM:SS`.
    pub time: String,
    /// Such as `data_app_anr`.
    pub tag: String,
    /// The process that failed.
    pub process: Option<String>,
    /// The lines that say most: the innermost cause, the signal and backtrace, or the stack of the main thread.
    pub excerpt: Vec<String>,
}

impl Logs<'_> {
    /// The drop box's crashes, ANRs and tombstones, newest first.
    pub async fn dropbox(&self, package: Option<&str>, since: Option<Time>) -> Result<Vec<DropboxEntry>> {
        let listing = self.device.query(command!("dumpsys", "dropbox")).await?;
        if !listing.contains("Drop box contents") {
            return Err(Error::new(Code::Unsupported, "the device has no drop box that the shell may read"));
        }
        let is_failure = |tag: &&str| tag.ends_with("_crash") || tag.ends_with("_anr") || *tag == "SYSTEM_TOMBSTONE";
        let mut tags: Vec<&str> = listing.lines().filter_map(heading).map(|(_, tag)| tag).filter(is_failure).collect();
        tags.sort();
        tags.dedup();
        let print = |tag| self.device.query(command!("dumpsys", "dropbox", "--print", tag));
        let mut entries: Vec<_> = try_join_all(tags.iter().map(print)).await?.iter().flat_map(|it| parse(it)).collect();
        let since = since.map(Time::with_year).unwrap_or_default();
        entries.retain(|entry| {
            let process = entry.process.as_deref().unwrap_or_default();
            entry.time >= since && package.is_none_or(|package| is_process_of(package, process))
        });
        entries.sort_by(|a, b| a.time.cmp(&b.time));
        entries.reverse();
        Ok(entries)
    }
}

/// The time and tag in `2024-01-31 10:00:00 data_app_anr (text, 12 bytes)`.
fn heading(line: &str) -> Option<(&str, &str)> {
    let (time, rest) = line.split_at_checked(19).filter(|(time, _)| time.starts_with(|c: char| c.is_ascii_digit()))?;
    let tag = rest.strip_prefix(' ')?.split_once(" (")?.0;
    tag.starts_with(|c: char| c.is_ascii_alphabetic()).then_some((time, tag))
}

fn parse(printed: &str) -> Vec<DropboxEntry> {
    let entry = |text: &str| {
        let (first, body) = text.split_once('\n').unwrap_or((text, ""));
        let (time, tag) = heading(first)?;
        let named = |line| super::crash::named_process(line).map(|(process, _)| process);
        let process = body.lines().find_map(|line| line.strip_prefix("Process: ").or_else(|| named(line)));
        Some(DropboxEntry {
            time: time.into(),
            tag: tag.into(),
            process: process.map(Into::into),
            excerpt: excerpt(body),
        })
    };
    printed.replace("\r\n", "\n").split(DIVIDER).skip(1).filter_map(entry).collect()
}

fn excerpt(body: &str) -> Vec<String> {
    let from = |start: Option<usize>| start.map(|start| body[start..].trim_start());
    let reasons = ["Subject: ", "signal ", "Abort message: "];
    let reasons = reasons.iter().filter_map(|reason| body.lines().find(|line| line.starts_with(reason)));
    let stack = from(body.find("\nbacktrace:"))
        .or_else(|| from(body.find("\n\"main\" ")))
        .or_else(|| from(body.rfind("\nCaused by: ")))
        .or_else(|| from(body.find("\n\n")))
        .unwrap_or(body);
    let stack = stack.lines().take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("  | "));
    reasons.chain(stack).take(EXCERPT_LINES).map(|line| line.trim().into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(body: &str) -> DropboxEntry {
        parse(&format!("Drop box contents: 1\n\n{DIVIDER}2024-01-31 10:00:00 data_app_anr (text, 9 bytes)\n{body}"))
            .remove(0)
    }

    #[test]
    fn an_anr_shows_its_main_thread() {
        let anr =
            entry("Process: a.b\nSubject: slow\n\n\"pool\" prio=5\n\n\"main\" Blocked\n  | x\n  at a.b.M.run\n\nmore");
        assert_eq!((anr.process.as_deref(), &*anr.tag), (Some("a.b"), "data_app_anr"));
        assert_eq!(anr.excerpt, ["Subject: slow", "\"main\" Blocked", "at a.b.M.run"]);
    }

    #[test]
    fn real_reports_give_their_process_and_cause() {
        for kind in ["dropbox", "tombstone"] {
            for (name, body) in crate::corpus(kind) {
                let (body, expected) = (String::from_utf8_lossy(&body), crate::expected(kind, &name));
                let Some(cause) = expected.get("signal").or(expected.get("exception")) else {
                    assert_eq!(body.lines().filter_map(heading).count().to_string(), expected["entry_count"]);
                    assert_eq!(body.lines().find_map(heading).unwrap().1, expected["first_entry_tag"]);
                    continue;
                };
                assert_eq!(entry(&body).process.as_ref(), expected.get("process"), "{name}");
                let excerpt = entry(&body).excerpt.concat();
                assert!(excerpt.contains(cause), "{name}");
                assert!(expected.get("fault_addr").is_none_or(|address| excerpt.contains(address)), "{name}");
            }
        }
        for (name, trace) in crate::corpus("anr") {
            if let Some(state) = crate::expected("anr", &name).get("first_main_thread_state") {
                let excerpt = entry(&String::from_utf8_lossy(&trace)).excerpt;
                let main = excerpt.iter().find(|line| line.starts_with("\"main\" "));
                assert!(main.is_some_and(|line| line.ends_with(state)), "{name}: {excerpt:?}");
            }
        }
        if let Some(trace) = crate::corpus("anr").get("app-main-blocked.txt") {
            assert!(entry(&String::from_utf8_lossy(trace)).excerpt[1].ends_with("(MainActivity.java:177)"));
        }
    }
}
