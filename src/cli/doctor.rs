//! `adbwire doctor`

use std::{env::consts, process::ExitCode};

use super::output::say;
use crate::{Check, Client, Result};

/// Check this computer's setup, and say how to mend it
#[derive(clap::Args)]
pub(super) struct Doctor {
    /// Also try each kind of operation on the device. It is left as it was
    #[arg(long)]
    device: bool,
}

impl Doctor {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        say(format!("adbwire {} on {} {}", env!("CARGO_PKG_VERSION"), consts::OS, consts::ARCH))?;
        let report = |checks: Vec<Check>| checks.iter().try_for_each(say).map(|()| checks.iter().all(|it| it.passed));
        let mut passed = report(client.checkup().await)?;
        if self.device {
            passed &= report(client.only_device().await?.self_test().await)?;
        }
        Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
