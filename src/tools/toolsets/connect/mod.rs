//! Wireless debugging and port forwarding.

mod wireless;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::of::<wireless::Connect>()]
}
