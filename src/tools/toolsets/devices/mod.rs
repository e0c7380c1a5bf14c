//! Find a device, pick it, check that it is usable.

mod list;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::of::<list::Devices>()]
}
