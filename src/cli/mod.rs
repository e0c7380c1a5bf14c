//! The command line. Each command is a struct of its arguments with a `run` method.

mod devices;
mod install;
mod mcp;
mod options;
mod output;
mod screenshot;
mod shell;
mod tool;
mod transfer;

use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::{filter, prelude::*};

use self::options::Options;
use crate::{Client, Result};

/// Drive Android devices without the adb program
#[derive(Parser)]
#[command(name = "adbwire", bin_name = "adbwire", version)]
struct Cli {
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Mcp(mcp::Mcp),
    Tool(tool::Tool),
    Devices(devices::Devices),
    Shell(shell::Shell),
    Push(transfer::Push),
    Pull(transfer::Pull),
    Install(install::Install),
    Screenshot(screenshot::Screenshot),
}

impl Command {
    async fn run(self, client: &Client) -> Result<ExitCode> {
        match self {
            Self::Mcp(command) => command.run(client).await,
            Self::Tool(command) => command.run(client).await,
            Self::Devices(command) => command.run(client).await,
            Self::Shell(command) => command.run(client).await,
            Self::Push(command) => command.run(client).await,
            Self::Pull(command) => command.run(client).await,
            Self::Install(command) => command.run(client).await,
            Self::Screenshot(command) => command.run(client).await,
        }
    }
}

pub fn main() -> ExitCode {
    let Cli { mut options, command } = Cli::parse();
    let mut level = filter::LevelFilter::WARN;
    if let Command::Mcp(mcp) = &command {
        level = filter::LevelFilter::INFO;
        options.device = mcp.device.clone().or(options.device);
    }
    // Only our own messages: those of libraries can hold a call's arguments.
    let ours = filter::Targets::new().with_target("adbwire", options.log_level.unwrap_or(level));
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(std::io::stderr))
        .with(ours)
        .init();

    // One thread answers soonest. Pictures, compression and the disk are on workers.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime can be made");
    let outcome = runtime.block_on(async {
        let client = options.client()?;
        let outcome = command.run(&client).await;
        client.close().await;
        outcome
    });
    // A read of standard input cannot be cancelled, and must not hold up the exit.
    runtime.shutdown_background();
    outcome.unwrap_or_else(|error| {
        eprintln!("adbwire: {}", output::for_terminal(&error.to_string()));
        ExitCode::FAILURE
    })
}

/// Resolves when the user or the system asks the process to end.
async fn interrupted() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
        let mut signals = kinds.map(|kind| signal(kind).expect("these can be caught"));
        futures_util::future::select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
    }
    #[cfg(not(unix))]
    drop(tokio::signal::ctrl_c().await);
}
