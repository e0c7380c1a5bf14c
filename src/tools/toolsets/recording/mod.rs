//! Video evidence and mirroring.

mod mirror;
mod obs;
mod screen;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<screen::Start>(),
        Entry::of::<screen::Stop>(),
        Entry::of::<mirror::Start>(),
        Entry::of::<mirror::Stop>(),
        Entry::of::<mirror::Status>(),
        Entry::of::<obs::Status>(),
        Entry::of::<obs::Open>(),
        Entry::of::<obs::RecordStart>(),
        Entry::of::<obs::RecordStop>(),
    ]
}
