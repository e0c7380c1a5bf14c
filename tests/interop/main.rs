//! The program and the library against real peers: adbd, stock adb and MCP clients. See `tests/rig/README.md`.

#[path = "../support/mod.rs"]
mod support;

mod adbd;

/// What most tests need.
mod prelude {
    pub use serde_json::json;
    pub use simulated_phone::{Auth, Phone, Rig};

    pub use crate::{assert_has, support::*};
}
