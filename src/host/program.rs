//! Finding a program and starting it. No shell ever sees its arguments.

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use super::running::{Ended, Running, Taps};
use crate::{Code, Error, Result};

/// A JVM or a Python program can take this long just to start on a busy computer.
const QUERY_PATIENCE: Duration = Duration::from_secs(60);

/// A program that exists, and the arguments that it is to get.
#[must_use]
pub(crate) struct Program {
    name: String,
    path: PathBuf,
    command: Command,
    taps: Taps,
}

impl Program {
    /// Looks on `PATH`, or at the path itself if `name` is one. `how_to_get` is the next step if it is missing.
    pub fn find(name: impl AsRef<OsStr>, how_to_get: &str) -> Result<Self> {
        Self::located(which::which(&name), name.as_ref(), how_to_get)
    }

    /// As [`find`](Self::find), for a program that runs in `folder`, from which a relative path counts.
    pub fn find_from(folder: &Path, name: impl AsRef<OsStr>, how_to_get: &str) -> Result<Self> {
        Self::find_on(std::env::var_os("PATH"), folder, name, how_to_get)
    }

    /// As [`find_from`](Self::find_from), with a `PATH` of its own.
    pub fn find_on(path: Option<OsString>, folder: &Path, name: impl AsRef<OsStr>, how_to_get: &str) -> Result<Self> {
        let found = which::which_in(&name, path, folder);
        Ok(Self::located(found, name.as_ref(), how_to_get)?.in_folder(folder))
    }

    fn located(found: which::Result<PathBuf>, name: &OsStr, how_to_get: &str) -> Result<Self> {
        found.map(Self::at).map_err(|_| {
            let message = format!("{} was not found on this computer, or is not executable", name.display());
            Error::new(Code::HostToolNotFound, message).with_hint(how_to_get)
        })
    }

    fn at(path: PathBuf) -> Self {
        let mut command = Command::new(&path);
        // What a build or a window may print, an agent may read.
        let is_secret = |name: &OsStr| {
            name.as_encoded_bytes().starts_with(crate::secrets::PREFIX.as_bytes())
                || ["ADBWIRE_AUTH_TOKEN", super::obs::PASSWORD_VARIABLE].map(OsStr::new).contains(&name)
        };
        for (name, _) in std::env::vars_os().filter(|(name, _)| is_secret(name)) {
            command.env_remove(name);
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().into();
        Self { name, path, command, taps: Taps::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The same program with no arguments.
    pub fn again(&self) -> Self {
        Self::at(self.path.clone())
    }

    /// What errors call it, if it only starts another program.
    pub fn called(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    pub fn arg(self, word: impl AsRef<OsStr>) -> Self {
        self.args([word])
    }

    pub fn args(mut self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.command.args(words);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn in_folder(mut self, folder: &Path) -> Self {
        self.command.current_dir(folder);
        self
    }

    /// Sends this on its input, which then stays open. Otherwise it reads nothing.
    pub fn input(mut self, text: &'static str) -> Self {
        self.taps.input = Some(text);
        self
    }

    /// Shows `observer` each line of either stream as it is printed.
    pub fn on_line(mut self, observer: impl FnMut(&str) + Send + 'static) -> Self {
        self.taps.observer = Some(Box::new(observer));
        self
    }

    /// Writes the first `limit` bytes of its output to a new file.
    pub fn log_to(mut self, path: &Path, limit: u64) -> Result<Self> {
        self.taps.log = Some((File::create(path).map_err(|error| Error::local(path, error))?, limit));
        Ok(self)
    }

    /// Starts it. Dropping the result kills it and all that it started.
    pub fn start(mut self) -> Result<Running> {
        let stdin = if self.taps.input.is_some() { Stdio::piped() } else { Stdio::null() };
        self.command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(Running::owned(self.name.clone(), self.spawn()?, self.taps))
    }

    /// As [`start`](Self::start), but the caller talks to it over its input and output, and its stderr is ours.
    pub fn converse(mut self) -> Result<(Running, (ChildStdout, ChildStdin))> {
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = self.spawn()?;
        let pipes = child.stdout.take().zip(child.stdin.take()).expect("piped");
        Ok((Running::owned(self.name, child, self.taps), pipes))
    }

    /// Starts it to outlive this process, which is why it writes to the file `log` and not to us.
    pub fn detach(mut self, log: PathBuf) -> Result<Running> {
        let local = |error| Error::local(&log, error);
        let file = File::create(&log).map_err(local)?;
        self.command.stdin(Stdio::null()).stdout(file.try_clone().map_err(local)?).stderr(file);
        Ok(Running::detached(self.name.clone(), self.spawn()?, log))
    }

    /// Runs it to its end, whatever its status, or kills it after `limit`.
    pub async fn run(self, limit: Duration) -> Result<Ended> {
        let running = self.start()?;
        tokio::time::timeout(limit, running.ended()).await.map_err(|_| running.too_slow(limit))
    }

    /// The stdout of something short, which must exit 0.
    pub async fn query(self) -> Result<String> {
        let ended = self.run(QUERY_PATIENCE).await.map_err(|error| match error.code() {
            Code::Timeout => error.with_hint("run it in a terminal to see what it waits for"),
            _ => error,
        });
        ended?.checked(Code::CommandFailed)?.stdout()
    }

    fn spawn(&mut self) -> Result<Child> {
        // In a group of its own, a Ctrl-C that is meant for us does not reach it, and its orphans can be found.
        #[cfg(unix)]
        self.command.process_group(0);
        #[cfg(windows)]
        self.command.creation_flags(0x0000_0200); // CREATE_NEW_PROCESS_GROUP
        self.command.spawn().map_err(|error| {
            Error::new(Code::HostToolNotFound, format!("{} cannot be run: {error}", self.path.display()))
                .with_hint("if it is a script, check that its first line names an interpreter and does not end in CRLF")
        })
    }
}
