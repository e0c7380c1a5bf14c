//! The program and the library against real peers: adbd, stock adb and MCP clients. See `tests/rig/README.md`.

#[path = "../support/mod.rs"]
mod support;

mod adbd;
mod apart;
mod differential;
mod files;
mod injection;
mod jobs;
mod library;
mod modem;
mod network;
mod on_device;
mod on_disk;
mod pairing;
mod peers;
mod plugins;
mod servers;
mod terminal;
mod typing;
mod usb;

/// What most tests need.
mod prelude {
    pub use serde_json::json;
    pub use simulated_phone::{Auth, Phone, Rig};

    pub use crate::{assert_has, on_disk::*, peers::*, support::*};

    /// A script of `tests/interop/clients`, on a computer whose `PATH` holds no program.
    pub fn python(host: &Host, script: &str) -> std::process::Command {
        let python = Ran::of(std::process::Command::new("python3").args(["-c", "import sys; print(sys.executable)"]));
        let mut command = host.program(python.ok().trim());
        command.arg(format!("{}/tests/interop/clients/{script}", env!("CARGO_MANIFEST_DIR")));
        command.env("PATH", host.project());
        command
    }
}
