//! Messages in logcat's formats, or as JSON.

use std::{io::Write, time::Duration};

use crate::{
    android::logs::{Buffer, Gap, Record, Time},
    cli::output::for_terminal,
};

/// From verbose to fatal.
const COLOURS: [&str; 6] = ["\x1b[2m", "\x1b[34m", "\x1b[32m", "\x1b[33m", "\x1b[31m", "\x1b[1;31m"];
const PLAIN: &[u8] = b"\x1b[0m";

#[derive(Clone, Copy, PartialEq, Default)]
enum Layout {
    Brief,
    Long,
    Process,
    Raw,
    Tag,
    Thread,
    #[default]
    ThreadTime,
    Time,
}

#[derive(Default)]
pub(super) struct Printer {
    /// Whether to announce each buffer's first message.
    pub dividers: bool,
    layout: Layout,
    json: bool,
    terminal: bool,
    colour: bool,
    epoch: bool,
    year: bool,
    uid: bool,
    microseconds: bool,
    begun: Vec<Buffer>,
    /// The last whole second, and its text. Most messages share it with the one before.
    second: Option<(Time, String)>,
}

impl Printer {
    /// `None` if a format is one that only the device knows.
    pub fn new(formats: &[String], json: bool, terminal: bool) -> Option<Self> {
        let colour = terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let mut printer = Self { dividers: true, json, terminal, colour, ..Self::default() };
        for format in formats.iter().flat_map(|formats| formats.split_whitespace()) {
            match format {
                "brief" => printer.layout = Layout::Brief,
                "long" => printer.layout = Layout::Long,
                "process" => printer.layout = Layout::Process,
                "raw" => printer.layout = Layout::Raw,
                "tag" => printer.layout = Layout::Tag,
                "thread" => printer.layout = Layout::Thread,
                "threadtime" => printer.layout = Layout::ThreadTime,
                "time" => printer.layout = Layout::Time,
                "color" | "colour" => printer.colour = true,
                "epoch" => printer.epoch = true,
                "uid" => printer.uid = true,
                "usec" => printer.microseconds = true,
                "year" => printer.year = true,
                _ => return None,
            }
        }
        Some(printer)
    }

    pub fn gap(&self, gap: Gap, out: &mut Vec<u8>) {
        _ = if self.json { writeln!(out, "{}", serde_json::json!({"gap": gap})) } else { writeln!(out, "{gap}") };
    }

    pub fn record(&mut self, record: &Record, clock: Time, out: &mut Vec<u8>) {
        if self.json {
            serde_json::to_writer(&mut *out, &record.to_entry(clock)).expect("an entry is plain data");
            return out.push(b'\n');
        }
        if let Some(buffer) = record.buffer.filter(|buffer| self.dividers && !self.begun.contains(buffer)) {
            self.begun.push(buffer);
            _ = writeln!(out, "--------- beginning of {}", buffer.name());
        }
        let start = out.len();
        if self.colour {
            out.extend(COLOURS[record.priority as usize].bytes());
        }
        self.prefix(record, clock, out);
        let prefix = start..out.len();
        let message = record.message.strip_suffix(b"\n").unwrap_or(record.message);
        let mut from = 0;
        for end in memchr::memchr_iter(b'\n', message).chain([message.len()]) {
            if from > 0 && self.layout != Layout::Long {
                out.extend_from_within(prefix.clone());
            }
            self.text(&message[from..end], out);
            if self.layout == Layout::Process {
                out.extend(b"  (");
                self.text(record.tag, out);
                out.push(b')');
            }
            if self.colour && (self.layout != Layout::Long || end == message.len()) {
                out.extend(PLAIN);
            }
            out.push(b'\n');
            from = end + 1;
        }
        out.extend((self.layout == Layout::Long).then_some(b'\n'));
    }

