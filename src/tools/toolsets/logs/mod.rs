//! Logs and crashes.

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![]
}
