//! `adbwire shell`

use std::{io::Write, process::ExitCode};

use super::output;
use crate::{Client, Event, Result};

/// Run a command on the device
#[derive(clap::Args)]
pub(super) struct Shell {
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

impl Shell {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let mut process = client.only_device().await?.shell(self.command.join(" ")).spawn().await?;
        loop {
            match process.next().await? {
                Some(Event::Stdout(data)) if output::write(&data)? => {}
                Some(Event::Stderr(data)) => drop(std::io::stderr().write_all(&data)),
                Some(Event::Exit(status)) => return Ok(status.into()),
                _ => return Ok(ExitCode::SUCCESS),
            }
        }
    }
}
