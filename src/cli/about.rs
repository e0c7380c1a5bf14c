//! `adbwire version` and `adbwire completions`

use std::{env, process::ExitCode};

use clap::CommandFactory;

use super::{Cli, output};
use crate::Result;

/// Print the version, in adb's layout
#[derive(clap::Args)]
pub(super) struct Version {}

impl Version {
    pub fn run(self) -> Result<ExitCode> {
        // Scripts read the first line to learn which server protocol is spoken.
        output::say(format_args!(
            "Android Debug Bridge version 1.0.41\nVersion {}-adbwire\nInstalled as {}\nRunning on {} ({})",
            env!("CARGO_PKG_VERSION"),
            env::current_exe().unwrap_or_default().display(),
            env::consts::OS,
            env::consts::ARCH,
        ))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Print a script that completes commands and options
#[derive(clap::Args)]
pub(super) struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<ExitCode> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "adbwire", &mut script);
        output::write(&script).map(|_| ExitCode::SUCCESS)
    }
}
