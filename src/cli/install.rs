//! `adbwire install`

use std::{path::PathBuf, process::ExitCode};

use super::output::say;
use crate::{Client, Result};

/// Install an app
#[derive(clap::Args)]
pub(super) struct Install {
    apk: PathBuf,
}

impl Install {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        client.only_device().await?.apps().install(self.apk).await?;
        say("Success").map(|()| ExitCode::SUCCESS)
    }
}
