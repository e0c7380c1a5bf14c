//! Install, launch and inspect apps.

mod install;
mod launch;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<install::Install>(),
        Entry::of::<launch::StartApp>(),
        Entry::of::<launch::ForceStop>(),
        Entry::of::<launch::OpenUrl>(),
        Entry::of::<launch::ListPackages>(),
    ]
}
