//! Device switches, settings and saved state.

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![]
}
