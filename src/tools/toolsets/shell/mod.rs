//! Run commands on one device or many.

mod run;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::of::<run::Shell>()]
}