    /// In a pattern `T` is the time, `P` the pid, `H` the thread, `L` the level and `G` the tag.
    fn prefix(&mut self, record: &Record, clock: Time, out: &mut Vec<u8>) {
        let pattern = match self.layout {
            Layout::Brief => "L/G(P): ",
            Layout::Long => "[ T P:H L/G ]\n",
            Layout::Process => "L(P) ",
            Layout::Raw => "",
            Layout::Tag => "L/G: ",
            Layout::Thread => "L(P:H) ",
            Layout::ThreadTime => "T P H L G: ",
            Layout::Time => "T L/G(P): ",
        };
        for part in pattern.bytes() {
            match part {
                b'T' => self.time(clock.at(record.time), out),
                b'P' => {
                    if let Some(uid) = record.uid.filter(|_| self.uid) {
                        number(uid, 5, b' ', out);
                        out.push(if self.layout == Layout::ThreadTime { b' ' } else { b':' });
                    }
                    number(record.pid, 5, b' ', out);
                }
                b'H' => number(record.tid, 5, b' ', out),
                b'L' => out.push(record.priority.letter() as u8),
                b'G' => {
                    self.text(record.tag, out);
                    out.resize(out.len() + 8usize.saturating_sub(record.tag.len()), b' ');
                }
                literal => out.push(literal),
            }
        }
    }

    fn time(&mut self, time: Time, out: &mut Vec<u8>) {
        let second = time.at(Duration::from_secs(time.unix.as_secs()));
        self.second.take_if(|(known, _)| *known != second);
        let (_, text) = self.second.get_or_insert_with(|| match (self.epoch, self.year) {
            (true, _) => (second, format!("{:19}.", second.unix.as_secs())),
            (_, true) => (second, second.with_year() + "."),
            _ => (second, second.with_year()["YYYY-".len()..].to_owned() + "."),
        });
        out.extend_from_slice(text.as_bytes());
        match self.microseconds {
            true => number(time.unix.subsec_micros(), 6, b'0', out),
            false => number(time.unix.subsec_millis(), 3, b'0', out),
        }
    }

    /// Any app can write to the log, so on a terminal its control characters are spelled out.
    fn text(&self, text: &[u8], out: &mut Vec<u8>) {
        match self.terminal {
            true => out.extend(for_terminal(&String::from_utf8_lossy(text)).bytes()),
            false => out.extend_from_slice(text),
        }
    }
}

/// A number padded on the left, several times faster than `write!`.
fn number(mut value: u32, width: usize, fill: u8, out: &mut Vec<u8>) {
    let length = value.checked_ilog10().unwrap_or(0) as usize + 1;
    out.resize(out.len() + width.max(length), fill);
    for digit in out.iter_mut().rev().take(length) {
        (*digit, value) = (b'0' + (value % 10) as u8, value / 10);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::android::logs::Priority;

    fn printed(formats: &str, terminal: bool, message: &str) -> String {
        let (time, priority, message) = (Duration::new(1_700_000_000, 5_006_000), Priority::Warn, message.as_bytes());
        let record =
            Record { buffer: None, time, pid: 12, tid: 123_456, uid: Some(10_001), priority, tag: b"Net", message };
        let mut out = Vec::new();
        Printer::new(&[formats.into()], false, terminal).unwrap().record(&record, Time::default(), &mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn formats_are_those_of_liblog() {
        let cases = [
            ("", "11-14 22:13:20.005    12 123456 W Net     : a\n11-14 22:13:20.005    12 123456 W Net     : b\n"),
            ("brief uid", "W/Net     (10001:   12): a\nW/Net     (10001:   12): b\n"),
            ("long year usec", "[ 2023-11-14 22:13:20.005006    12:123456 W/Net      ]\na\nb\n\n"),
            ("process", "W(   12) a  (Net)\nW(   12) b  (Net)\n"),
            ("raw color", "\x1b[33ma\x1b[0m\n\x1b[33mb\x1b[0m\n"),
            ("tag", "W/Net     : a\nW/Net     : b\n"),
            ("thread", "W(   12:123456) a\nW(   12:123456) b\n"),
        ];
        for (formats, expected) in cases {
            assert_eq!(printed(formats, false, "a\nb\n"), expected, "{formats}");
        }
        assert_eq!(printed("time epoch", false, ""), "         1700000000.005 W/Net     (   12): \n");
    }

    #[test]
    fn a_message_cannot_drive_a_terminal() {
        assert!(printed("raw", true, "\x1b[2J").contains("\\u{1b}[2J"));
    }
}
