//! `adbwire devices`

use std::process::ExitCode;

use super::output::say;
use crate::{Client, Result};

/// List devices
#[derive(clap::Args)]
pub(super) struct Devices {}

impl Devices {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let lines = client.devices().await?.into_iter().map(|info| format!("{}\t{}\n", info.serial, info.state));
        say(format!("List of devices attached\n{}", lines.collect::<String>()))?;
        Ok(ExitCode::SUCCESS)
    }
}
