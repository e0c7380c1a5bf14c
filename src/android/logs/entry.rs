//! One log message: borrowed while it is filtered, owned once it has passed.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};

use super::Time;

/// How serious a message is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[allow(missing_docs)]
pub enum Priority {
    #[default]
    #[serde(rename = "V")]
    Verbose,
    #[serde(rename = "D")]
    Debug,
    #[serde(rename = "I")]
    Info,
    #[serde(rename = "W")]
    Warn,
    #[serde(rename = "E")]
    Error,
    #[serde(rename = "F")]
    Fatal,
}

impl Priority {
    const ALL: [Self; 6] = [Self::Verbose, Self::Debug, Self::Info, Self::Warn, Self::Error, Self::Fatal];
    const LETTERS: [u8; 6] = *b"VDIWEF";

    /// The priority that `logcat` writes as `letter`.
    pub fn from_letter(letter: u8) -> Option<Self> {
        Self::LETTERS.iter().position(|known| *known == letter).map(|at| Self::ALL[at])
    }

    pub(super) fn from_byte(byte: u8) -> Self {
        Self::ALL[usize::from(byte.clamp(2, 7) - 2)]
    }

    /// The letter that `logcat` writes.
    pub fn letter(self) -> char {
        Self::LETTERS[self as usize].into()
    }
}

/// One of the device's logs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Buffer {
    /// What apps write.
    Main,
    /// Telephony.
    Radio,
    /// The system's structured events.
    Events,
    /// What the framework writes, ANR reports included.
    System,
    /// Java and native crash reports.
    Crash,
    /// The kernel's messages, which only debug builds keep here.
    Kernel,
}

impl Buffer {
    /// Every buffer but the kernel's, in the order of their ids.
    pub const ALL: [Self; 5] = [Self::Main, Self::Radio, Self::Events, Self::System, Self::Crash];

    /// The name that `logcat -b` takes.
    pub fn name(self) -> &'static str {
        ["main", "radio", "events", "system", "crash", "kernel"][self as usize]
    }
}

/// A message that still lies in the bytes it was parsed from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Record<'a> {
    /// The buffer that holds it, which only the binary form gives.
    pub buffer: Option<Buffer>,
    /// Time since the Unix epoch.
    pub time: Duration,
    /// The process that wrote it.
    pub pid: u32,
    /// The thread that wrote it.
    pub tid: u32,
    /// The writer's user id, which Android 6 and earlier do not give.
    pub uid: Option<u32>,
    /// How serious it is.
    pub priority: Priority,
    /// The tag, which may not be UTF-8.
    pub tag: &'a [u8],
    /// The message, which may span lines and may not be UTF-8.
    pub message: &'a [u8],
}

impl Record<'_> {
    /// Copies the record, with its time in the zone of `clock`.
    pub fn to_entry(&self, clock: Time) -> Entry {
        Entry {
            time: clock.at(self.time),
            pid: self.pid,
            tid: self.tid,
            uid: self.uid,
            priority: self.priority,
            tag: String::from_utf8_lossy(self.tag).into_owned(),
            message: String::from_utf8_lossy(self.message.trim_ascii_end()).into_owned(),
        }
    }
}

/// A log message. It prints as `logcat -v threadtime` would print it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Entry {
    /// When it was written.
    pub time: Time,
    /// The process that wrote it.
    pub pid: u32,
    /// The thread that wrote it.
    pub tid: u32,
    /// The writer's user id, where the device gives it.
    pub uid: Option<u32>,
    /// How serious it is.
    #[serde(rename = "level")]
    pub priority: Priority,
    /// The tag.
    pub tag: String,
    /// The message, which may span lines.
    pub message: String,
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { time, pid, tid, tag, .. } = self;
        for (number, line) in self.message.split('\n').enumerate() {
            let newline = if number == 0 { "" } else { "\n" };
            write!(f, "{newline}{time} {pid:5} {tid:5} {} {tag:<8}: {line}", self.priority.letter())?;
        }
        Ok(())
    }
}
