//! What a running command can reach.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::device::Device;
use crate::fs::Content;
use crate::pipe::{Channel, Closed, Null, Zeros};
use crate::{Errno, Faults, FileSystem, Model};

pub(crate) const SIGHUP: i32 = 1;
pub(crate) const SIGKILL: i32 = 9;
pub(crate) const SIGPIPE: i32 = 13;

/// A command's exit code, or why it stopped early.
pub type Exit = Result<i32, Stop>;

/// Why a command stopped early.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Stop {
    /// It was signalled, or its output was closed.
    Signal(i32),
    /// It prints this after its name on stderr, and exits 1.
    Failed(String),
    /// The simulation does not know these arguments. The command exits 127 and the test fails.
    Unknown,
}

impl From<Errno> for Stop {
    fn from(errno: Errno) -> Self {
        Self::Failed(errno.to_string())
    }
}

/// What a signal is sent to: a shell with its foreground commands, or a background job.
pub(crate) struct Task {
    pub pid: u32,
    signal: Mutex<Option<i32>>,
    signalled: Condvar,
}

impl Task {
    pub fn new(pid: u32) -> Self {
        Self { pid, signal: Mutex::default(), signalled: Condvar::new() }
    }

    pub fn send(&self, signal: i32) {
        let mut pending = self.signal.lock();
        if *pending != Some(SIGKILL) {
            *pending = Some(signal);
        }
        self.signalled.notify_all();
    }

    pub fn check(&self) -> Result<(), Stop> {
        self.signal.lock().map_or(Ok(()), |signal| Err(Stop::Signal(signal)))
    }

    /// Takes the pending signal so that a trap can run. SIGKILL stays.
    pub fn take_signal(&self) -> Option<i32> {
        let mut pending = self.signal.lock();
        pending.take_if(|signal| *signal != SIGKILL).or(*pending)
    }
}

/// Files that are not the simulation's own: those of the rig's sandbox.
pub(crate) trait ForeignFiles: Send + Sync {
    fn read_file(&self, path: &str) -> Result<Vec<u8>, Errno>;
    fn write_file(&self, path: &str, bytes: &[u8]) -> Result<(), Errno>;
}

/// A command's view of the device. Release a lock guard before printing, which may block.
#[derive(Clone)]
pub struct Process {
    pub(crate) device: Arc<Device>,
    pub(crate) task: Arc<Task>,
    pub(crate) fds: [Arc<dyn Channel>; 10],
    pub(crate) terminal: Option<Arc<dyn Channel>>,
    pub(crate) foreign_files: Option<Arc<dyn ForeignFiles>>,
    pub(crate) cwd: String,
    pub(crate) umask: u32,
}

impl Process {
    pub(crate) fn new(
        device: &Arc<Device>,
        stdin: Arc<dyn Channel>,
        stdout: Arc<dyn Channel>,
        stderr: Arc<dyn Channel>,
    ) -> Self {
        let mut standard = [stdin, stdout, stderr].into_iter();
        let fds = std::array::from_fn(|_| standard.next().unwrap_or_else(|| Arc::new(Closed)));
        let task = device.new_task();
        Self { device: device.clone(), task, fds, terminal: None, foreign_files: None, cwd: "/".into(), umask: 0 }
    }

    pub fn api(&self) -> u32 {
        self.device.api
    }

