//! `adbwire install`, `install-multiple` and `uninstall`

use std::{ffi::OsString, path::Path, process::ExitCode};

use adb_proto::banner::feature;

use super::{output, progress::Bar, until_interrupted};
use crate::{Client, Device, Error, Result, command, services::install::succeeded};

/// These choose how adb moves the file, and mean nothing to the package manager.
const TRANSFER_OPTIONS: &str = "--streaming --no-streaming --incremental --no-incremental --wait --fastdeploy \
                                --no-fastdeploy --force-agent --date-check-agent --version-check-agent --local-agent";
const EXTENSIONS: [&str; 5] = ["apk", "dm", "sdm", "fsv_sig", "idsig"];

/// Install an app
#[derive(clap::Args)]
#[command(override_usage = "adbwire install [-rtdg] [PM OPTIONS] APK")]
pub(super) struct Install {
    /// Options of `pm install`, such as -t (test APK), -d (downgrade) or -g (grant permissions), and last the APK
    #[arg(required = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

impl Install {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let (options, apk) = self.words.split_at(self.words.len() - 1);
        if options.iter().any(is_part) {
            let error = Error::invalid("install takes one APK, after the options");
            return Err(error.with_hint("for a base and its splits, use install-multiple"));
        }
        let device = client.only_device().await?;
        let streams = device.session().await?.features().has(feature::CMD);
        output::say(if streams { "Performing Streamed Install" } else { "Performing Push Install" })?;
        install(&device, options, apk).await
    }
}

/// Install an app's base APK and splits together
#[derive(clap::Args)]
#[command(override_usage = "adbwire install-multiple [-rtdg] [PM OPTIONS] APK...")]
pub(super) struct InstallMultiple {
    /// Options of `pm install`, and then the APKs
    #[arg(required = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

impl InstallMultiple {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let (options, apks) = self.words.split_at(self.words.iter().position(is_part).unwrap_or(self.words.len()));
        install(&client.only_device().await?, options, apks).await
    }
}

fn is_part(word: &OsString) -> bool {
    Path::new(word).extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

async fn install(device: &Device, options: &[OsString], apks: &[OsString]) -> Result<ExitCode> {
    let options = options.iter().map(|option| option.to_string_lossy());
    let options = options.filter(|option| option != "-r" && !TRANSFER_OPTIONS.split(' ').any(|known| known == option));
    let bar = Bar::of_bytes("installing");
    until_interrupted(device.apps().install_splits(apks).options(options).progress(bar.observer())).await?;
    drop(bar);
    output::say("Success").map(|()| ExitCode::SUCCESS)
}

/// Remove an app
#[derive(clap::Args)]
#[command(override_usage = "adbwire uninstall [-k] [--user USER] PACKAGE")]
pub(super) struct Uninstall {
    /// Options of `pm uninstall`, such as -k (keep the data), and last the package
    #[arg(required = true, allow_hyphen_values = true)]
    words: Vec<String>,
}

impl Uninstall {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let answer = client.only_device().await?.run(command!("pm", "uninstall").args(&self.words)).await?;
        let outcome = succeeded(&answer);
        output::say(outcome.as_deref().unwrap_or_else(|refusal| refusal.message()))?;
        Ok(if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
