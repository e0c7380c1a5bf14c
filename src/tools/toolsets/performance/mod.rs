//! Memory, frames, heat and power.

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![]
}
