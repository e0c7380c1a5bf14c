//! Saved, generated and shared automation.

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![]
}
