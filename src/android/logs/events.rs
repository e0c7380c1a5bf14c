//! The events buffer, whose records hold a tag number and typed values.

use std::{collections::HashMap, io::Write};

use super::Record;

pub(super) const TAGS_FILE: &str = "/system/etc/event-log-tags";
const DEEPEST_LIST: u8 = 16;
/// Following an app depends on this one, so it is known even where the file cannot be read.
const PROCESS_START: (u32, &str) = (30014, "am_proc_start");

/// Writes events out as `logcat` does.
pub(super) struct EventNames {
    names: HashMap<u32, String>,
    text: Vec<u8>,
}

impl EventNames {
    /// Takes the content of [`TAGS_FILE`].
    pub fn new(file: &str) -> Self {
        let listed = file.lines().filter_map(|line| {
            let mut words = line.split_whitespace();
            Some((words.next()?.parse().ok()?, words.next()?))
        });
        let names = [PROCESS_START].into_iter().chain(listed).map(|(number, name)| (number, name.into()));
        Self { names: names.collect(), text: Vec::new() }
    }

    pub fn spell<'a>(&'a mut self, mut event: Record<'a>) -> Record<'a> {
        let number = event.tag.try_into().map_or(0, u32::from_le_bytes);
        self.text.clear();
        match self.names.get(&number) {
            Some(name) => self.text.extend_from_slice(name.as_bytes()),
            None => _ = write!(self.text, "[{number}]"),
        }
        let tag_length = self.text.len();
        if !event.message.is_empty() && write_value(&mut event.message, &mut self.text, DEEPEST_LIST).is_none() {
            self.text.push(b'!');
        }
        (event.tag, event.message) = self.text.split_at(tag_length);
        event
    }
}

/// `None` if the value is cut short or malformed.
fn write_value(input: &mut &[u8], out: &mut Vec<u8>, depth: u8) -> Option<()> {
    fn take<const N: usize>(input: &mut &[u8]) -> Option<[u8; N]> {
        input.split_off(..N)?.try_into().ok()
    }
    match take(input)? {
        [0] => write!(out, "{}", i32::from_le_bytes(take(input)?)).ok(),
        [1] => write!(out, "{}", i64::from_le_bytes(take(input)?)).ok(),
        [2] => {
            let length = u32::from_le_bytes(take(input)?) as usize;
            out.extend_from_slice(&input[..length.min(input.len())]);
            input.split_off(..length).map(drop)
        }
        [3] => {
            let [count] = take(input)?;
            out.push(b'[');
            for index in 0..count {
                out.extend((index > 0).then_some(b','));
                write_value(input, out, depth.checked_sub(1)?)?;
            }
            out.write_all(b"]").ok()
        }
        [4] => write!(out, "{:.6}", f32::from_le_bytes(take(input)?)).ok(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{super::take_binary, *};

    fn spelled(tag: &[u8], message: &[u8]) -> String {
        let mut names = EventNames::new("# comment\n42 answer (value|1)\n");
        let record = names.spell(Record { tag, message, ..Record::default() });
        format!("{}: {}", record.tag.escape_ascii(), record.message.escape_ascii())
    }

    #[test]
    fn values_are_written_as_logcat_writes_them() {
        let list = b"\x03\x03\x00\xff\xff\xff\xff\x02\x02\0\0\0hi\x04\0\0\xc0\x3f\n";
        assert_eq!(spelled(b"\x2a\0\0\0", list), "answer: [-1,hi,1.500000]");
        assert_eq!(spelled(b"\x07\0\0\0", &list[..13]), "[7]: [-1,h!");
    }

    #[test]
    fn a_real_event_is_spelled_out() {
        let Some(file) = crate::corpus("logcat-binary").remove("v3-header-events.bin") else { return };
        let first = take_binary(&mut &file[..]).unwrap().unwrap();
        assert_eq!(spelled(first.tag, first.message), "[30011]: [0,19512,com.amazon.kindle]");
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_payload_gives_bounded_text(payload in prop::collection::vec(0u8..6, 0..200)) {
            prop_assert!(spelled(b"", &payload).len() < 20 + payload.len() * 12);
        }
    }
}
