//! Memory, frames, heat and power.

mod measure;
mod power;
mod regression;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<measure::Top>(),
        Entry::of::<measure::PerfSnapshot>(),
        Entry::of::<measure::HeapDump>(),
        Entry::of::<regression::Save>(),
        Entry::of::<regression::Check>(),
        Entry::of::<regression::History>(),
        Entry::of::<regression::Delete>(),
        Entry::of::<power::Battery>(),
        Entry::of::<power::BatteryDrain>(),
        Entry::of::<power::ThermalSnapshot>(),
        Entry::of::<power::ThermalCompare>(),
    ]
}