    pub fn model(&self) -> MutexGuard<'_, Model> {
        self.device.model.lock()
    }

    pub fn faults(&self) -> MutexGuard<'_, Faults> {
        self.device.faults.lock()
    }

    pub fn files(&self) -> MutexGuard<'_, FileSystem> {
        self.device.files.lock()
    }

    /// Writes to stdout. Gives exit code 0, so that it can end a command.
    pub fn out(&self, bytes: impl AsRef<[u8]>) -> Exit {
        self.write(&*self.fds[1], bytes.as_ref())
    }

    /// Writes to stderr. Gives exit code 0.
    pub fn err(&self, bytes: impl AsRef<[u8]>) -> Exit {
        self.write(&*self.fds[2], bytes.as_ref())
    }

    /// Writes a line to stdout. Gives exit code 0.
    pub fn line(&self, text: impl Display) -> Exit {
        self.out(format!("{text}\n"))
    }

    /// Writes a line to stderr and gives `status`.
    pub fn fail(&self, status: i32, text: impl Display) -> Exit {
        match self.err(format!("{text}\n")) {
            Err(Stop::Signal(signal)) => Err(Stop::Signal(signal)),
            _ => Ok(status),
        }
    }

    fn write(&self, channel: &dyn Channel, bytes: &[u8]) -> Exit {
        self.task.check()?;
        if !bytes.is_empty() {
            channel.write(bytes, &self.task)?;
        }
        Ok(0)
    }

    /// Reads stdin up to its end or to `limit` bytes.
    pub fn read_stdin(&self, limit: usize) -> Result<Vec<u8>, Stop> {
        self.read_up_to(&*self.fds[0], limit)
    }

    pub(crate) fn read_up_to(&self, channel: &dyn Channel, limit: usize) -> Result<Vec<u8>, Stop> {
        let mut all = Vec::new();
        self.each_piece(channel, limit, |piece| {
            all.extend_from_slice(piece);
            Ok(0)
        })?;
        Ok(all)
    }

    /// Passes on what a channel gives as it arrives, up to `limit` bytes.
    pub(crate) fn each_piece(&self, from: &dyn Channel, mut limit: usize, mut to: impl FnMut(&[u8]) -> Exit) -> Exit {
        let mut buffer = vec![0; limit.min(64 << 10)];
        while limit > 0 {
            self.task.check()?;
            let room = buffer.len().min(limit);
            let count = from.read(&mut buffer[..room], &self.task)?;
            if count == 0 {
                break;
            }
            to(&buffer[..count])?;
            limit -= count;
        }
        Ok(0)
    }

    /// Reads a line with its newline, and no byte more. Empty at the end of input.
    pub(crate) fn read_line(&self, channel: &dyn Channel) -> Result<Vec<u8>, Stop> {
        let (mut line, mut byte) = (Vec::new(), [0]);
        while byte != *b"\n" && channel.read(&mut byte, &self.task)? == 1 {
            line.push(byte[0]);
        }
        Ok(line)
    }

    /// Waits, unless a signal comes first.
    pub fn sleep(&self, time: Duration) -> Exit {
        let mut signal = self.task.signal.lock();
        self.task.signalled.wait_while_until(&mut signal, |signal| signal.is_none(), Instant::now() + time);
        signal.map_or(Ok(0), |signal| Err(Stop::Signal(signal)))
    }

    /// A path made absolute.
    pub fn path(&self, path: &str) -> String {
        if path.starts_with('/') || path.is_empty() { path.into() } else { format!("{}/{path}", self.cwd) }
    }

    /// Reads a whole file. Android's commands use this, so that they work in the rig too.
    pub fn read_file(&self, path: &str) -> Result<Vec<u8>, Errno> {
        match &self.foreign_files {
            Some(files) => files.read_file(path),
            None => Ok(self.files().open(&self.path(path))?.lock().clone()),
        }
    }

    /// Writes a whole file. Android's commands use this, so that they work in the rig too.
    pub fn write_file(&self, path: &str, bytes: &[u8]) -> Result<(), Errno> {
        match &self.foreign_files {
            Some(files) => files.write_file(path, bytes),
            None => self.create(path, false)?.write(bytes, &self.task).map_err(|_| Errno::NoSpace),
        }
    }

    pub(crate) fn open(&self, path: &str) -> Result<Arc<dyn Channel>, Errno> {
        match path {
            "-" | "/dev/stdin" => Ok(self.fds[0].clone()),
            "/dev/null" => Ok(Arc::new(Null)),
            "/dev/zero" => Ok(Arc::new(Zeros)),
            _ => self.files().open(&self.path(path)).map(|content| self.channel(content)),
        }
    }

    pub(crate) fn create(&self, path: &str, append: bool) -> Result<Arc<dyn Channel>, Errno> {
        match path {
            "/dev/null" => Ok(Arc::new(Null)),
            "/dev/tty" => self.terminal.clone().ok_or(Errno::NoDevice),
            // A socket cannot be opened again by name, as a terminal can.
            "/dev/stdout" | "/proc/self/fd/1" => {
                self.terminal.as_ref().map(|_| self.fds[1].clone()).ok_or(Errno::NoDevice)
            }
            _ => {
                self.files().create(&self.path(path), 0o666 & !self.umask, append).map(|content| self.channel(content))
            }
        }
    }

    fn channel(&self, content: Content) -> Arc<dyn Channel> {
        Arc::new(OpenFile { device: self.device.clone(), content, position: AtomicUsize::new(0) })
    }
}

struct OpenFile {
    device: Arc<Device>,
    content: Content,
    position: AtomicUsize,
}

impl Channel for OpenFile {
    fn read(&self, buffer: &mut [u8], _: &Task) -> Result<usize, Stop> {
        let content = self.content.lock();
        let rest = content.get(self.position.load(Ordering::Relaxed)..).unwrap_or_default();
        let count = rest.len().min(buffer.len());
        buffer[..count].copy_from_slice(&rest[..count]);
        self.position.fetch_add(count, Ordering::Relaxed);
        Ok(count)
    }

    fn write(&self, bytes: &[u8], _: &Task) -> Result<(), Stop> {
        Ok(self.device.files.lock().append(&self.content, bytes)?)
    }
}
