//! Pushing and pulling files and trees.

mod blocking;
mod landing;
mod pipeline;
mod pull;
mod push;
mod staging;
mod walk;

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use adb_proto::sync::{Codec, MAX_PATH};
use serde::Serialize;

pub(crate) use self::pipeline::Pipeline;
pub use self::{pull::Pull, push::Push};
use crate::{Code, Error, Result, services::shell::without_nul, transport::Session};

/// On a faster link, in bytes a second, a phone compresses with zstd more slowly than the link carries.
const ZSTD_PAYS_BELOW: f64 = 120e6;
const LZ4_PAYS_BELOW: f64 = 600e6;
/// For less, setting a compressor up costs more than it saves.
const COMPRESS_FROM: u64 = 8 << 10;
const ALREADY_COMPRESSED: &str = "7z aac br flac gif gz heic jpeg jpg m4a mkv mov mp3 mp4 ogg png webm webp xz zip zst";
/// How many failed files an error names.
const FAILURES_NAMED: usize = 5;

/// Whether files are compressed on the wire.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Compression {
    /// By the link's measured rate and the file's size and type.
    #[default]
    Auto,
    /// Never.
    None,
    /// With LZ4, where the device has it.
    Lz4,
    /// With zstd, where the device has it.
    Zstd,
}

impl Compression {
    /// The codec for compressible data on this link.
    pub(crate) fn codec(self, session: &Session) -> Option<Codec> {
        let choices: &[Codec] = match (self, session.channel.rate().unwrap_or(0.0)) {
            (Self::Lz4, _) => &[Codec::Lz4],
            (Self::Zstd, _) => &[Codec::Zstd],
            (Self::Auto, ..ZSTD_PAYS_BELOW) => &[Codec::Zstd, Codec::Lz4],
            (Self::Auto, ..LZ4_PAYS_BELOW) => &[Codec::Lz4],
            _ => &[],
        };
        choices.iter().copied().find(|codec| codec.is_in(session.features()))
    }

    fn codec_for(self, session: &Session, item: &Item) -> Option<Codec> {
        let extension = item.local.extension().unwrap_or_default();
        let is_compressed = ALREADY_COMPRESSED.split(' ').any(|known| extension.eq_ignore_ascii_case(known));
        let pays = self != Self::Auto || item.size >= COMPRESS_FROM && !is_compressed;
        pays.then(|| self.codec(session)).flatten()
    }
}

/// How far a transfer has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    /// Bytes of content moved.
    pub done: u64,
    /// Bytes in all, as far as was known at the start.
    pub total: u64,
}

/// A finished transfer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Transfer {
    /// Where the file or tree now is.
    pub destination: String,
    /// Files moved.
    pub files: u64,
    /// Bytes of content moved.
    pub bytes: u64,
    /// What was left out, with the reason: sockets, pipes, broken or circular links, unchanged files.
    pub skipped: Vec<String>,
    /// How long it took.
    #[serde(rename = "durationMs", serialize_with = "crate::serialize_millis")]
    pub elapsed: Duration,
}

/// One file, or link, of a transfer.
#[derive(Debug, Clone)]
struct Item {
    local: PathBuf,
    remote: Vec<u8>,
    mode: u32,
    size: u64,
    mtime: i64,
}

/// Everything that a transfer will move.
#[derive(Debug, Default)]
struct Plan {
    files: Vec<Item>,
    folders: Vec<Item>,
    skipped: Vec<String>,
    /// Files that cannot be moved. The rest still are, and the transfer then fails.
    failures: Vec<Error>,
}

/// Vets a path on this computer before a transfer touches it.
type Guard = Arc<dyn Fn(&Path) -> Result<()> + Send + Sync>;
pub(crate) type Observer = Arc<dyn Fn(Progress) + Send + Sync>;

/// Counts content as it is read, and tells the observer.
pub(crate) struct Meter {
    done: AtomicU64,
    total: u64,
    observer: Option<Observer>,
}

impl Meter {
    pub(crate) fn new(total: u64, observer: Option<Observer>) -> Self {
        Self { done: 0.into(), total, observer }
    }

    pub(crate) fn advance(&self, bytes: usize) {
        let done = self.done.fetch_add(bytes as u64, Ordering::Relaxed) + bytes as u64;
        self.observer.iter().for_each(|observer| observer(Progress { done, total: self.total.max(done) }));
    }

    fn watch<R: std::io::Read>(&self, content: R) -> Metered<'_, R> {
        Metered { content, meter: self }
    }
}

struct Metered<'a, R> {
    content: R,
    meter: &'a Meter,
}

impl<R: std::io::Read> std::io::Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.content.read(buffer).inspect(|&count| self.meter.advance(count))
    }
}

/// What became of the files that were tried.
#[derive(Debug, Default)]
struct Tally {
    files: u64,
    bytes: u64,
    failures: Vec<Error>,
}

impl Tally {
    fn record(&mut self, outcome: Result<u64>) {
        match outcome {
            Ok(bytes) => (self.files, self.bytes) = (self.files + 1, self.bytes + bytes),
            Err(error) => self.failures.push(error),
        }
    }

    fn conclude(mut self, destination: String, skipped: Vec<String>, elapsed: Duration) -> Result<Transfer> {
        let Self { files, bytes, .. } = self;
        match self.failures.len() {
            0 => Ok(Transfer { destination, files, bytes, skipped, elapsed }),
            1 if files == 0 => Err(self.failures.remove(0)),
            failed => {
                let named: Vec<_> = self.failures.iter().take(FAILURES_NAMED).map(Error::message).collect();
                let message = format!("{failed} failed and {files} arrived: {}", named.join("; "));
                Err(Error::new(self.failures[0].code(), message))
            }
        }
    }
}

/// An absolute path with no trailing slash, so that it cannot be taken for an option and has one last component.
fn remote_path(path: &[u8]) -> Result<Vec<u8>> {
    if without_nul(path)?.is_empty() {
        return Err(Error::invalid("the path on the device is empty"));
    }
    let components = path.split(|&byte| byte == b'/').filter(|component| !component.is_empty());
    within_limit(components.fold(b"/".to_vec(), |path, component| join(&path, component)))
}

fn within_limit(path: Vec<u8>) -> Result<Vec<u8>> {
    if path.len() <= MAX_PATH {
        return Ok(path);
    }
    Err(Error::new(Code::LimitReached, format!("{}: longer than the {MAX_PATH} bytes that ADB allows", display(&path))))
}

fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    [folder.strip_suffix(b"/").unwrap_or(folder), b"/", name].concat()
}

/// A path's folder and last component.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    let slash = memchr::memrchr(b'/', path).expect("paths are absolute");
    (&path[..slash.max(1)], &path[slash + 1..])
}

fn display(path: &[u8]) -> String {
    crate::printable(&String::from_utf8_lossy(path))
}

fn remote_error(path: &[u8], cause: impl fmt::Display) -> Error {
    Error::from_device(cause.to_string()).context(display(path))
}
