//! Firmware, sensors and device profiles.

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![]
}
