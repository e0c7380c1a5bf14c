//! `adbwire root`, `unroot`, `tcpip`, `reboot` and `emu`

use std::{num::NonZeroU16, process::ExitCode};

use super::output::say;
use crate::{Client, Result};

#[derive(clap::Subcommand)]
pub(super) enum Daemon {
    /// Restart adbd as root
    Root,
    /// Restart adbd as the shell user
    Unroot,
    /// Restart adbd listening on a TCP port, open to the device's network
    Tcpip { port: NonZeroU16 },
    /// Reboot the device
    Reboot {
        /// bootloader, recovery, fastboot, sideload or sideload-auto-reboot [default: Android]
        target: Option<String>,
    },
    /// Run a command on an emulator's console
    Emu {
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        command: Vec<String>,
    },
}

impl Daemon {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let device = match (&self, client.default_target()) {
            // A phone beside the emulator is no reason to ask which is meant.
            (Self::Emu { .. }, crate::Target::Any) => client.choose(&crate::Target::Local).await?,
            _ => client.only_device().await?,
        };
        match self {
            Self::Root => say(device.root().await?),
            Self::Unroot => say(device.unroot().await?),
            Self::Tcpip { port } => say(device.tcpip(port).await?),
            Self::Reboot { target } => device.reboot(&target.unwrap_or_default().parse()?).await,
            Self::Emu { command } => say(device.emulator_console(&command.join(" ")).await? + "OK"),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}
