//! The tools that run programs on this computer, against scripts that stand in for them.
//! `tests/host_programs` has the real ones.

mod builds;
mod farm;
mod on_device;
mod recording;
mod vega;

use crate::prelude::*;

/// A program whose arguments are added to `calls`.
fn with_program(host: Host, name: &str, body: &str) -> Host {
    let body = format!("echo \"{name} $*\" >>'{}'\n{body}", host.project().join("calls").display());
    host.with_programs(&[(name, &body)])
}

fn calls(host: &Host) -> String {
    std::fs::read_to_string(host.project().join("calls")).unwrap_or_default()
}
