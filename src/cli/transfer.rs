//! `adbwire push` and `adbwire pull`

use std::{path::PathBuf, process::ExitCode};

use crate::{Client, Result};

/// Copy a file or folder to the device
#[derive(clap::Args)]
pub(super) struct Push {
    local: PathBuf,
    remote: String,
}

impl Push {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let transfer = client.only_device().await?.push(self.local, self.remote).await?;
        eprintln!("{} pushed", crate::counted(transfer.files as usize, "file"));
        Ok(ExitCode::SUCCESS)
    }
}

/// Copy a file or folder from the device
#[derive(clap::Args)]
pub(super) struct Pull {
    remote: String,
    #[arg(default_value = ".")]
    local: PathBuf,
}

impl Pull {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let transfer = client.only_device().await?.pull(self.remote, self.local).await?;
        eprintln!("{} pulled", crate::counted(transfer.files as usize, "file"));
        Ok(ExitCode::SUCCESS)
    }
}
