//! `dumpsys`, which exits 0 when a service is missing, refuses or runs out of time.

use std::fmt::Display;

use crate::{Code, Device, Error, Output, Result, command};

impl Device {
    /// A service's report. The words must only read: the command is repeated if the link was dead.
    pub async fn dumpsys(&self, words: &[&str]) -> Result<String> {
        report(self.repeat_if_lost(|| self.run(command!("dumpsys").args(words))).await?)
    }

    /// The first `limit` bytes of a report, and whether it has more. It is never repeated, so the words may change things.
    pub async fn dumpsys_within(&self, words: &[impl Display], limit: usize) -> Result<(String, bool)> {
        let (output, is_cut) = self.as_shell().output_within(command!("dumpsys").args(words), limit).await?;
        Ok((report(output)?, is_cut))
    }

    /// The names of the running services.
    pub async fn services(&self) -> Result<Vec<String>> {
        let listing = self.dumpsys(&["-l"]).await?;
        Ok(listing.lines().filter(|line| line.starts_with(' ')).map(|line| line.trim().into()).collect())
    }
}

fn report(output: Output) -> Result<String> {
    let (text, complaint) = (output.text(), output.error_text());
    let mut openings = text.trim_start().lines().take(1).chain(complaint.lines());
    let refusal = openings.find_map(|line| match line {
        _ if line.starts_with("Can't find service") => Some((Code::Unsupported, line)),
        _ if line.starts_with("Permission Denial") => Some((Code::PermissionDenied, line)),
        _ if line.starts_with("Error dumping service info") => Some((Code::CommandFailed, line)),
        _ => None,
    });
    let cut_off =
        || text.lines().rev().take(4).find(|line| line.starts_with("*** SERVICE") && line.contains("TIMEOUT"));
    match refusal.or_else(|| Some((Code::Timeout, cut_off()?))) {
        Some((code, words)) => Err(Error::new(code, format!("`dumpsys` said: {}", crate::printable(words)))),
        None if output.exit != 0 => Err(output.failure("dumpsys")),
        None => Ok(text.into()),
    }
}

/// The error for output that lacks what it should hold.
pub(crate) fn lacks(source: &str, what: &str) -> Error {
    Error::new(Code::CommandFailed, format!("`{source}` gave no {what}"))
}

/// The number that `text` starts with, before any unit.
pub(crate) fn leading<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.trim_start().split(|c: char| !c.is_ascii_digit() && c != '.' && c != '-').next()?.parse().ok()
}

/// The number after the first `key` in `text`.
pub(crate) fn number_after<T: std::str::FromStr>(text: &str, key: &str) -> Option<T> {
    leading(text.split_once(key)?.1)
}

/// What lies between the first `start` and the next `end`, or the end of `text`.
pub(crate) fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split(end).next()?.trim())
}
