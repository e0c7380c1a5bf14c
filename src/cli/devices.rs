//! `adbwire devices`, `get-state` and `wait-for-device`

use std::process::ExitCode;

use clap::Parser;

use super::output::say;
use crate::{Client, Result, Target};

/// List devices
#[derive(clap::Args)]
pub(super) struct Devices {
    /// Add each one's USB port, product, model and transport id
    #[arg(short)]
    long: bool,
}

impl Devices {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let devices = client.devices().await?;
        let lines: String = devices.iter().map(|info| info.line(self.long) + "\n").collect();
        say(format!("List of devices attached\n{lines}"))?;
        if devices.is_empty() {
            eprintln!("adbwire: no devices. {}.", client.where_it_looked());
        }
        for (serial, problem) in devices.iter().filter_map(|info| Some((&info.serial, info.problem.as_ref()?))) {
            eprintln!("adbwire: {}", super::output::for_terminal(&format!("{serial}: {problem}")));
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Print the device's state, such as `device` or `recovery`
#[derive(clap::Args)]
pub(super) struct GetState {}

impl GetState {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        say(&client.only_device().await?.session().await?.channel.banner().mode).map(|()| ExitCode::SUCCESS)
    }
}

/// Print the device's serial
#[derive(clap::Args)]
pub(super) struct GetSerialno {}

impl GetSerialno {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        say(client.only_device().await?.serial()).map(|()| ExitCode::SUCCESS)
    }
}

/// Wait for the device. Also wait-for[-usb|-local]-STATE, for recovery, sideload, rescue, bootloader or disconnect
#[derive(clap::Args)]
pub(super) struct WaitFor {
    /// A command to run afterwards
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "COMMAND")]
    then: Vec<String>,
}

impl WaitFor {
    /// Every name that it has besides `wait-for-device`.
    pub fn aliases() -> impl Iterator<Item = String> {
        let states = ["device", "recovery", "sideload", "rescue", "bootloader", "disconnect"];
        let names = states
            .into_iter()
            .flat_map(|state| ["", "any-", "usb-", "local-"].map(|kind| format!("wait-for-{kind}{state}")));
        names.skip(1)
    }

    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let then =
            (!self.then.is_empty()).then(|| super::Cli::parse_from(["adbwire".into()].into_iter().chain(self.then)));
        // The parser does not say which name was used.
        let name = std::env::args_os().find_map(|word| Some(word.to_str()?.strip_prefix("wait-for-")?.to_owned()));
        let name = name.unwrap_or_default();
        let (kind, state) = name.split_once('-').unwrap_or(("any", &name));
        let target = match (client.default_target(), kind) {
            (Target::Any, "usb") => &Target::Usb,
            (Target::Any, "local") => &Target::Local,
            (target, _) => target,
        };
        client.wait_for(target, &[state]).await?;
        match then {
            Some(then) => Box::pin(then.command.run(client)).await,
            None => Ok(ExitCode::SUCCESS),
        }
    }
}
