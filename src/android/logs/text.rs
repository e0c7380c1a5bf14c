//! The lines of `logcat -v threadtime`, with or without the uid column.

use super::{Priority, Record, Time, time::number};

/// Parses one line, dating it by `clock`. Dividers and other lines that are not log messages give `None`.
pub fn parse_line(line: &[u8], clock: Time) -> Option<Record<'_>> {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    let (time, mut rest) = line.split_at(14 + memchr::memchr(b' ', line.get(14..)?)?);
    let mut word = || {
        let start = rest.trim_ascii_start();
        let (word, after) = start.split_at(memchr::memchr(b' ', start)?);
        rest = &after[1..];
        Some(word)
    };
    let (uid, pid, tid, letter) = match (word()?, word()?, word()?) {
        (pid, tid, letter @ [b'A'..=b'Z']) => (None, pid, tid, letter),
        (uid, pid, tid) => (number(uid), pid, tid, word()?),
    };
    // A tag may hold colons, but hardly one followed by a space.
    let colon = memchr::memchr_iter(b':', rest).find(|at| matches!(rest.get(at + 1), None | Some(b' ')))?;
    Some(Record {
        buffer: None,
        time: clock.nearest(time)?,
        pid: number(pid)?,
        tid: number(tid)?,
        uid,
        priority: Priority::from_letter(*letter.first()?)?,
        tag: rest[..colon].trim_ascii_end(),
        message: rest.get(colon + 2..).unwrap_or_default(),
    })
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;

    use super::{
        super::{Crash, CrashKind, Entry},
        *,
    };

    pub fn clock() -> Time {
        Time::from_date("1700000000+0100").unwrap()
    }

    pub fn records(log: &[u8]) -> impl Iterator<Item = Record<'_>> {
        log.split(|byte| *byte == b'\n').filter_map(|line| parse_line(line, clock()))
    }

    pub fn entries(log: &[u8]) -> Vec<Entry> {
        records(log).map(|record| record.to_entry(clock())).collect()
    }

    #[test]
    fn a_line_prints_as_it_was_read() {
        let line = "11-14 10:00:01.250   812   830 W Net:io  : lost: 3 packets";
        let entry = &entries(format!("--------- beginning of main\r\n{line}\r\n").as_bytes())[0];
        assert_eq!((&*entry.tag, &*entry.message), ("Net:io", "lost: 3 packets"));
        assert_eq!(entry.to_string(), line);
    }

    #[test]
    fn the_uid_column_is_optional() {
        let log = entries(b"11-14 10:00:01.250 10123 5 6 I A: x\n11-14 10:00:01.250  root 5 6 I         :");
        assert_eq!(log.iter().map(|entry| (entry.uid, entry.pid)).collect::<Vec<_>>(), [(Some(10_123), 5), (None, 5)]);
    }

    #[test]
    fn real_captures_give_their_expected_values() {
        // We never ask for `-v time`.
        for (name, log) in crate::corpus("logcat").into_iter().filter(|(name, _)| !name.starts_with("time-format")) {
            let entries = entries(&log);
            let crashes = Crash::find_all(&entries);
            let of_kind = |kind| crashes.iter().filter(move |crash| crash.kind == kind);
            let count = |wanted: fn(&&Entry) -> bool| entries.iter().filter(wanted).count().to_string();
            for (field, expected) in crate::expected("logcat", &name) {
                let has_it = |text: &String| text.contains(&expected);
                let first_has_it = |kind| {
                    of_kind(kind).next().is_some_and(|crash| has_it(&crash.message) || crash.stack.iter().any(has_it))
                };
                let holds = match &*field {
                    "log_line_count" => count(|_| true) == expected,
                    "level_E_line_count" => count(|it| it.priority == Priority::Error) == expected,
                    "avc_denied_line_count" => {
                        count(|it| it.message.contains("avc:") && it.message.contains("denied")) == expected
                    }
                    "rilj_line_count" => count(|it| it.tag == "RILJ") == expected,
                    "first_at_csq_reply" => {
                        entries.iter().find(|it| it.message.contains("+CSQ:")).is_some_and(|it| has_it(&it.message))
                    }
                    "java_crash_count" => of_kind(CrashKind::Java).count().to_string() == expected,
                    "first_crash_exception" => first_has_it(CrashKind::Java),
                    "first_fatal_signal" => first_has_it(CrashKind::Native),
                    "first_anr_process" => of_kind(CrashKind::Anr).next().is_some_and(|anr| anr.is_of(&expected)),
                    _ => panic!("{field} is not checked"),
                };
                assert!(holds, "{name}: {field} is not {expected}");
            }
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_message_is_kept(message in "[^\r\n]*", noise: Vec<u8>) {
            let line = format!("11-14 10:00:01.250 1 2 D Tag: {message}");
            prop_assert_eq!(parse_line(line.as_bytes(), clock()).unwrap().message, message.as_bytes());
            parse_line(&[&line.as_bytes()[..19], &noise].concat(), clock());
        }
    }
}
