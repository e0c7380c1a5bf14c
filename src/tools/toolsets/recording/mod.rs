//! Video evidence and mirroring.

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![]
}
