//! Instrumented, visual and accessibility tests.

mod accessibility;
mod farm;
mod pipeline;
mod session;
mod visual;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<pipeline::WaitBoot>(),
        Entry::of::<pipeline::DeviceReady>(),
        Entry::of::<pipeline::RunTests>(),
        Entry::of::<session::Start>(),
        Entry::of::<session::Step>(),
        Entry::of::<session::End>(),
        Entry::of::<visual::Baseline>(),
        Entry::of::<visual::Diff>(),
        Entry::of::<visual::History>(),
        Entry::of::<accessibility::Audit>(),
        Entry::of::<accessibility::TouchTargets>(),
        Entry::of::<accessibility::Tree>(),
        Entry::of::<farm::FarmRun>(),
        Entry::of::<farm::FarmResults>(),
        Entry::of::<farm::FarmMatrix>(),
    ]
}
