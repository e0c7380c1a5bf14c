//! Logs and crashes.

mod crash_report;
mod read;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::of::<read::Logcat>(), Entry::of::<crash_report::CrashReport>()]
}
