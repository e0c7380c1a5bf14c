//! The log, and the crashes that are written to it.

use std::time::Duration;

use super::Model;
use crate::screens;

pub(crate) const SYSTEM_SERVER: u32 = 1000;
const CRASH_DUMPER: u32 = 3999;

/// The content of `/system/etc/event-log-tags`.
pub(crate) const EVENT_TAGS: &str = "\
30008 am_anr (User|1|5),(pid|1|5),(Package Name|3),(Flags|1|5),(reason|3)
30011 am_proc_died (User|1|5),(PID|1|5),(Process Name|3)
30014 am_proc_start (User|1|5),(PID|1|5),(UID|1|5),(Process Name|3),(Type|3),(Component|3)
30039 am_crash (User|1|5),(PID|1|5),(Process Name|3),(Flags|1|5),(Exception|3),(Message|3),(File|3),(Line|1|5)
30043 wm_set_resumed_activity (User|1|5),(Component Name|3),(Reason|3)
";

/// A log buffer, with its id on the wire.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Buffer {
    Main = 0,
    Radio = 1,
    Events = 2,
    System = 3,
    Crash = 4,
    Kernel = 7,
}

/// A value in the events buffer.
#[derive(Debug, Clone)]
pub enum Value {
    Int(u32),
    Text(String),
    List(Vec<Value>),
}

