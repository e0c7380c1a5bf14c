//! The output of `am instrument -w -r`: blocks of `key=value`, each closed by a code.

use std::{
    collections::{HashMap, VecDeque},
    time::{Duration, Instant},
};

use super::{Status, TestEvent, TestId, TestResult};

/// A value is cut here. The runner itself cuts stack traces at 64 kB.
const LONGEST_VALUE: usize = 128 << 10;
/// Longer than a value and its key, so that a line that is cut makes a value that is marked as cut.
const LONGEST_LINE: usize = 2 * LONGEST_VALUE;
const CUT: &str = "\n[cut at 128 KiB]";
const LONGEST_STRAY_TEXT: usize = 500;
const KEYS: [&str; 8] = ["class", "test", "numtests", "stack", "stream", "Error", "shortMsg", "longMsg"];
/// `Activity.RESULT_OK`: the runner reached its end, with or without failures.
const COMPLETED: i32 = -1;
/// What the runner writes when it dies of its own exception, and still ends with [`COMPLETED`].
const FATAL: &str = "Fatal exception when running tests";

#[derive(Default)]
pub(super) struct Parser {
    pub events: VecDeque<TestEvent>,
    line: Vec<u8>,
    block: HashMap<&'static str, String>,
    open: Open,
    running: Option<(TestId, Instant)>,
    expected: usize,
    finished: usize,
    /// The first thing said to have gone wrong with the run itself.
    error: Option<String>,
    stray: String,
    code: Option<i32>,
}

/// The value that a line with no prefix continues.
#[derive(Default, Clone, Copy)]
enum Open {
    #[default]
    None,
    Unwanted,
    Key(&'static str),
}

impl Parser {
    pub fn feed(&mut self, data: &[u8]) {
        for piece in data.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend_from_slice(&piece[..piece.len().min(LONGEST_LINE - self.line.len())]);
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    /// Notes text that is no part of the protocol, in case nothing else explains a failure.
    pub fn note(&mut self, text: &str) {
        let room = LONGEST_STRAY_TEXT.saturating_sub(self.stray.len());
        self.stray.push_str(crate::secrets::cut_at_bytes(text, room));
    }

    /// Ends the running test, and says what was wrong with the run. `cut` is why the output stopped, if not by itself.
    pub fn finish(&mut self, cut: Option<String>) -> Option<String> {
        if cut.is_none() && !self.line.is_empty() {
            self.end_line();
        }
        let crash = self.value("longMsg").or(self.value("shortMsg")).map(|why| format!("the run crashed: {why}"));
        let fatal = self.value("stream").and_then(|text| Some(text[text.find(FATAL)?..].to_owned()));
        let problem = self.error.take().or(crash).or(fatal).or_else(|| match self.code {
            None => cut.or_else(|| match self.stray.trim() {
                "" => Some("the output ended before the run did".into()),
                words => Some(format!("the output ended before the run did: {words}")),
            }),
            Some(COMPLETED) if self.running.is_some() => Some("the run ended in the middle of a test".into()),
            Some(COMPLETED) if self.finished < self.expected => {
                Some(format!("only {} of {} tests were reported", self.finished, self.expected))
            }
            Some(COMPLETED) => None,
            Some(code) => Some(format!("the runner ended with code {code}")),
        })?;
        let Some((id, _)) = self.running.clone() else { return Some(problem) };
        let named = format!("{problem} (during {id})");
        self.end_test(id, Status::Errored, Some(problem));
        Some(named)
    }

    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        let line = String::from_utf8_lossy(&line);
        let line = line.trim_end_matches(['\n', '\r']);
        match line.strip_prefix("INSTRUMENTATION_").and_then(|rest| rest.split_once(": ")) {
            Some(("STATUS" | "RESULT", pair)) => {
                let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
                self.open = KEYS.into_iter().find(|known| *known == key).map_or(Open::Unwanted, Open::Key);
                if let Open::Key(key) = self.open {
                    self.block.insert(key, bounded(value.into()));
                }
                return;
            }
            Some(("STATUS_CODE", code)) => {
                self.end_block(code.trim());
                self.block.clear();
            }
            Some(("CODE", code)) => self.code = code.trim().parse().ok(),
            Some(("FAILED", runner)) => _ = self.error.get_or_insert(format!("the runner {runner} could not start")),
            Some(("ABORTED", why)) => _ = self.error.get_or_insert(format!("the run was aborted: {why}")),
            _ => return self.continue_value(line),
        }
        self.open = Open::None;
    }

    fn continue_value(&mut self, line: &str) {
        match self.open {
            Open::None => self.note(&format!("{line}\n")),
            Open::Unwanted => {}
            Open::Key(key) => {
                let value = self.block.entry(key).or_default();
                if !value.ends_with(CUT) {
                    *value = bounded(std::mem::take(value) + "\n" + line);
                }
            }
        }
    }

    fn value(&self, key: &str) -> Option<String> {
        self.block.get(key).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
    }

    fn end_block(&mut self, code: &str) {
        self.expected = self.value("numtests").and_then(|count| count.parse().ok()).unwrap_or(self.expected);
        let id = self.value("class").map(|class| TestId { class, name: self.value("test").unwrap_or_default() });
        let status = match code {
            "1" => return id.into_iter().for_each(|id| self.start_test(id)),
            "0" => Status::Passed,
            "-2" => Status::Failed,
            "-3" => Status::Ignored,
            "-4" => Status::AssumptionFailed,
            _ if code.starts_with('-') => Status::Errored,
            // Progress, or a library's own report.
            _ => return,
        };
        match id {
            Some(id) => self.end_test(id, status, self.value("stack")),
            None if status.is_failure() => {
                let why = self.value("Error").or(self.value("stack"));
                self.error
                    .get_or_insert(why.unwrap_or_else(|| "the runner reported a failure outside any test".into()));
            }
            None => {}
        }
    }

