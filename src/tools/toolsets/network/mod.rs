//! Diagnose the device's networking.

mod capture;
mod inspect;
mod wear;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<inspect::Network>(),
        Entry::of::<inspect::Connections>(),
        Entry::of::<inspect::AppRouteContext>(),
        Entry::of::<capture::Start>(),
        Entry::of::<capture::Stop>(),
        Entry::of::<wear::Preflight>(),
    ]
}
