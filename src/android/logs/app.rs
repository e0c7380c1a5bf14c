//! Following one app through the log: all its processes, living or dead, and the system's reports about it.

use std::{collections::HashSet, time::Duration};

use super::{Record, crash};

/// Each Android user has this many uids.
const UIDS_PER_USER: u32 = 100_000;
/// Isolated processes, such as a WebView's renderer, run under uids from here up.
const FIRST_ISOLATED_UID: u32 = 90_000;

/// Whether `process` is the package's main process or a `package:suffix` one.
pub(crate) fn is_process_of(package: &str, process: &str) -> bool {
    process.strip_prefix(package).is_some_and(|suffix| suffix.is_empty() || suffix.starts_with(':'))
}

/// Picks out an app's messages: by uid where records have one, and else by the pids that it learns.
#[derive(Debug, Clone)]
pub struct AppFilter {
    package: String,
    uid: Option<u32>,
    owns_uid: bool,
    running: HashSet<u32>,
    announced: HashSet<u32>,
    /// The writer and time of an ANR report about the app, which in text form goes on for many lines.
    anr: Option<(u32, Duration)>,
    /// The process that is writing a native crash report about the app.
    dumper: Option<u32>,
}

impl AppFilter {
    /// Follows `package`, knowing nothing yet about its processes.
    pub fn new(package: impl Into<String>) -> Self {
        let (running, announced) = Default::default();
        Self { package: package.into(), uid: None, owns_uid: false, running, announced, anr: None, dumper: None }
    }

    /// Sets the app's uid, if no other package shares it, and the processes that it has now.
    pub fn update(&mut self, uid: Option<u32>, pids: impl IntoIterator<Item = u32>) {
        self.uid = uid.map(|uid| uid % UIDS_PER_USER);
        self.owns_uid = uid.is_some();
        self.running.extend(pids);
    }

    /// Whether the app wrote `record`, or the system wrote it about the app.
    pub fn admits(&mut self, record: &Record) -> bool {
        let about_app = match record.tag {
            b"ActivityManager" | b"am_proc_start" | b"AndroidRuntime" | b"DEBUG" => self.learn(record),
            _ => false,
        };
        about_app
            || self.announced.contains(&record.pid)
            || match (self.uid, record.uid.map(|uid| uid % UIDS_PER_USER)) {
                (Some(ours), Some(uid)) if uid < FIRST_ISOLATED_UID => ours == uid,
                _ => self.running.contains(&record.pid),
            }
    }

    /// Notes what a system message says about processes, and returns whether it is a report on the app.
    fn learn(&mut self, record: &Record) -> bool {
        let message = String::from_utf8_lossy(record.message);
        let named = started_process(record.tag, &message).or_else(|| message.lines().find_map(crash::named_process));
        let ours = named.is_some_and(|(process, _)| is_process_of(&self.package, process));
        match named {
            Some((_, pid)) if ours => self.announced.insert(pid),
            // The pid has been given to another app.
            Some((_, pid)) => self.announced.remove(&pid),
            None => false,
        };
        if record.tag == b"am_proc_start" {
            self.track_uid(&message, ours);
        }
        if record.tag == b"DEBUG" {
            if named.is_some() || message.starts_with("*** ***") {
                self.dumper = ours.then_some(record.pid);
            }
            return self.dumper == Some(record.pid);
        }
        if let Some(process) = crash::anr_process(&message) {
            self.anr = is_process_of(&self.package, process).then_some((record.tid, record.time));
        }
        ours || self.anr == Some((record.tid, record.time))
    }

    /// A reinstalled app gets a new uid, and its old one may go to another app.
    fn track_uid(&mut self, started: &str, ours: bool) {
        let uid = started.split(',').nth(2).and_then(|uid| uid.parse::<u32>().ok()).map(|uid| uid % UIDS_PER_USER);
        let Some(uid) = uid.filter(|uid| self.owns_uid && *uid < FIRST_ISOLATED_UID) else { return };
        if ours {
            self.uid = Some(uid);
        } else if self.uid == Some(uid) && !started.contains(&format!("{}/", self.package)) {
            self.uid = None;
        }
    }
}

/// The process and pid in one of the system's three ways of announcing a start.
fn started_process<'a>(tag: &[u8], message: &'a str) -> Option<(&'a str, u32)> {
    if tag == b"am_proc_start" {
        let mut fields = message.split(',').skip(1);
        let pid = fields.next()?.parse().ok()?;
        return Some((fields.nth(1)?, pid));
    }
    let rest = message.strip_prefix("Start proc ")?;
    let word = rest.split([' ', '/']).next()?;
    match rest.split_once(": pid=") {
        // Android 5.0 and earlier.
        Some((_, pid)) => Some((word, pid.split(' ').next()?.parse().ok()?)),
        None => word.split_once(':').and_then(|(pid, process)| Some((process, pid.parse().ok()?))),
    }
}

#[cfg(test)]
mod tests {
    use super::{super::text::tests::*, *};

    /// Checks that exactly the lines marked `+` are kept.
    fn check(mut filter: AppFilter, lines: &[&str]) {
        for line in lines {
            let text = format!("11-14 10:00:01.000 {}", &line[1..]);
            assert_eq!(filter.admits(&records(text.as_bytes()).next().unwrap()), line.starts_with('+'), "{line}");
        }
    }

    #[test]
    fn the_uid_finds_processes_that_were_never_announced() {
        let mut filter = AppFilter::new("a.b");
        filter.update(Some(10_123), [30, 31]);
        check(
            filter,
            &[
                "+10123 20 20 I App: a process that has died",
                "+1010123 21 21 I App: in the work profile",
                "-10200 30 30 I Other: an earlier owner of the pid",
                "+99001 31 31 I App: isolated",
            ],
        );
    }

    #[test]
    fn the_uid_moves_with_a_reinstall() {
        let mut filter = AppFilter::new("a.b");
        filter.update(Some(10_005), []);
        check(
            filter,
            &[
                "-1 1 I am_proc_start: [0,20,10005,c.d,activity,c.d/.M]",
                "-10005 20 20 I Other: has the old uid",
                "+1 1 I am_proc_start: [0,21,10006,a.b,activity,a.b/.M]",
                "+10006 22 22 I App: a child process",
            ],
        );
    }

    #[test]
    fn pids_are_learnt_from_every_announcement_and_forgotten_on_reuse() {
        check(
            AppFilter::new("a.b"),
            &[
                "+1 1 I ActivityManager: Start proc 20:a.b:sync/u0a5 for service a.b/.S",
                "+1 1 I ActivityManager: Start proc a.b for activity a.b/.M: pid=21 uid=10005 gids={}",
                "+1 1 I am_proc_start: [0,22,10005,a.b,activity,a.b/.M]",
                "+20 20 I App: x",
                "+21 21 I App: x",
                "+22 22 I App: x",
                "-1 1 I ActivityManager: Start proc 20:a.bc/u0a6 for activity a.bc/.M",
                "-20 20 I Other: x",
            ],
        );
    }

    #[test]
    fn reports_that_others_write_about_the_app_are_kept() {
        check(
            AppFilter::new("a.b"),
            &[
                "+1 2 E ActivityManager: ANR in a.b (a.b/.M)",
                "+1 2 E ActivityManager: Reason: Input dispatching timed out",
                "-1 2 E ActivityManager: ANR in c.d",
                "+9 9 F DEBUG: pid: 20, tid: 20, name: a.b  >>> a.b <<<",
                "+9 9 F DEBUG: backtrace:",
                "-9 9 F DEBUG: *** *** ***",
            ],
        );
    }
}
