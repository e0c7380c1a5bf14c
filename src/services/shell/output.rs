//! What a finished command printed, and what its failure means.

use std::borrow::Cow;

use super::Event;
use crate::{Code, Error, Result};

/// Room for the largest raw screenshot.
const MAX_OUTPUT: usize = 256 << 20;
/// How much of a failed command's words goes into an error.
const EXCERPT_CHARS: usize = 500;

/// What a command printed and how it ended. Before Android 7, stderr is mixed into stdout.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Output {
    /// Its standard output, byte for byte.
    pub stdout: Vec<u8>,
    /// Its standard error.
    pub stderr: Vec<u8>,
    /// Its exit status. Many Android commands exit 0 when they fail.
    pub exit: u8,
}

impl Output {
    /// Stdout as text.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.stdout)
    }

    /// Stderr as text.
    pub fn error_text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.stderr)
    }

    /// The output if `program` exited 0, and otherwise its [`failure`](Self::failure).
    pub(crate) fn checked(self, program: &str) -> Result<Self> {
        if self.exit == 0 { Ok(self) } else { Err(self.failure(program)) }
    }

    /// An error in the command's own words.
    pub(crate) fn failure(&self, program: &str) -> Error {
        let words = if self.stderr.trim_ascii().is_empty() { self.text() } else { self.error_text() };
        let words: String = words.trim().chars().take(EXCERPT_CHARS).collect();
        if self.exit == 127 {
            // As in `sh: dumpsys: not found`. The program may be `su`, or the first of several.
            let named =
                words.lines().find(|line| line.ends_with("not found")).and_then(|line| line.rsplit(": ").nth(1));
            let missing = crate::printable(named.unwrap_or(program));
            return Error::lacking(&missing, format!("this device lacks a command that is needed: {missing}"));
        }
        let words = if words.is_empty() { format!("it exited {} and gave no reason", self.exit) } else { words };
        Error::from_device(format!("`{program}` failed: {words}"))
    }

    /// Adds an event, and says whether it was the last.
    pub(crate) fn absorb(&mut self, event: Event) -> Result<bool> {
        match event {
            Event::Stdout(data) => self.stdout.extend_from_slice(&data),
            Event::Stderr(data) => self.stderr.extend_from_slice(&data),
            Event::Exit(status) => {
                self.exit = status;
                return Ok(true);
            }
        }
        if self.stdout.len() + self.stderr.len() > MAX_OUTPUT {
            let error = Error::new(Code::LimitReached, format!("a command printed more than {} MiB", MAX_OUTPUT >> 20));
            return Err(error.with_hint("stream its output, or write it to a file and pull that"));
        }
        Ok(false)
    }
}
