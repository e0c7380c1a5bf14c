//! Move, read and edit device files.

mod transfer;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::of::<transfer::Push>(), Entry::of::<transfer::Pull>()]
}