impl From<u32> for Value {
    fn from(number: u32) -> Self {
        Self::Int(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl Value {
    fn encode(&self) -> Vec<u8> {
        match self {
            Self::Int(number) => [&[0][..], &number.to_le_bytes()].concat(),
            Self::Text(text) => [&[2][..], &(text.len() as u32).to_le_bytes(), text.as_bytes()].concat(),
            Self::List(values) => {
                [3, values.len() as u8].into_iter().chain(values.iter().flat_map(Self::encode)).collect()
            }
        }
    }

    fn show(&self) -> String {
        match self {
            Self::Int(number) => number.to_string(),
            Self::Text(text) => text.clone(),
            Self::List(values) => format!("[{}]", values.iter().map(Self::show).collect::<Vec<_>>().join(",")),
        }
    }
}

/// A way for an app to fail.
#[derive(Debug, Clone)]
pub enum Crash {
    /// An uncaught exception, with its whole trace.
    Java(String),
    /// SIGABRT, with the abort message.
    Native(String),
    /// Not responding, with the reason. The process lives on behind a dialog.
    Anr(String),
}

#[derive(Debug, Clone)]
pub(crate) struct Record {
    pub buffer: Buffer,
    pub time: Duration,
    pub pid: u32,
    pub uid: u32,
    pub priority: char,
    pub tag: String,
    pub message: String,
    /// What `logcat -B` sends after the header.
    pub payload: Vec<u8>,
}

/// Formats a time of the device's clock, whose zone is UTC.
pub(crate) fn format_time(time: Duration, format: &str) -> String {
    let timestamp = jiff::Timestamp::new(time.as_secs() as i64, time.subsec_nanos() as i32).expect("a time near now");
    timestamp.strftime(&format.replace("%Z", "UTC")).to_string()
}

impl Model {
    /// Logs a message from a package's process, which is started if it is not running. `priority` is one of `VDIWEF`.
    pub fn log(&mut self, package: &str, priority: char, tag: &str, message: &str) {
        let pid = self.start_process(package);
        self.log_text(Buffer::Main, pid, priority, tag, message);
    }

    /// Logs a message to any buffer, from any process.
    pub fn log_text(&mut self, buffer: Buffer, pid: u32, priority: char, tag: &str, message: &str) {
        let level = "VDIWEF".find(priority).expect("a priority letter") as u8 + 2;
        let message = &message[..message.floor_char_boundary(4065 - tag.len())];
        let payload = [&[level][..], tag.as_bytes(), b"\0", message.as_bytes(), b"\0"].concat();
        let uid = self.packages.values().find(|package| package.pid == Some(pid)).map_or(1000, |package| package.uid);
        let (time, tag, message) = (self.now(), tag.into(), message.into());
        self.log.push(Record { buffer, time, pid, uid, priority, tag, message, payload });
    }

    /// Logs to the events buffer.
    ///
    /// # Panics
    /// If the tag is not in `/system/etc/event-log-tags`.
    pub fn log_event(&mut self, tag: &str, value: &Value) {
        let number = EVENT_TAGS.lines().find(|line| line[6..].starts_with(tag)).and_then(|line| line[..5].parse().ok());
        // The window manager's tags were the activity manager's until Android 11.
        let tag = if self.api < 30 { tag.replace("wm_", "am_") } else { tag.into() };
        self.log_text(Buffer::Events, SYSTEM_SERVER, 'I', &tag, &value.show());
        let record = self.log.last_mut().expect("it was just added");
        record.payload = [u32::to_le_bytes(number.expect("a known event tag")).to_vec(), value.encode()].concat();
    }

    pub(super) fn log_resumed(&mut self) {
        let values = vec![0.into(), self.front().component().as_str().into(), "resumeTopActivity".into()];
        self.log_event("wm_set_resumed_activity", &Value::List(values));
    }

    /// Makes an app fail now, with what Android writes to the log and to DropBox.
    pub fn crash(&mut self, package: &str, crash: &Crash) {
        let pid = self.start_process(package);
        let mut event = vec![0.into(), pid.into(), package.into(), 0.into()];
        let (event_tag, dropbox_tag, body) = match crash {
            Crash::Java(trace) => {
                let report = format!("FATAL EXCEPTION: main\nProcess: {package}, PID: {pid}\n{trace}");
                for lines in report.lines().collect::<Vec<_>>().chunks(30) {
                    self.log_text(Buffer::Crash, pid, 'E', "AndroidRuntime", &lines.join("\n"));
                }
                let cause = trace.rsplit("Caused by: ").next().and_then(|it| it.lines().next()).unwrap_or_default();
                let (class, message) = cause.split_once(": ").unwrap_or((cause, ""));
                event.extend([class.into(), message.into(), "Unknown".into(), 0.into()]);
                ("am_crash", "data_app_crash", trace.clone())
            }
            Crash::Native(message) => {
                let fatal =
                    format!("Fatal signal 6 (SIGABRT), code -1 (SI_QUEUE) in tid {pid} (main), pid {pid} (main)");
                self.log_text(Buffer::Crash, pid, 'F', "libc", &fatal);
                let tombstone = self.tombstone(package, pid, message);
                tombstone.lines().for_each(|line| self.log_text(Buffer::Crash, CRASH_DUMPER, 'F', "DEBUG", line));
                event.extend(["Native crash".into(), "Aborted".into(), "unknown".into(), 0.into()]);
                ("am_crash", "data_app_native_crash", tombstone)
            }
            Crash::Anr(reason) => {
                let component = self.front().component();
                let report =
                    format!("ANR in {package} ({component})\nPID: {pid}\nReason: {reason}\nLoad: 2.1 / 1.4 / 0.9");
                self.log_text(Buffer::System, SYSTEM_SERVER, 'E', "ActivityManager", &report);
                event.push(reason.as_str().into());
                let stack = format!(
                    "Subject: {reason}\n\n----- pid {pid} at {} -----\nCmd line: {package}\n\n\
                     \"main\" prio=5 tid=1 Sleeping\n  at java.lang.Thread.sleep(Native method)\n  \
                     at {package}.MainActivity.onResume(MainActivity.kt:31)\n\n----- end {pid} -----",
                    format_time(self.now(), "%F %T")
                );
                ("am_anr", "data_app_anr", stack)
            }
        };
        self.log_event(event_tag, &Value::List(event));
        self.dropbox.push((self.now(), dropbox_tag.into(), format!("Process: {package}\nPID: {pid}\n\n{body}\n")));
        if let Crash::Anr(_) = crash {
            self.open(screens::not_responding(self.front(), package));
        } else {
            let died = format!("Process {package} (pid {pid}) has died: fg  TOP");
            self.log_text(Buffer::System, SYSTEM_SERVER, 'I', "ActivityManager", &died);
            self.force_stop(package);
        }
    }

    fn tombstone(&self, package: &str, pid: u32, message: &str) -> String {
        [
            "*** *** *** *** *** *** *** *** *** *** *** *** *** *** *** ***".into(),
            format!("Build fingerprint: '{}'", self.property("ro.build.fingerprint")),
            "ABI: 'arm64'".into(),
            format!("pid: {pid}, tid: {pid}, name: main  >>> {package} <<<"),
            "signal 6 (SIGABRT), code -1 (SI_QUEUE), fault addr --------".into(),
            format!("Abort message: '{message}'"),
            "    x0  0000000000000000  x1  0000000000001092  x2  0000000000000006  x3  0000007fd3c1a2b0".into(),
            "backtrace:".into(),
            "      #00 pc 000000000005b6f0  /system/lib64/libc.so (abort+164)".into(),
            format!("      #01 pc 0000000000012a4c  /data/app/{package}-1/lib/arm64/libengine.so (engine_start+88)"),
        ]
        .join("\n")
    }
}
