//! Emulators and on-device virtual machines.

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![]
}
