//! Find a device, pick it, check that it is usable.

mod facts;
mod health;
mod list;
mod select;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<list::Devices>(),
        Entry::of::<select::SelectDevice>(),
        Entry::of::<facts::DeviceInfo>(),
        Entry::of::<facts::Getprop>(),
        Entry::of::<health::HealthCheck>(),
        Entry::of::<health::RuntimeAudit>(),
        Entry::of::<facts::DeviceState>(),
        Entry::of::<select::WaitFor>(),
        Entry::of::<health::DeviceReport>(),
        Entry::of::<health::PatrolCheck>(),
    ]
}
