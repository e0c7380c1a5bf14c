//! Cellular state, RIL and the modem.

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![]
}
