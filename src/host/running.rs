//! A program that has been started: its output, its end, and ending it.

use std::{
    collections::VecDeque,
    fs::File,
    io::{Read, Seek, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader},
    process::Child,
    sync::watch,
    time::timeout,
};

use super::tree;
use crate::{Code, Error, Result};

const KEPT_STDOUT: usize = 16 << 20;
/// How much of the end of both streams is kept.
const TAIL: usize = 6000;
const LONGEST_LINE: u64 = 64 << 10;
/// A daemon that the program left behind may hold its pipes open for ever.
const DRAIN_PATIENCE: Duration = Duration::from_millis(500);

type Observer = Box<dyn FnMut(&str) + Send>;

/// Where a program's input comes from, and where else its output goes.
#[derive(Default)]
pub(super) struct Taps {
    pub input: Option<&'static str>,
    pub observer: Option<Observer>,
    /// With the room that is left in it.
    pub log: Option<(File, u64)>,
}

#[derive(Default)]
struct Printed {
    stdout: Vec<u8>,
    tail: VecDeque<u8>,
    not_logged: u64,
}

#[derive(Clone, Copy)]
struct Exit {
    code: Option<i32>,
    after: Duration,
}

pub(crate) struct Running {
    name: String,
    pid: u32,
    began: Instant,
    exit: watch::Receiver<Option<Exit>>,
    printed: watch::Receiver<Printed>,
    /// Where a program that outlives us writes.
    detached_log: Option<PathBuf>,
}

/// A program that has ended.
pub(crate) struct Ended {
    name: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub duration: Duration,
    /// The end of what it printed, on both streams.
    pub tail: String,
    /// Bytes for which its log had no room.
    pub not_logged: u64,
    stdout: Vec<u8>,
}

impl Running {
    pub(super) fn owned(name: String, child: Child, taps: Taps) -> Self {
        Self::watch(name, child, taps, None)
    }

    pub(super) fn detached(name: String, child: Child, log: PathBuf) -> Self {
        Self::watch(name, child, Taps::default(), Some(log))
    }

    fn watch(name: String, mut child: Child, taps: Taps, detached_log: Option<PathBuf>) -> Self {
        let (pid, began, is_owned) = (child.id().expect("not yet awaited"), Instant::now(), detached_log.is_none());
        let ((exited, exit), (keep, printed)) = (watch::channel(None), watch::channel(Printed::default()));
        tokio::spawn(async move {
            let mut stdin = child.stdin.take();
            if let Some((stdin, input)) = stdin.as_mut().zip(taps.input) {
                drop(stdin.write_all(input.as_bytes()).await);
            }
            let (stdout, stderr, taps) = (child.stdout.take(), child.stderr.take(), Arc::new(Mutex::new(taps)));
            let reading = tokio::spawn(async move {
                tokio::join!(read(stdout, true, &taps, &keep), read(stderr, false, &taps, &keep));
            });
            let (code, after) = (child.wait().await.ok().and_then(|status| status.code()), began.elapsed());
            if is_owned {
                tree::kill_group(pid);
            }
            drop(timeout(DRAIN_PATIENCE, reading).await);
            exited.send_replace(Some(Exit { code, after }));
        });
        Self { name, pid, began, exit, printed, detached_log }
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// How long it has run, or ran.
    pub fn age(&self) -> Duration {
        self.exit.borrow().map_or(self.began.elapsed(), |exit| exit.after)
    }

    pub fn has_ended(&self) -> bool {
        self.exit.borrow().is_some()
    }

    /// The end of what it has printed so far.
    pub fn tail(&self) -> String {
        let tail = match &self.detached_log {
            Some(log) => end_of(log).unwrap_or_default(),
            None => self.printed.borrow().tail.iter().copied().collect(),
        };
        let first_whole_line = memchr::memchr(b'\n', tail.trim_ascii_end()).filter(|_| tail.len() >= TAIL);
        let text = String::from_utf8_lossy(&tail[first_whole_line.unwrap_or(0)..]);
        let lines = text.lines().filter(|line| !line.trim().is_empty());
        lines.map(|line| crate::printable(line.replace('\t', " ").trim_end())).collect::<Vec<_>>().join("\n")
    }

    /// Waits for its end. Cancel safe.
    pub async fn ended(&self) -> Ended {
        let exit = self.exit.clone().wait_for(Option::is_some).await.ok().and_then(|exit| *exit);
        let (name, code, duration, tail) = (self.name.clone(), exit.and_then(|it| it.code), self.age(), self.tail());
        let printed = self.printed.borrow();
        Ended { name, code, duration, tail, not_logged: printed.not_logged, stdout: printed.stdout.clone() }
    }

    /// Waits until its stdout holds one of `signs`, and returns that stdout. It never returns otherwise.
    pub async fn prints(&self, signs: &[&str]) -> String {
        let shows = |it: &Printed| signs.iter().any(|sign| memchr::memmem::find(&it.stdout, sign.as_bytes()).is_some());
        let mut printed = self.printed.clone();
        match printed.wait_for(shows).await.map(|it| String::from_utf8_lossy(&it.stdout).into_owned()) {
            Ok(stdout) => stdout,
            Err(_) => std::future::pending().await,
        }
    }

    /// Waits for `start_up`, and fails in the program's own words if it ends first.
    pub async fn survives<T>(&self, start_up: impl Future<Output = T>) -> Result<T> {
        tokio::select! {
            biased;
            ended = self.ended() => Err(ended.failure(Code::CommandFailed).context("it did not start")),
            value = start_up => Ok(value),
        }
    }

    /// Asks the program itself to end, as closing its window would.
    pub fn ask_to_end(&self) {
        if !self.has_ended() {
            tree::terminate(self.pid);
        }
    }

    /// Kills it and all that it started.
    pub fn kill(&self) {
        if !self.has_ended() {
            tree::kill(self.pid);
        }
    }

    /// The error for a program that is being killed because `limit` has passed.
    pub(super) fn too_slow(&self, limit: Duration) -> Error {
        let message = format!("{} did not finish within {} s, and was killed", self.name, limit.as_secs_f32());
        Error::new(Code::Timeout, message).with_detail(self.tail()).with_hint("allow more time if it needs it")
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.detached_log.is_none() {
            self.kill();
        }
    }
}

impl Ended {
    /// The same if it exited 0, and otherwise its [`failure`](Self::failure).
    pub fn checked(self, code: Code) -> Result<Self> {
        if self.code == Some(0) { Ok(self) } else { Err(self.failure(code)) }
    }

