//! Touch, type and press keys.

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![]
}
