//! Firmware, sensors and device profiles.

mod chips;
mod firmware;
mod profiles;

pub(super) use self::profiles::known_profiles;
use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<firmware::Probe>(),
        Entry::of::<firmware::Diff>(),
        Entry::of::<firmware::History>(),
        Entry::of::<firmware::OtaFingerprint>(),
        Entry::of::<firmware::OtaCheck>(),
        Entry::of::<firmware::OtaHistory>(),
        Entry::of::<chips::Wifi>(),
        Entry::of::<chips::Bluetooth>(),
        Entry::of::<chips::Nfc>(),
        Entry::of::<chips::Gps>(),
        Entry::of::<chips::Sensors>(),
        Entry::of::<chips::Iio>(),
        Entry::of::<profiles::Detect>(),
        Entry::of::<profiles::Save>(),
        Entry::of::<profiles::List>(),
    ]
}
