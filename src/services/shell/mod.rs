//! Running commands: a caller's text in a fresh shell, our own commands in kept ones.

mod command;
mod kept;
mod marker;
mod output;
mod process;
mod scratch;
mod spare;

use adb_proto::banner::feature;
pub use adb_proto::shell::Event;
use futures_util::future::BoxFuture;

pub use self::{
    command::Command,
    output::Output,
    process::{Process, Stdin},
};
pub(crate) use self::{
    command::without_nul,
    kept::KeptShell,
    scratch::{Scratch, temporary_file},
};
use self::{kept::Pool, marker::Marker, process::Framing, spare::Spare};
use crate::{Device, Result, command, transport::Session};

/// Paths of up to 1 kB in batches of this many stay within the kernel's limit on arguments.
pub(crate) const WORDS_PER_COMMAND: usize = 100;
/// How many of a long row of independent commands run together. It leaves kept shells for other calls.
pub(crate) const COMMANDS_AT_ONCE: usize = 4;

impl Device {
    /// Runs shell text in a fresh shell. Await it for the [`Output`], or [`spawn`](Shell::spawn) it to stream.
    ///
    /// The text is never run twice, even if the link is lost.
    pub fn shell(&self, text: impl AsRef<[u8]>) -> Shell<'_> {
        Shell { device: self, text: text.as_ref().into(), stdin: false, terminal: None, is_own: false }
    }

    /// As [`shell`](Self::shell), for a command that we built.
    pub(crate) fn own_shell(&self, command: &Command) -> Result<Shell<'_>> {
        Ok(Shell { is_own: true, ..self.shell(command.text()?) })
    }

    /// Runs a command on a kept shell, which is quicker than [`shell`](Self::shell). It is never run twice.
    ///
    /// A non-zero exit is not an error. The command must not leave a process running in the background.
    pub async fn run(&self, command: Command) -> Result<Output> {
        self.run_for(&command.program(), command).await
    }

    /// As [`run`](Self::run), for a command that only wraps `program`, which is the one that a timeout names.
    pub(crate) async fn run_for(&self, program: &str, command: Command) -> Result<Output> {
        self.within_timeout(&format!("`{program}`"), async {
            let session = self.session().await?;
            let output = session.state::<Pool>().run(&session, &command).await?;
            session.channel.lack_of_rights(&command.program(), &output).map_or(Ok(output), Err)
        })
        .await
    }

    /// Runs a command that changes nothing, again if the link was dead, and returns its text if it exits 0.
    pub async fn query(&self, command: Command) -> Result<String> {
        let output = self.repeat_if_lost(|| self.run(command.clone())).await?.checked(&command.program())?;
        Ok(String::from_utf8(output.stdout).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()))
    }

    /// Starts one long-running program and streams its output, with no deadline. Dropping the process ends it.
    pub async fn spawn(&self, command: Command) -> Result<Process> {
        // With `exec`, the hang-up reaches the program and not a shell above it.
        Shell { is_own: true, ..self.shell([b"exec ", command.text()?].concat()) }.spawn().await
    }

    /// Starts `cmd SERVICE ARGUMENTS` with its input open. Its exit status means nothing: judge by the output.
    pub(crate) async fn spawn_service(&self, words: &[&str]) -> Result<Process> {
        let line = command!("cmd").args(words);
        let shell = self.own_shell(&line)?;
        let session = self.session().await?;
        // Some daemons list this service and refuse it.
        if session.features().has(feature::ABB_EXEC)
            && let Some(stream) = session.channel.open(format!("abb_exec:{}", words.join("\0")).as_bytes(), 0).await?
        {
            return Ok(Process::new(stream, Framing::Plain));
        }
        shell.stdin().spawn().await
    }
}

/// Shell text that is about to run. See [`Device::shell`].
#[must_use = "await it, or call `spawn`"]
pub struct Shell<'a> {
    device: &'a Device,
    text: Vec<u8>,
    stdin: bool,
    terminal: Option<String>,
    is_own: bool,
}

impl Shell<'_> {
    /// Keeps the command's input open, for [`Process::take_stdin`]. Otherwise it reads nothing.
    pub fn stdin(mut self) -> Self {
        self.stdin = true;
        self
    }

    /// Runs it on a terminal of this `TERM` type, with its input open. Empty text then gives a login shell.
    pub fn terminal(mut self, kind: &str) -> Self {
        self.terminal = Some(kind.replace([',', ':'], ""));
        self.stdin()
    }

    /// Starts the command.
    pub async fn spawn(self) -> Result<Process> {
        let text = without_nul(&self.text)?;
        let start = async {
            let session = self.device.session().await?;
            if self.is_own || self.stdin || !Spare::suits(&session, text) {
                return self.open(&session, text).await;
            }
            let spare = session.state::<Spare>();
            let mut process = match spare.start(text).await? {
                Some(process) => process,
                None => self.open(&session, text).await?,
            };
            spare.follow(&mut process, session);
            Ok(process)
        };
        self.device.within_timeout("starting a command", start).await
    }

    async fn open(&self, session: &Session, text: &[u8]) -> Result<Process> {
        let (service, framing) = match session.features().has(feature::SHELL_V2) {
            true => (self.v2_service(session, text), Framing::V2(Default::default())),
            false => self.old_service(text)?,
        };
        let mut process = Process::new(session.open(&service, 0).await?, framing);
        if !self.stdin {
            process.take_stdin().expect("not yet taken").close().await?;
        }
        Ok(process)
    }

    fn v2_service(&self, session: &Session, text: &[u8]) -> Vec<u8> {
        let mode = self.terminal.as_ref().map_or("raw".into(), |kind| format!("TERM={kind},pty"));
        let options = if self.is_own { session.channel.own_shell(text) } else { "" };
        [format!("shell,v2,{mode}{options}:").as_bytes(), text].concat()
    }

    /// `exec:` changes no bytes, unlike the terminal behind `shell:`. Neither gives a status, so a marker does.
    fn old_service(&self, text: &[u8]) -> Result<(Vec<u8>, Framing)> {
        let service = if self.terminal.is_some() { "shell:" } else { "exec:" };
        if text.is_empty() && self.terminal.is_some() {
            return Ok((service.into(), Framing::Plain));
        }
        let marker = Marker::new();
        let inner = if text.is_empty() { command!("sh") } else { command!("sh", "-c").arg_bytes(text) };
        let inner = inner.syntax(if self.stdin { "2>&1;" } else { "</dev/null 2>&1;" });
        Ok(([service.as_bytes(), inner.text()?, marker.echo().as_bytes()].concat(), Framing::Marked(marker)))
    }
}

impl<'a> IntoFuture for Shell<'a> {
    type Output = Result<Output>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.device.within_timeout("the command", async { self.spawn().await?.output().await }))
    }
}

/// Starts a shell that reads commands from its input, and says whether its stderr arrives apart.
async fn start_interpreter(session: &Session, options: &str) -> Result<(Process, bool)> {
    let service = format!("shell,v2,raw{options}:exec sh");
    Ok(match session.features().has(feature::SHELL_V2) {
        true => (Process::new(session.open(service.as_bytes(), 0).await?, Framing::V2(Default::default())), true),
        false => (Process::new(session.open(b"exec:exec sh", 0).await?, Framing::Plain), false),
    })
}
