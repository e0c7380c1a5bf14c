//! Wireless debugging and port forwarding.

mod mappings;
mod scan;
mod tunnels;
mod wireless;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<wireless::Pair>(),
        Entry::of::<wireless::Connect>(),
        Entry::of::<wireless::Disconnect>(),
        Entry::of::<wireless::Tcpip>(),
        Entry::of::<wireless::DeviceIp>(),
        Entry::of::<scan::Scan>(),
        Entry::of::<scan::AutoConnect>(),
        Entry::of::<mappings::Forward>(),
        Entry::of::<mappings::Reverse>(),
        Entry::of::<mappings::List>(),
        Entry::of::<mappings::RemoveForward>(),
        Entry::of::<mappings::RemoveReverse>(),
        Entry::of::<tunnels::Open>(),
        Entry::of::<tunnels::List>(),
        Entry::of::<tunnels::Close>(),
    ]
}