    /// An error in the program's own words.
    pub fn failure(&self, code: Code) -> Error {
        let words = if self.tail.is_empty() { "It printed nothing." } else { &self.tail };
        Error::new(code, format!("{} {}", self.name, self.how())).with_detail(words)
    }

    /// `exited 1`, or `was killed`.
    pub fn how(&self) -> String {
        self.code.map_or("was killed".into(), |code| format!("exited {code}"))
    }

    pub fn stdout(&self) -> Result<String> {
        if self.stdout.len() > KEPT_STDOUT {
            let message = format!("{} printed more than {} MiB", self.name, KEPT_STDOUT >> 20);
            return Err(Error::new(Code::LimitReached, message));
        }
        Ok(String::from_utf8_lossy(&self.stdout).into())
    }
}

async fn read(
    pipe: Option<impl AsyncRead + Unpin>,
    is_stdout: bool,
    taps: &Mutex<Taps>,
    keep: &watch::Sender<Printed>,
) {
    let Some(mut pipe) = pipe.map(BufReader::new) else { return };
    let mut line = Vec::new();
    while let Ok(1..) = (&mut pipe).take(LONGEST_LINE).read_until(b'\n', &mut line).await {
        let Taps { observer, log, .. } = &mut *taps.lock();
        if let Some(observer) = observer {
            observer(String::from_utf8_lossy(&line).trim_end());
        }
        let not_logged = log.as_mut().map_or(0, |(file, room)| {
            let fits = line.len().min(usize::try_from(*room).unwrap_or(usize::MAX));
            *room -= fits as u64;
            line.len() - file.write_all(&line[..fits]).map_or(0, |()| fits)
        });
        keep.send_modify(|printed| {
            // What is logged is not parsed.
            if is_stdout && log.is_none() && printed.stdout.len() <= KEPT_STDOUT {
                printed.stdout.extend(&line);
            }
            printed.not_logged += not_logged as u64;
            printed.tail.extend(line.drain(..));
            printed.tail.drain(..printed.tail.len().saturating_sub(TAIL));
        });
    }
}

fn end_of(log: &Path) -> std::io::Result<Vec<u8>> {
    let (mut file, mut end) = (File::open(log)?, Vec::new());
    file.seek(std::io::SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL as u64)))?;
    file.take(TAIL as u64).read_to_end(&mut end).map(|_| end)
}
