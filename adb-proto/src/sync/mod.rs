//! The `sync:` service: file facts, listings and transfers.
//!
//! Requests are written to any [`Write`] and replies read from any [`BufRead`], so they can be
//! pipelined: the device answers strictly in order. A [`Failure`] ends the stream, and the
//! requests behind it are lost.

mod data;
mod metadata;
#[cfg(test)]
mod tests;

use std::io::{self, BufRead, Read, Write};

pub use self::{
    data::Codec,
    metadata::{Entry, Errno, Kind, Metadata},
};
use crate::{
    ProtocolError,
    banner::{Features, feature},
    u32_at,
};

/// The longest path, which leaves room for the `,mode` that the first version appends.
pub const MAX_PATH: usize = 1024 - 7;
/// The most entries in one listing.
pub const MAX_ENTRIES: usize = 2_000_000;
const MAX_NAME: usize = 255;

/// The device's `FAIL` text, carried inside an [`io::Error`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Failure(pub String);

/// The forms of each request that a device understands.
#[derive(Debug, Clone, Copy)]
pub struct Dialect {
    stat_v2: bool,
    list_v2: bool,
}

impl Dialect {
    /// The newest forms that `features` allow.
    pub fn new(features: &Features) -> Self {
        Self { stat_v2: features.has(feature::STAT_V2), list_v2: features.has(feature::LS_V2) }
    }

    /// Whether [`stat`](Self::stat) can follow a link, and tells sizes above 4 GiB.
    pub fn has_full_stat(self) -> bool {
        self.stat_v2
    }

    /// Asks for a file's facts.
    pub fn stat(self, out: &mut impl Write, path: &[u8], follow: bool) -> io::Result<()> {
        let id = match (self.stat_v2, follow) {
            (false, _) => b"STAT",
            (true, false) => b"LST2",
            (true, true) => b"STA2",
        };
        request(out, id, path)
    }

    /// Reads the answer to [`stat`](Self::stat).
    pub fn read_stat(self, input: &mut impl BufRead) -> io::Result<Result<Metadata, Errno>> {
        let expected: &[_] = if self.stat_v2 { &[b"STA2", b"LST2"] } else { &[b"STAT"] };
        read_id(input, expected)?;
        Metadata::read(input, self.stat_v2)
    }

    /// Asks for a directory's entries.
    pub fn list(self, out: &mut impl Write, path: &[u8]) -> io::Result<()> {
        request(out, if self.list_v2 { b"LIS2" } else { b"LIST" }, path)
    }

    /// Reads the answer to [`list`](Self::list), with `.` and `..` if the file system has them.
    /// A directory that cannot be read has no entries. More than [`MAX_ENTRIES`] is `QuotaExceeded`.
    pub fn read_list(self, input: &mut impl BufRead) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        while entries.len() <= MAX_ENTRIES {
            let id = read_id(input, &[if self.list_v2 { b"DNT2" } else { b"DENT" }, b"DONE"])?;
            let metadata = Metadata::read(input, self.list_v2)?;
            let name = read_counted(input, MAX_NAME)?;
            if &id == b"DONE" {
                return Ok(entries);
            }
            if name.is_empty() || name.contains(&b'/') || name.contains(&0) {
                return Err(ProtocolError::new(format!("a listing names \"{}\"", name.escape_ascii())).into());
            }
            entries.push(Entry { name, metadata });
        }
        Err(io::Error::new(io::ErrorKind::QuotaExceeded, format!("a listing has more than {MAX_ENTRIES} entries")))
    }
}

/// Asks for a file's content, following links.
pub fn request_file(out: &mut impl Write, path: &[u8], codec: Option<Codec>) -> io::Result<()> {
    match codec {
        None => request(out, b"RECV", path),
        Some(codec) => request(out, b"RCV2", path).and_then(|()| record(out, b"RCV2", codec as u32)),
    }
}

/// Reads the answer to [`request_file`], giving `consume` the content. Also returns its size on the wire.
pub fn read_file<T>(
    input: &mut impl BufRead,
    codec: Option<Codec>,
    consume: impl FnOnce(&mut dyn Read) -> io::Result<T>,
) -> io::Result<(T, u64)> {
    let mut records = data::RecordReader::new(input);
    let consumed = data::decompress(&mut records, codec, consume);
    records.finish(consumed)
}

/// How a file is to be stored.
#[derive(Debug, Clone, Copy)]
pub struct Upload<'a> {
    /// The file itself, not its directory. adbd deletes what is there before it writes.
    pub path: &'a [u8],
    /// Type and permission bits. A link's content is its target and a NUL, uncompressed.
    pub mode: u32,
    /// Seconds since 1970.
    pub mtime: u32,
    /// The compression on the wire.
    pub codec: Option<Codec>,
}

/// Sends a file and returns its size. After an error, close the stream: adbd then removes the part it has.
pub fn send_file(out: &mut impl Write, upload: Upload<'_>, content: impl Read) -> io::Result<u64> {
    match upload.codec {
        None => request(out, b"SEND", &[upload.path, format!(",{}", upload.mode).as_bytes()].concat())?,
        Some(codec) => {
            request(out, b"SND2", upload.path)?;
            record(out, b"SND2", upload.mode)?;
            out.write_all(&(codec as u32).to_le_bytes())?;
        }
    }
    let size = data::compress(content, upload.codec, out)?;
    record(out, b"DONE", upload.mtime)?;
    Ok(size)
}

/// Reads the answer to [`send_file`].
pub fn read_stored(input: &mut impl BufRead) -> io::Result<()> {
    read_id(input, &[b"OKAY"])?;
    read_u32(input).map(drop)
}

fn record(out: &mut impl Write, id: &[u8; 4], word: u32) -> io::Result<()> {
    out.write_all([*id, word.to_le_bytes()].as_flattened())
}

fn request(out: &mut impl Write, id: &[u8; 4], data: &[u8]) -> io::Result<()> {
    record(out, id, data.len() as u32)?;
    out.write_all(data)
}

fn read_array<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn read_u32(input: &mut impl Read) -> io::Result<u32> {
    read_array::<4>(input).map(|bytes| u32_at(&bytes, 0))
}

fn read_length(input: &mut impl Read, limit: usize) -> io::Result<usize> {
    match read_u32(input)? as usize {
        len if len <= limit => Ok(len),
        len => Err(ProtocolError::new(format!("a sync record of {len} bytes, where {limit} is the limit")).into()),
    }
}

fn read_counted(input: &mut impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; read_length(input, limit)?];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn read_id(input: &mut impl Read, expected: &[&[u8; 4]]) -> io::Result<[u8; 4]> {
    match read_array(input)? {
        id if expected.contains(&&id) => Ok(id),
        id if &id == b"FAIL" => {
            let text = read_counted(input, data::MAX_RECORD)?;
            Err(io::Error::other(Failure(String::from_utf8_lossy(&text).into())))
        }
        id => Err(ProtocolError::new(format!("an unexpected sync record \"{}\"", id.escape_ascii())).into()),
    }
}
