//! Instrumented, visual and accessibility tests.

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![]
}
