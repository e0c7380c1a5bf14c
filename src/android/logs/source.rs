//! One run of `logcat`, cut into records.

use super::{Record, Time, parse_line, take_binary};
use crate::{Event, Output, Process, Result};

const LONGEST_LINE: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Binary,
    Text,
}

pub(super) struct Source {
    process: Process,
    format: Format,
    clock: Time,
    unread: Output,
}

impl Source {
    pub fn new(process: Process, format: Format, clock: Time) -> Self {
        Self { process, format, clock, unread: Output::default() }
    }

    /// Waits for output and gives its whole records to `each`. Returns `false` after a clean end. Cancel safe.
    pub async fn read(&mut self, mut each: impl FnMut(Record)) -> Result<bool> {
        let unread = &mut self.unread;
        match self.process.next().await? {
            Some(Event::Stdout(data)) => unread.stdout.extend_from_slice(&data),
            Some(Event::Stderr(data)) if unread.stderr.len() < LONGEST_LINE => unread.stderr.extend_from_slice(&data),
            Some(Event::Stderr(_)) => {}
            Some(Event::Exit(status)) => unread.exit = status,
            None if unread.exit == 0 && unread.stdout.is_empty() => return Ok(false),
            None => return Err(unread.failure("logcat")),
        }
        let mut rest = &unread.stdout[..];
        if self.format == Format::Binary {
            while let Some(record) = take_binary(&mut rest)? {
                each(record);
            }
        } else {
            let lines;
            (lines, rest) = rest.split_at(memchr::memrchr(b'\n', rest).map_or(0, |at| at + 1));
            lines.split(|byte| *byte == b'\n').filter_map(|line| parse_line(line, self.clock)).for_each(each);
        }
        let used = unread.stdout.len() - rest.len();
        unread.stdout.drain(..used);
        if unread.stdout.len() > LONGEST_LINE { Err(unread.failure("logcat")) } else { Ok(true) }
    }
}
