//! Diagnose the device's networking.

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![]
}
