//! `adbwire bugreport`

use std::{path::PathBuf, process::ExitCode};

use super::{output, progress::Bar, shell, until_interrupted};
use crate::{Client, Code, Error, Result, command};

/// Save a bug report
#[derive(clap::Args)]
pub(super) struct Bugreport {
    /// A .zip file, or a folder for one [default: here; before Android 7, text on stdout]
    path: Option<PathBuf>,
}

impl Bugreport {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let mut local = self.path.clone().unwrap_or(".".into());
        if !local.is_dir() && !local.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip")) {
            local.as_mut_os_string().push(".zip");
        }
        // The report takes minutes, so a wrong path is said first.
        if let Some(folder) = local.parent().filter(|folder| !folder.as_os_str().is_empty()) {
            folder.metadata().map_err(|error| Error::local(folder, error))?;
        }
        let device = client.only_device().await?;
        let bar = Bar::of_work("making the report");
        let made = device.bugreport(bar.observer()).await;
        drop(bar);
        let remote = match made {
            Err(error) if error.code() == Code::Unsupported && self.path.is_none() => {
                return shell::relay(&mut device.spawn(command!("bugreport")).await?, false).await;
            }
            made => made?,
        };
        let bar = Bar::of_bytes(&remote);
        let pulled = until_interrupted(device.pull(&remote, local).progress(bar.observer())).await;
        drop(bar);
        let pulled = pulled.map_err(|error| error.with_hint(format!("the report is still at {remote}: pull it")))?;
        output::say(format_args!("Bug report copied to {}", pulled.destination)).map(|()| ExitCode::SUCCESS)
    }
}
