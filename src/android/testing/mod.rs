//! Instrumented tests: running them, judging the run, and keeping its evidence.

mod evidence;
mod html;
mod junit;
mod parse;
mod report;
mod run;

pub use self::{
    evidence::Evidence,
    html::to_html,
    junit::to_junit,
    report::{Status, TestEvent, TestId, TestReport, TestResult},
    run::{Instrumentation, Runner, TestRun},
};
use crate::Device;

/// The instrumented tests of one device. See [`Device::tests`].
#[derive(Debug, Clone, Copy)]
pub struct Tests<'a> {
    device: &'a Device,
}

impl Device {
    /// Runs instrumented tests.
    pub fn tests(&self) -> Tests<'_> {
        Tests { device: self }
    }
}
