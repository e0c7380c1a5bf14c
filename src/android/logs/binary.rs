//! The records of `logcat -B`, in all four header versions.

use std::time::Duration;

use super::{Buffer, Priority, Record};
use crate::{Code, Error, Result};

const V1_HEADER: usize = 20;
const LONGEST_HEADER: usize = 100;
const LONGEST_RECORD: usize = 5120;

/// Takes one record off the front of `input`, or `None` while it is incomplete.
///
/// A record of the events buffer is left as it was stored: its tag is a four-byte number, and its message a typed value.
pub fn take_binary<'a>(input: &mut &'a [u8]) -> Result<Option<Record<'a>>> {
    let Some(&[a, b, c, d]) = input.first_chunk() else { return Ok(None) };
    let payload_size = usize::from(u16::from_le_bytes([a, b]));
    let header_size = match usize::from(u16::from_le_bytes([c, d])) {
        0 => V1_HEADER,
        size => size,
    };
    if !(V1_HEADER..=LONGEST_HEADER).contains(&header_size) || header_size + payload_size > LONGEST_RECORD {
        let start = String::from_utf8_lossy(&input[..input.len().min(200)]);
        return Err(Error::new(Code::CommandFailed, format!("logcat did not give log records: {start:?}")));
    }
    let Some((record, rest)) = input.split_at_checked(header_size + payload_size) else { return Ok(None) };
    *input = rest;

    let (header, payload) = record.split_at(header_size);
    let word = |at: usize| header.get(at..)?.first_chunk().copied().map(u32::from_le_bytes);
    let [pid, tid, seconds, nanos] = [4, 8, 12, 16].map(|at| word(at).unwrap_or_default());
    let buffer = word(20).and_then(|id| Buffer::ALL.get(id as usize).copied());
    let (priority, (tag, message)) = if buffer == Some(Buffer::Events) {
        (Priority::Info, payload.split_at(payload.len().min(4)))
    } else {
        let (priority, text) = payload.split_first().unwrap_or((&0, &[]));
        let (tag, message) = until_nul(text);
        (Priority::from_byte(*priority), (tag, until_nul(message).0))
    };
    let time = Duration::new(seconds.into(), nanos);
    Ok(Some(Record { buffer, time, pid, tid, uid: word(24), priority, tag, message }))
}

fn until_nul(bytes: &[u8]) -> (&[u8], &[u8]) {
    memchr::memchr(0, bytes).map_or((bytes, &[]), |at| (&bytes[..at], &bytes[at + 1..]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn encode(header_size: u16, payload: &[u8]) -> Vec<u8> {
        let mut bytes = [payload.len() as u16, header_size].map(u16::to_le_bytes).concat();
        bytes.extend([7u32, 8, 1000, 5, 0, 10_123, 0].map(u32::to_le_bytes).concat());
        bytes.truncate(header_size.max(20).into());
        [&bytes, payload].concat()
    }

    #[test]
    fn every_header_version_is_read() {
        for (header_size, uid) in [(0, None), (24, None), (28, Some(10_123)), (32, Some(10_123))] {
            let bytes = encode(header_size, b"\x06Tag\0two\nlines\0");
            let expected = Record {
                buffer: (header_size > 0).then_some(Buffer::Main),
                time: Duration::new(1000, 5),
                pid: 7,
                tid: 8,
                uid,
                priority: Priority::Error,
                tag: b"Tag",
                message: b"two\nlines",
            };
            assert_eq!(take_binary(&mut &bytes[..]).unwrap(), Some(expected));
        }
    }

    #[test]
    fn a_partial_record_is_left_in_place() {
        let bytes = encode(28, b"\x04Tag\0no last NUL");
        for length in 0..bytes.len() {
            let mut input = &bytes[..length];
            assert_eq!((take_binary(&mut input).unwrap(), input.len()), (None, length));
        }
        assert_eq!(take_binary(&mut &bytes[..]).unwrap().unwrap().message, b"no last NUL");
    }

    #[test]
    fn text_in_place_of_records_is_quoted_in_the_error() {
        assert!(take_binary(&mut &b"Unrecognized Option"[..]).unwrap_err().message().contains("Unrecognized"));
    }

    #[test]
    fn real_captures_give_their_expected_values() {
        for (name, file) in crate::corpus("logcat-binary") {
            // A terminal changed these on their way; we never read through one.
            let kept = (0..file.len()).filter(|at| !(name.contains("crlf") && file[*at..].starts_with(b"\r\n")));
            let bytes: Vec<u8> = kept.map(|at| file[at]).collect();
            let mut input = &bytes[..];
            let records: Vec<_> = std::iter::from_fn(|| take_binary(&mut input).unwrap()).collect();
            for (field, expected) in crate::expected("logcat-binary", &name) {
                let found = match &*field {
                    "entry_count" => records.len().to_string(),
                    "first_pid" => records[0].pid.to_string(),
                    "first_epoch_seconds" => records[0].time.as_secs().to_string(),
                    "first_tag" => String::from_utf8_lossy(records[0].tag).into(),
                    "first_event_tag_id" => u32::from_le_bytes(records[0].tag.try_into().unwrap()).to_string(),
                    _ => panic!("{field} is not checked"),
                };
                assert_eq!(found, expected, "{name}: {field}");
            }
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_payload_is_consumed_whole(payload: Vec<u8>) {
            let bytes = encode(28, &payload);
            let mut input = &bytes[..];
            prop_assert!(take_binary(&mut input).unwrap().is_some() && input.is_empty());
        }
    }
}
