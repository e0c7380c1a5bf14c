//! Finding crashes and ANRs among log entries, and the few lines of each that explain it.

use std::{collections::HashMap, fmt};

use serde::Serialize;

use super::{Entry, Time, app::is_process_of};
use crate::quoted::Quoted;

const SIGNALS: [&str; 6] = ["SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGTRAP"];
const PLATFORM_CODE: [&str; 10] =
    ["android.", "androidx.", "com.android.", "dalvik.", "java.", "javax.", "kotlin.", "kotlinx.", "libcore.", "sun."];
const FRAMES_SHOWN: usize = 5;

/// How a process failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CrashKind {
    /// An uncaught exception.
    Java,
    /// A fatal signal.
    Native,
    /// It stopped responding.
    Anr,
}

/// A crash or an ANR. It prints as its innermost cause and the app's own frames.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Crash {
    /// How the process failed.
    pub kind: CrashKind,
    /// When it was reported.
    pub time: Time,
    /// The process that failed, if the report gives its id.
    pub pid: Option<u32>,
    /// That process's name, if the report gives it.
    pub process: Option<String>,
    /// The tag of the report's first entry.
    pub tag: String,
    /// The report's first line.
    pub message: String,
    /// The rest of the report.
    pub stack: Vec<String>,
}

impl Crash {
    /// Every crash and ANR in `entries`, oldest first. The lines that continue a report are not counted again.
    pub fn find_all<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Vec<Self> {
        let mut reports = Reports::default();
        for entry in entries {
            entry.message.lines().for_each(|line| reports.add(entry, line));
        }
        reports.crashes
    }

    /// What tells this crash from any other, however much of its stack has been written yet.
    pub fn signature(&self) -> String {
        format!("{} {:?} {} {}", self.time.unix.as_millis(), self.pid, self.tag, self.message)
    }

    /// Whether one of the package's processes failed.
    pub fn is_of(&self, package: &str) -> bool {
        self.process.as_ref().is_some_and(|process| is_process_of(package, process))
    }

    /// The innermost exception, the abort message or signal, or the reason for the ANR.
    pub fn cause(&self) -> &str {
        let after = |prefix: &str| self.stack.iter().rev().find_map(|line| line.strip_prefix(prefix));
        let first = |wanted: fn(&&String) -> bool| self.stack.iter().find(wanted).map(String::as_str);
        let cause = match self.kind {
            CrashKind::Java => after("Caused by: ")
                .or_else(|| first(|line| !line.starts_with("Process: ") && !line.starts_with("PID: "))),
            CrashKind::Native => after("Abort message: ").or_else(|| first(|line| line.starts_with("signal "))),
            CrashKind::Anr => after("Reason: "),
        };
        cause.unwrap_or(&self.message)
    }

    /// The app's own frames nearest to the cause, or the top frames if none is the app's.
    pub fn frames(&self) -> Vec<&str> {
        let package = self.process.as_deref().and_then(|process| process.split(':').next());
        let is_own = |frame: &&str| match frame.strip_prefix("at ") {
            Some(method) => {
                package.is_some_and(|package| method.starts_with(package))
                    || !PLATFORM_CODE.iter().any(|prefix| method.starts_with(prefix))
            }
            None => frame.contains("/data/"),
        };
        let innermost_first = self.stack.rsplit(|line| line.starts_with("Caused by: ")).flatten();
        let frames =
            innermost_first.map(|line| line.trim()).filter(|line| line.starts_with("at ") || line.starts_with('#'));
        let own: Vec<_> = frames.clone().filter(is_own).take(FRAMES_SHOWN).collect();
        if own.is_empty() { frames.take(FRAMES_SHOWN).collect() } else { own }
    }
}

