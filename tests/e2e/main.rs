//! The program and the library against the simulated phone. These tests need only Rust.

#[path = "../support/mod.rs"]
mod support;

mod adb_commands;
mod agent;
mod apps;
mod chaos;
mod every_tool;
mod faults;
mod flows;
mod frames;
mod health;
mod host_paths;
mod install;
mod jobs;
mod limits;
mod logcat;
mod network;
mod policy;
#[cfg(unix)]
mod programs;
mod protocol;
mod reach;
mod scale;
mod several;
mod shell;
mod stores;
mod test_runs;
mod transfers;
mod tunnels;
mod unpaired;

/// What most tests need.
mod prelude {
    pub use serde_json::json;
    pub use simulated_phone::Phone;

    pub use crate::{assert_has, support::*};

    /// A phone, and a server for it that asks for no approval.
    pub fn serve(phone: simulated_phone::Builder) -> (Mcp, Phone, Host) {
        let phone = phone.start();
        let host = Host::with(phone.serial());
        (host.trusting_mcp(), phone, host)
    }
}
