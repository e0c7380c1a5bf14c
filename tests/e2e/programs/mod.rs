//! The tools that run programs on this computer, against scripts that stand in for them.
//! `tests/host_programs` has the real ones.

mod builds;
mod farm;
mod on_device;
mod recording;
mod vega;

use crate::prelude::*;

/// Puts a script on this computer's `PATH`, which holds nothing else. Its arguments are added to `calls`.
fn with_program(host: Host, name: &str, body: &str) -> Host {
    let (folder, calls) = (host.home().join("bin"), host.project().join("calls"));
    script(&folder.join(name), &format!("echo \"{name} $*\" >>'{}'\n{body}", calls.display()));
    host.env("PATH", folder.display())
}

fn calls(host: &Host) -> String {
    std::fs::read_to_string(host.project().join("calls")).unwrap_or_default()
}
