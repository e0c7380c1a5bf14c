//! Memory, frames, processor time, heat and power.

mod app;
mod change;
mod drain;
mod heap;
mod regression;
mod thermal;
mod top;

pub use self::{
    app::{FrameStats, Memory, Metric, Snapshot},
    change::Change,
    drain::{AppPower, Drain, Flow},
    regression::{Baseline, Comparison, Thresholds, Verdict},
    thermal::{Cooler, Core, Heat, Thermal, ThermalComparison, Zone},
    top::{Top, TopRow},
};
use crate::Device;

/// Measurements of one device. See [`Device::performance`].
#[derive(Debug, Clone, Copy)]
pub struct Performance<'a> {
    device: &'a Device,
}

impl Device {
    /// Measures apps and the device.
    pub fn performance(&self) -> Performance<'_> {
        Performance { device: self }
    }
}

/// To two decimal places, which is finer than any of these measurements.
fn rounded(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}
