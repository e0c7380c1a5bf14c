//! Install, launch and inspect apps.

mod install;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::of::<install::Install>()]
}