impl fmt::Display for Crash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = ["Crash", "Native crash", "ANR"][self.kind as usize];
        let process = self.process.as_deref().unwrap_or("an unnamed process").escape_debug();
        write!(f, "{kind} in {process} at {}: {}", self.time, Quoted(self.cause()))?;
        // Frames are innermost cause first, so those of the exceptions that wrap it could pass for its callers.
        let of_cause = self.stack.rsplit(|line| line.starts_with("Caused by: ")).next().unwrap_or_default();
        self.frames().iter().try_for_each(|frame| {
            let wraps = !of_cause.iter().any(|line| line.trim() == *frame);
            write!(f, "\n  {}{}", if wraps { "rethrown " } else { "" }, crate::printable(frame))
        })
    }
}

impl Entry {
    /// Whether this is one of the lines that MediaTek devices write to the crash buffer at every boot.
    pub fn is_boot_marker(&self) -> bool {
        [&self.tag, &self.message].iter().any(|text| text.contains("mtk-brm-") || text.contains("libimsma_adapt"))
    }
}

#[derive(Default)]
struct Reports<'a> {
    crashes: Vec<Crash>,
    /// The report that each writer (pid, tid and tag) is in the middle of.
    open: HashMap<(u32, u32, &'a str), usize>,
    /// Fatal signals whose report has not begun, by pid.
    signalled: HashMap<u32, usize>,
}

impl<'a> Reports<'a> {
    fn add(&mut self, entry: &'a Entry, line: &str) {
        let writer = (entry.pid, entry.tid, entry.tag.as_str());
        let named = named_process(line);
        let mut begin = |kind, pid, process: Option<&str>| {
            let (time, tag, process) = (entry.time, entry.tag.clone(), process.map(str::to_owned));
            self.crashes.push(Crash { kind, time, pid, process, tag, message: line.into(), stack: Vec::new() });
            self.crashes.len() - 1
        };
        if line.trim_start_matches(['*', ' ']).starts_with("FATAL EXCEPTION") {
            self.open.insert(writer, begin(CrashKind::Java, Some(entry.pid), None));
        } else if let Some(process) = anr_process(line).filter(|_| entry.tag == "ActivityManager") {
            self.open.insert(writer, begin(CrashKind::Anr, None, Some(process)));
        } else if entry.tag == "DEBUG" && line.starts_with("*** ***") {
            self.open.remove(&writer);
        } else if let Some((process, pid)) = named.filter(|_| entry.tag == "DEBUG") {
            let at = self.signalled.remove(&pid).unwrap_or_else(|| begin(CrashKind::Native, Some(pid), None));
            self.crashes[at].process = Some(process.into());
            self.open.insert(writer, at);
        } else if let Some(&at) = self.open.get(&writer) {
            let crash = &mut self.crashes[at];
            // The activity manager's thread goes on to other matters under the same tag.
            if crash.kind == CrashKind::Anr && entry.time.unix.abs_diff(crash.time.unix).as_millis() > 20 {
                return;
            }
            crash.process = crash.process.take().or(named.map(|(process, _)| process.into()));
            crash.pid = crash.pid.or_else(|| line.strip_prefix("PID: ")?.parse().ok());
            crash.stack.push(line.into());
        } else if announces_signal(entry, line) {
            self.signalled.insert(entry.pid, begin(CrashKind::Native, Some(entry.pid), None));
        }
    }
}

fn announces_signal(entry: &Entry, line: &str) -> bool {
    line.starts_with("Fatal signal")
        || entry.priority == super::Priority::Fatal
            && entry.tag != "DEBUG"
            && SIGNALS.iter().any(|signal| line.contains(signal))
}

/// The process and pid on the line of a Java or native report that names them.
pub(super) fn named_process(line: &str) -> Option<(&str, u32)> {
    let (process, pid) = match line.strip_prefix("Process: ") {
        Some(rest) => rest.split_once(", PID: ")?,
        None => {
            let (pid, rest) = line.strip_prefix("pid: ")?.split_once(',')?;
            (rest.split_once(">>> ")?.1.split_once(" <<<")?.0, pid)
        }
    };
    Some((process, pid.trim().parse().ok()?))
}

pub(super) fn anr_process(message: &str) -> Option<&str> {
    message.strip_prefix("ANR in ")?.split_whitespace().next()
}

#[cfg(test)]
mod tests {
    use super::{super::text::tests::entries, *};

