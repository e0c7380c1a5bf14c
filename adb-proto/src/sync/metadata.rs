//! A file's facts, as `STAT` and `LIST` give them.

use std::{
    fmt,
    io::{self, Read},
};

use bytes::Buf;

use super::read_array;

/// What kind of file a path names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A regular file.
    File,
    /// A directory.
    Directory,
    /// A symbolic link.
    Link,
    /// A character or block device.
    Device,
    /// A socket or a pipe.
    Other,
}

/// A file's facts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Metadata {
    /// Type and permission bits.
    pub mode: u32,
    /// Bytes. Old devices give only the low 32 bits.
    pub size: u64,
    /// Seconds since 1970.
    pub mtime: i64,
    /// Its owner, on devices that say.
    pub uid: Option<u32>,
    /// File system and inode, where the device tells.
    pub identity: Option<(u64, u64)>,
}

/// One name in a directory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// One path component, which need not be UTF-8.
    pub name: Vec<u8>,
    /// The entry's own facts; links are not followed.
    pub metadata: Result<Metadata, Errno>,
}

/// Linux's number for why a path could not be examined. Old devices give no reason, which reads as "missing".
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Errno(pub u32);

impl Errno {
    /// `ENOENT`.
    pub const MISSING: Self = Self(2);
}

/// Bionic's words, whatever system the host runs.
impl fmt::Display for Errno {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            1 => "Operation not permitted",
            2 => "No such file or directory",
            5 => "I/O error",
            13 => "Permission denied",
            20 => "Not a directory",
            36 => "File name too long",
            40 => "Too many symbolic links encountered",
            number => return write!(f, "error {number}"),
        })
    }
}

impl Metadata {
    /// The kind that the mode gives.
    pub fn kind(&self) -> Kind {
        match self.mode & 0o170_000 {
            0o100_000 => Kind::File,
            0o040_000 => Kind::Directory,
            0o120_000 => Kind::Link,
            0o020_000 | 0o060_000 => Kind::Device,
            _ => Kind::Other,
        }
    }

    pub(super) fn read(input: &mut impl Read, v2: bool) -> io::Result<Result<Self, Errno>> {
        if !v2 {
            let mut record = &read_array::<12>(input)?[..];
            let [mode, size, mtime] = std::array::from_fn(|_| record.get_u32_le());
            let metadata = Self { mode, size: size.into(), mtime: mtime.into(), uid: None, identity: None };
            return Ok(if mode == 0 { Err(Errno::MISSING) } else { Ok(metadata) });
        }
        let mut record = &read_array::<68>(input)?[..];
        let errno = record.get_u32_le();
        let identity = Some((record.get_u64_le(), record.get_u64_le()));
        let [mode, _links, uid, _gid] = std::array::from_fn(|_| record.get_u32_le());
        let (size, _atime, mtime) = (record.get_u64_le(), record.get_i64_le(), record.get_i64_le());
        Ok(if errno == 0 { Ok(Self { mode, size, mtime, uid: Some(uid), identity }) } else { Err(Errno(errno)) })
    }
}
