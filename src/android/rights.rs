//! Running commands as root, or as a debuggable app.

use std::time::Duration;

use tokio::sync::OnceCell;

use super::PackageName;
use crate::{Code, Command, Device, Error, Output, Process, Result, command};

/// A root manager may be waiting for its user to answer a prompt.
const PROBE_PATIENCE: Duration = Duration::from_secs(10);

/// A device, and whose rights its commands have. See [`Device::as_root`].
#[derive(Debug, Clone)]
pub struct Actor {
    device: Device,
    rights: Rights,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Rights {
    /// Those of adbd, which may be root already.
    Daemon,
    /// The `su` of debug builds, which takes a user and then a command's words.
    SuUser,
    /// The `su` of Magisk and its like, which takes a command line.
    SuCommand,
    App(PackageName),
}

/// Only success is remembered: the user may yet grant root.
#[derive(Default)]
struct RouteToRoot(OnceCell<Rights>);

impl Device {
    /// The rights that adbd has.
    pub fn as_shell(&self) -> Actor {
        Actor { device: self.clone(), rights: Rights::Daemon }
    }

    /// Root's rights, by whichever route gives uid 0, or `ROOT_REQUIRED`. It never restarts adbd.
    pub async fn as_root(&self) -> Result<Actor> {
        let route = self.session().await?.state::<RouteToRoot>();
        let rights = route.0.get_or_try_init(|| self.find_root()).await?.clone();
        Ok(Actor { device: self.clone(), rights })
    }

    /// A debuggable app's rights, in its data folder.
    pub async fn as_app(&self, package: &PackageName) -> Result<Actor> {
        let actor = Actor { device: self.clone(), rights: Rights::App(package.clone()) };
        match actor.run(command!("id")).await? {
            output if output.text().starts_with("uid=") => Ok(actor),
            output => Err(Error::new(Code::PermissionDenied, output.failure("run-as").message())
                .with_hint("only a debuggable build lets the shell in")),
        }
    }

    async fn find_root(&self) -> Result<Rights> {
        let device = self.with_timeout(PROBE_PATIENCE.min(self.timeout()));
        let has_su = async || Ok::<_, Error>(device.run(command!("command", "-v", "su")).await?.exit == 0);
        let mut hint = "use an emulator without Play services or a userdebug build, and run `adbwire root`";
        for rights in [Rights::Daemon, Rights::SuUser, Rights::SuCommand] {
            if rights == Rights::SuUser && !has_su().await? {
                break;
            }
            match (Actor { device: device.clone(), rights: rights.clone() }).run(command!("id")).await {
                Ok(output) if output.text().lines().any(|line| line.starts_with("uid=0(")) => return Ok(rights),
                Err(error) if error.code() != Code::Timeout => return Err(error),
                _ if rights != Rights::Daemon => hint = "grant root to Shell in the device's root manager",
                _ => {}
            }
        }
        Err(Error::new(Code::RootRequired, "this needs root, and the device gives none").with_hint(hint))
    }
}

impl Actor {
    /// The device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The same rights, with another [`timeout`](Device::timeout).
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { device: self.device.with_timeout(timeout), rights: self.rights.clone() }
    }

    pub(crate) fn with_timeout_of_at_least(&self, least: Duration) -> Self {
        Self { device: self.device.with_timeout_of_at_least(least), rights: self.rights.clone() }
    }

    /// As [`Device::run`].
    pub async fn run(&self, command: Command) -> Result<Output> {
        self.device.run_for(&command.program(), self.wrap(command)?).await
    }

    /// As [`Device::query`].
    pub async fn query(&self, command: Command) -> Result<String> {
        let output = self.device.repeat_if_lost(|| self.run(command.clone())).await?;
        Ok(output.checked(&command.program())?.text().into())
    }

    /// Starts a command line and streams its output, with no deadline.
    pub async fn spawn(&self, command: Command) -> Result<Process> {
        self.device.spawn(self.shell_command(command.text()?)).await
    }

    /// The command that runs shell text with these rights.
    pub fn shell_command(&self, text: impl AsRef<[u8]>) -> Command {
        let shell = match &self.rights {
            Rights::Daemon => command!("sh", "-c"),
            Rights::SuUser => command!("su", "0", "sh", "-c"),
            Rights::SuCommand => command!("su", "-c"),
            Rights::App(package) => command!("run-as", package, "sh", "-c"),
        };
        shell.arg_bytes(text)
    }

    /// Whether the sync service has the same rights.
    pub(crate) fn is_daemon(&self) -> bool {
        self.rights == Rights::Daemon
    }

    pub(crate) fn is_app(&self) -> bool {
        matches!(self.rights, Rights::App(_))
    }

    /// The first `limit` bytes that a command prints, and whether there were more, in which case it is hung up.
    pub(crate) async fn output_within(&self, command: Command, limit: usize) -> Result<(Output, bool)> {
        let collect = async {
            let (mut process, mut output) = (self.spawn(command).await?, Output::default());
            while let Some(event) = process.next().await? {
                output.absorb(event)?;
                if output.stdout.len() > limit {
                    output.stdout.truncate(crate::secrets::safe_length(&output.stdout[..limit]));
                    return Ok((output, true));
                }
            }
            Ok((output, false))
        };
        self.device.within_timeout("reading", collect).await
    }

    /// The command, as it is run with these rights.
    pub(crate) fn wrap(&self, command: Command) -> Result<Command> {
        Ok(if self.is_daemon() { command } else { self.shell_command(command.text()?) })
    }
}
