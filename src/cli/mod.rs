//! The command line. Each command is a struct of its arguments with a `run` method.

mod about;
mod bugreport;
mod daemon;
mod devices;
mod doctor;
mod forward;
mod frames;
mod install;
mod logcat;
mod mcp;
mod options;
mod output;
mod progress;
mod screenshot;
mod server;
mod setup;
mod shell;
mod terminal;
mod test;
mod tool;
mod transfer;
mod wireless;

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
    Setup(setup::Setup),
    Tool(tool::Tool),
    Doctor(doctor::Doctor),
    Devices(devices::Devices),
    Connect(wireless::Connect),
    Disconnect(wireless::Disconnect),
    Pair(wireless::Pair),
    #[command(aliases = devices::WaitFor::aliases())]
    WaitForDevice(devices::WaitFor),
    GetState(devices::GetState),
    GetSerialno(devices::GetSerialno),
    /// Carry connections from a socket on this computer to one on the device
    Forward(forward::Mappings),
    /// Carry connections from a socket on the device to one on this computer
    Reverse(forward::Mappings),
    #[command(flatten)]
    Daemon(daemon::Daemon),
    #[command(flatten)]
    Server(server::Server),
    Shell(shell::Shell),
    ExecOut(shell::ExecOut),
    Push(transfer::Push),
    Pull(transfer::Pull),
    Install(install::Install),
    InstallMultiple(install::InstallMultiple),
    Uninstall(install::Uninstall),
    Logcat(Box<logcat::Logcat>),
    Screenshot(screenshot::Screenshot),
    Frames(frames::Frames),
    Test(test::Test),
    Bugreport(bugreport::Bugreport),
    Version(about::Version),
    Completions(about::Completions),
}

impl Command {
    async fn run(self, client: &Client) -> Result<ExitCode> {
        match self {
            Self::Mcp(command) => command.run(client).await,
            Self::Setup(command) => command.run(),
            Self::Tool(command) => command.run(client).await,
            Self::Doctor(command) => command.run(client).await,
            Self::Devices(command) => command.run(client).await,
            Self::Connect(command) => command.run(client).await,
            Self::Disconnect(command) => command.run(client).await,
            Self::Pair(command) => command.run(client).await,
            Self::WaitForDevice(command) => command.run(client).await,
            Self::GetState(command) => command.run(client).await,
            Self::GetSerialno(command) => command.run(client).await,
            Self::Forward(command) => command.forward(client).await,
            Self::Reverse(command) => command.reverse(client).await,
            Self::Daemon(command) => command.run(client).await,
            Self::Server(command) => command.run(client).await,
            Self::Shell(command) => command.run(client).await,
            Self::Push(command) => command.run(client).await,
            Self::Pull(command) => command.run(client).await,
            Self::Install(command) => command.run(client).await,
            Self::Screenshot(command) => command.run(client).await,
            Self::ExecOut(command) => command.run(client).await,
            Self::InstallMultiple(command) => command.run(client).await,
            Self::Uninstall(command) => command.run(client).await,
            Self::Logcat(command) => command.run(client).await,
            Self::Frames(command) => command.run(client).await,
            Self::Test(command) => command.run(client).await,
            Self::Bugreport(command) => command.run(client).await,
            Self::Version(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}

/// glibc gives each thread a heap that keeps what it frees, which would be a whole frame for every worker.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn share_one_heap() {
    // SAFETY: the call takes no pointers, and no other thread exists yet.
    unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
}

/// Windows hands every inheritable handle to every child. A server that outlives us would hold our pipes open, and
/// whatever reads them would wait for ever.
#[cfg(windows)]
fn keep_standard_streams_from_children() {
    use std::{io, os::windows::io::AsRawHandle};

    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
    for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: the call takes no pointers, and fails harmlessly on a handle that is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}

pub fn main() -> ExitCode {
    #[cfg(windows)]
    keep_standard_streams_from_children();
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    share_one_heap();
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

    #[cfg(unix)]
    allow_many_sockets();
    // One thread answers soonest. Pictures, compression and the disk are on workers.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime can be made");
    let outcome = runtime.block_on(async {
        let client = options.client(!matches!(command, Command::Mcp(_) | Command::Doctor(_)))?;
        let outcome = command.run(&client).await;
        client.close().await;
        outcome
    });
    // A read of standard input cannot be cancelled, and must not hold up the exit.
    runtime.shutdown_background();
    outcome.unwrap_or_else(|error| {
        output::warn(error);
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

/// Drops `work` on an interrupt, so that it removes its temporary files.
async fn until_interrupted<T>(work: impl IntoFuture<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        result = work => result,
        () = interrupted() => Err(crate::Error::new(crate::Code::Cancelled, "interrupted")),
    }
}

/// A shell's usual 256 or 1,024 open files would run out before our own limits on sessions and tunnels, without a word.
#[cfg(unix)]
fn allow_many_sockets() {
    use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};
    /// The most that macOS accepts.
    const WANTED: u64 = 10_240;
    let Rlimit { current, maximum } = getrlimit(Nofile);
    if current.is_some_and(|current| current < WANTED) {
        setrlimit(Nofile, Rlimit { current: Some(maximum.unwrap_or(WANTED).min(WANTED)), maximum }).ok();
    }
}
