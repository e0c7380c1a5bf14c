//! Logs and crashes.

mod read;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::of::<read::Logcat>()]
}