    fn start_test(&mut self, id: TestId) {
        if let Some((unfinished, _)) = self.running.clone() {
            self.end_test(unfinished, Status::Errored, Some("the next test began before this one ended".into()));
        }
        self.events.push_back(TestEvent::Started(id.clone()));
        self.running = Some((id, Instant::now()));
    }

    fn end_test(&mut self, id: TestId, status: Status, stack: Option<String>) {
        // A failure in a class's set-up is reported with no start.
        if self.running.as_ref().is_none_or(|(running, _)| *running != id) {
            self.start_test(id.clone());
        }
        let elapsed = self.running.take().map_or(Duration::ZERO, |(_, began)| began.elapsed());
        self.finished += 1;
        self.events.push_back(TestEvent::Finished(TestResult {
            id,
            status,
            stack,
            elapsed,
            log: None,
            frames: vec![],
        }));
    }
}

fn bounded(mut value: String) -> String {
    if value.len() > LONGEST_VALUE {
        value.truncate(crate::secrets::cut_at_bytes(&value, LONGEST_VALUE).len());
        value += CUT;
    }
    value
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{super::TestReport, *};

    fn parse(output: &[u8], piece: usize) -> (TestReport, Parser) {
        let mut parser = Parser::default();
        output.chunks(piece).for_each(|piece| parser.feed(piece));
        let problem = parser.finish(None);
        let tests = parser.events.drain(..).filter_map(|event| match event {
            TestEvent::Finished(test) => Some(test),
            TestEvent::Started(_) => None,
        });
        (TestReport { tests: tests.collect(), problem, ..TestReport::default() }, parser)
    }

    /// Lines that begin with `>` get the protocol's prefix.
    fn output(text: &str) -> Vec<u8> {
        text.replace('>', "INSTRUMENTATION_").replace('\n', "\r\n").into()
    }

    const START: &str = ">STATUS: class=a.B\n>STATUS: test=c\n>STATUS: numtests=1\n>STATUS_CODE: 1\n";
    const PASS: &str = ">STATUS: class=a.B\n>STATUS: test=c\n>STATUS_CODE: 0\n";

    #[test]
    fn runs_that_only_look_complete_are_not_passes() {
        let cases = [
            (">RESULT: stream=\nOK (0 tests)\n>CODE: -1\n".into(), "no tests ran"),
            (format!("{START}>CODE: -1\n"), "in the middle of a test (during a.B#c)"),
            (format!("{}{PASS}>CODE: -1\n", START.replace("=1", "=2")), "only 1 of 2"),
            (format!("{START}{PASS}>ABORTED: System has crashed.\n"), "System has crashed"),
            (format!("{START}{PASS}>RESULT: stream=\n{FATAL}\njava.lang.Error\n>CODE: -1\n"), "java.lang.Error"),
            (format!("{START}{START}{PASS}>CODE: -1\n"), "1 of 2 tests failed"),
            ("cmd: Can't find service: activity\n".into(), "Can't find service"),
        ];
        for (text, reason) in cases {
            let failure = TestReport::failure_of(&[parse(&output(&text), 7).0]).unwrap();
            assert!(failure.contains(reason), "{failure}");
        }
    }

    #[test]
    fn real_runs_give_their_expected_values() {
        // We never ask for the protobuf form.
        for (file, content) in crate::corpus("instrument").into_iter().filter(|(file, _)| file.ends_with(".txt")) {
            let (report, parser) = parse(&content, 100);
            for (field, expected) in crate::expected("instrument", &file) {
                let found = match &*field {
                    "status_passed_count" => report.count(Status::Passed).to_string(),
                    "status_failed_count" => report.count(Status::Failed).to_string(),
                    "status_ignored_count" => report.count(Status::Ignored).to_string(),
                    "status_assumption_failed_count" => report.count(Status::AssumptionFailed).to_string(),
                    "final_code" => parser.code.map_or("absent".into(), |code| code.to_string()),
                    "short_msg" => parser.value("shortMsg").unwrap(),
                    "error" => report.problem.clone().unwrap(),
                    _ => panic!("{field} is not checked"),
                };
                assert_eq!(found, expected, "{file}: {field}");
            }
            let passes = ["all-pass.txt", "assumption-arabic-digits.txt", "ignored.txt", "in-progress-status-2.txt"];
            assert_eq!(report.passed(), passes.contains(&&*file), "{file}: {:?}", report.problem);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_stack_survives_any_fragmentation(stack in "[a-zé=:]([a-zé=: \t\n]*[a-z])?", piece in 1usize..50) {
            let text = format!("{START}>STATUS: stack={stack}\n{}>CODE: -1\n", PASS.replace(": 0", ": -2"));
            prop_assert_eq!(parse(&output(&text), piece).0.tests[0].stack.clone(), Some(stack));
        }

        #[test]
        fn a_run_cut_anywhere_is_no_pass(missing in 3usize..250) {
            let whole = output(&format!("{START}{PASS}>CODE: -1\n"));
            prop_assert!(parse(&whole, 9).0.passed());
            prop_assert!(!parse(&whole[..whole.len().saturating_sub(missing)], 9).0.passed());
        }
    }
}
