//! Whether a device is usable and well: its status, an audit, reports and patrols.

mod audit;
mod patrol;
mod report;
mod status;
mod wear;

pub use self::{
    audit::{Audit, Availability, Probe},
    patrol::{Patrol, PatrolChanges},
    report::{CrashNote, Crashes, LogSummary, Report, Section, TagGroup, Verdict},
    status::Status,
    wear::WearSide,
};
use crate::Device;

/// The health of one device. See [`Device::health`].
#[derive(Debug, Clone, Copy)]
pub struct Health<'a> {
    device: &'a Device,
}

impl Device {
    /// Checks that it is usable and well. The queries of each report run at once.
    pub fn health(&self) -> Health<'_> {
        Health { device: self }
    }
}
