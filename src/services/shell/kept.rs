//! Shells that stay open for our own commands, which saves a round trip and starting `sh` for each.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::{Command, Event, Output, Process, Stdin, marker::Marker};
use crate::{Error, Result, transport::Session};

/// More shells than this only take turns on the device's cores.
const POOL_SIZE: usize = 8;
/// When every shell has been busy this long, they are running something slow, and one more is started.
const QUEUE_PATIENCE: Duration = Duration::from_millis(50);

/// A shell that reads commands from its input. Drop it after an error or a cancelled run.
pub(crate) struct KeptShell {
    process: Process,
    stdin: Stdin,
    has_stderr: bool,
    marker: Marker,
    /// Which rights it has, on a channel that has several.
    options: &'static str,
}

impl KeptShell {
    pub async fn open(session: &Session) -> Result<Self> {
        Self::open_with(session, session.channel.own_shell(b"")).await
    }

    pub(super) async fn open_with(session: &Session, options: &'static str) -> Result<Self> {
        let (mut process, has_stderr) = super::start_interpreter(session, options).await?;
        let stdin = process.take_stdin().expect("not yet taken");
        Ok(Self { process, stdin, has_stderr, marker: Marker::new(), options })
    }

    /// Runs a command in a subshell, so that nothing it does outlasts it.
    pub async fn run(&mut self, command: &Command) -> Result<Output> {
        self.run_between("(", command, ")").await
    }

    /// Runs a command in the shell itself, for variables and traps.
    pub async fn run_in_place(&mut self, command: &Command) -> Result<Output> {
        self.run_between("{ ", command, "}").await
    }

    pub fn is_usable(&mut self) -> bool {
        self.process.reader.is_quiet()
    }

    async fn run_between(&mut self, open: &str, command: &Command, close: &str) -> Result<Output> {
        let echo = self.marker.echo();
        let ending = match self.has_stderr {
            true => format!("\n{close} </dev/null; {echo}; {echo} >&2\n"),
            false => format!("\n{close} </dev/null 2>&1; {echo}\n"),
        };
        self.stdin.write(&[open.as_bytes(), command.text()?, ending.as_bytes()].concat()).await?;

        let (mut out_marker, mut err_marker) = (self.marker.clone(), self.marker.clone());
        let (mut output, mut exit, mut stderr_open) = (Output::default(), None, self.has_stderr);
        while exit.is_none() || stderr_open {
            match self.process.next().await? {
                Some(Event::Stdout(data)) => {
                    let (data, status) = out_marker.scan(&data);
                    exit = exit.or(status);
                    output.absorb(Event::Stdout(data))?;
                }
                Some(Event::Stderr(data)) => {
                    let (data, status) = err_marker.scan(&data);
                    stderr_open &= status.is_none();
                    output.absorb(Event::Stderr(data))?;
                }
                Some(Event::Exit(_)) | None => return Err(Error::lost("its shell ended in the middle of a command")),
            }
        }
        Ok(Output { exit: exit.unwrap_or_default(), ..output })
    }
}

/// The idle shells of one link.
pub(super) struct Pool {
    idle: Mutex<Vec<KeptShell>>,
    turns: Semaphore,
}

impl Default for Pool {
    fn default() -> Self {
        Self { idle: Mutex::default(), turns: Semaphore::new(POOL_SIZE) }
    }
}

impl Pool {
    pub async fn run(&self, session: &Session, command: &Command) -> Result<Output> {
        let _turn = tokio::time::timeout(QUEUE_PATIENCE, self.turns.acquire()).await;
        let options = session.channel.own_shell(command.text()?);
        let mut shell = match self.take_idle(options) {
            Some(shell) => shell,
            None => KeptShell::open_with(session, options).await?,
        };
        let output = shell.run(command).await?;
        let mut idle = self.idle.lock();
        if idle.len() < POOL_SIZE {
            idle.push(shell);
        }
        Ok(output)
    }

    fn take_idle(&self, options: &str) -> Option<KeptShell> {
        let mut idle = self.idle.lock();
        let suitable = || idle.iter().rposition(|shell| shell.options == options).map(|at| idle.remove(at));
        std::iter::from_fn(suitable).find_map(|mut shell| shell.is_usable().then_some(shell))
    }
}