    fn find(lines: &[&str]) -> Vec<Crash> {
        let log: String = lines.iter().map(|line| format!("11-14 10:00:01.000 {line}\n")).collect();
        Crash::find_all(&entries(log.as_bytes()))
    }

    #[test]
    fn a_java_crash_shows_its_innermost_cause_and_the_frames_of_the_app() {
        let crashes = find(&[
            "5 5 E AndroidRuntime: FATAL EXCEPTION: main",
            "5 5 E AndroidRuntime: Process: a.b:ui, PID: 5",
            "5 5 E AndroidRuntime: java.lang.RuntimeException: Unable to start",
            "6 6 I mtk-brm-commit-id: 1234",
            "5 5 E AndroidRuntime: \tat android.app.ActivityThread.main(ActivityThread.java:1)",
            "5 5 E AndroidRuntime: Caused by: java.io.IOException: SIGSEGV in a name",
            "5 5 E AndroidRuntime: \tat java.io.File.open(File.java:2)",
            "5 5 E AndroidRuntime: \tat a.b.Store.load(Store.kt:3)",
        ]);
        let [crash] = &crashes[..] else { panic!("{crashes:?}") };
        assert!(crash.is_of("a.b") && !crash.is_of("a"));
        let expected = "Crash in a.b:ui at 11-14 10:00:01.000: \"java.io.IOException: SIGSEGV in a name\"";
        assert_eq!(crash.to_string(), format!("{expected}\n  at a.b.Store.load(Store.kt:3)"));
    }

    #[test]
    fn a_signal_and_the_report_about_it_are_one_crash() {
        let crashes = find(&[
            "5 7 F libc: Fatal signal 6 (SIGABRT), code -1 in tid 7",
            "9 9 F DEBUG: *** *** *** ***",
            "9 9 F DEBUG: pid: 5, tid: 7, name: Worker  >>> a.b <<<",
            "9 9 F DEBUG: signal 6 (SIGABRT), code -1",
            "9 9 F DEBUG: Abort message: 'bad frame'",
            "9 9 F DEBUG:     #00 pc 01  /apex/libc.so (abort+1)",
            "9 9 F DEBUG:     #01 pc 02  /data/app/a.b/libgame.so (draw+2)",
        ]);
        let [crash] = &crashes[..] else { panic!("{crashes:?}") };
        assert_eq!((crash.pid, crash.is_of("a.b"), crash.cause()), (Some(5), true, "'bad frame'"));
        assert_eq!(crash.frames(), ["#01 pc 02  /data/app/a.b/libgame.so (draw+2)"]);
    }

    #[test]
    fn an_anr_belongs_to_the_app_and_not_to_its_reporter() {
        let lines =
            ["ANR in a.b (a.b/.M)", "PID: 5", "Reason: slow"].map(|line| format!("1 2 E ActivityManager: {line}"));
        let crash = &find(&lines.each_ref().map(String::as_str))[0];
        assert_eq!((crash.kind, crash.pid, crash.is_of("a.b"), crash.cause()), (CrashKind::Anr, Some(5), true, "slow"));
    }

    #[test]
    fn real_captures_give_each_crash_once() {
        for (name, log) in crate::corpus("logcat") {
            let crashes = Crash::find_all(&entries(&log));
            let count = |kind| crashes.iter().filter(|crash| crash.kind == kind).count();
            let announced = |words: &str| memchr::memmem::find_iter(&log, words).count();
            assert_eq!(count(CrashKind::Java), announced("FATAL EXCEPTION"), "{name}");
            assert_eq!(count(CrashKind::Native), announced("Fatal signal"), "{name}");
            if name == "crash-buffer-java.log" {
                assert!(crashes[0].cause().starts_with("android.app.ForegroundServiceStartNotAllowedException"));
                assert!(crashes[0].frames()[0].ends_with("(BlockingService.kt:71)"));
            }
            if name.contains("threadtime-anr") {
                assert!(crashes.iter().any(|crash| crash.is_of("name.mlopatkin.shuttle") && crash.pid == Some(18535)));
            }
        }
    }
}
