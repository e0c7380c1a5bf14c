//! Emulators and on-device virtual machines.

mod emulator;
mod guests;
mod qemu;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<emulator::AvdList>(),
        Entry::of::<emulator::Start>(),
        Entry::of::<emulator::Stop>(),
        Entry::of::<qemu::Setup>(),
        Entry::of::<qemu::ImageFiles>(),
        Entry::of::<guests::Start>(),
        Entry::of::<guests::Stop>(),
        Entry::of::<qemu::Status>(),
        Entry::of::<guests::Connect>(),
        Entry::of::<guests::Disconnect>(),
        Entry::of::<guests::GuestShell>(),
    ]
}
