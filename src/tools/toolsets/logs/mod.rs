//! Logs and crashes.

mod crash_report;
mod crashes;
mod dumps;
mod read;
mod watch;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<read::Logcat>(),
        Entry::of::<read::LogcatClear>(),
        Entry::of::<crashes::LogcatCrash>(),
        Entry::of::<watch::Start>(),
        Entry::of::<watch::Poll>(),
        Entry::of::<watch::Stop>(),
        Entry::of::<watch::Sessions>(),
        Entry::of::<crashes::CrashLogs>(),
        Entry::of::<crash_report::CrashReport>(),
        Entry::of::<watch::WatchCrash>(),
        Entry::of::<dumps::Bugreport>(),
        Entry::of::<dumps::Dumpsys>(),
    ]
}
