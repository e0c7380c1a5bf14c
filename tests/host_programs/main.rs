//! The tools against the real OBS, QEMU and Gradle, each in a network namespace. `.ci/host-programs` runs this.

#[path = "../interop/apart.rs"]
#[allow(dead_code, reason = "the interop tests use the rest")]
mod apart;
#[path = "../support/mod.rs"]
mod support;

mod emulator;
mod gradle;
mod obs;
mod qemu;

/// What most tests need.
mod prelude {
    pub use serde_json::json;

    pub use crate::{apart::in_namespace, assert_has, support::*};

    /// A computer that has this one's programs.
    pub fn equipped() -> Host {
        Host::new().env("PATH", std::env::var("PATH").unwrap())
    }

    pub fn output_of(program: &str, arguments: &[&str]) -> String {
        Ran::of(std::process::Command::new(program).args(arguments)).stdout
    }
}
