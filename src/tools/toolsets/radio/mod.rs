//! Cellular state, RIL and the modem.

mod at;
mod log;
mod state;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<state::Telephony>(),
        Entry::of::<state::CellIdentity>(),
        Entry::of::<state::SignalDetail>(),
        Entry::of::<state::NeighboringCells>(),
        Entry::of::<state::BasebandInfo>(),
        Entry::of::<state::CarrierConfig>(),
        Entry::of::<log::ModemLogs>(),
        Entry::of::<log::RilStart>(),
        Entry::of::<log::RilPoll>(),
        Entry::of::<log::RilStop>(),
        Entry::of::<at::Detect>(),
        Entry::of::<at::ShannonSession>(),
        Entry::of::<at::SendOne>(),
        Entry::of::<at::Batch>(),
        Entry::of::<at::Probe>(),
        Entry::of::<at::CrossValidate>(),
    ]
}
