//! Device switches, settings and saved state.

mod snapshots;
mod switches;
mod values;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<values::Get>(),
        Entry::of::<values::Put>(),
        Entry::of::<switches::AirplaneMode>(),
        Entry::of::<switches::AirplaneCycle>(),
        Entry::of::<switches::Wifi>(),
        Entry::of::<switches::MobileData>(),
        Entry::of::<switches::Location>(),
        Entry::of::<switches::Screen>(),
        Entry::of::<switches::Orient>(),
        Entry::of::<switches::Reboot>(),
        Entry::of::<snapshots::Capture>(),
        Entry::of::<snapshots::Compare>(),
        Entry::of::<snapshots::Restore>(),
    ]
}
