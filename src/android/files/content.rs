//! Reading, writing and editing what a file holds.

use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{Copying, DevicePath, FileKind, Files, Place, Stat};
use crate::{Code, Error, Result, command, services::shell::Scratch};

const LARGEST_EDIT: usize = 16 << 20;
const LARGEST_EDITED: usize = 64 << 20;
/// A slow phone hashes this many bytes a second.
const HASH_RATE: u64 = 10_000_000;

/// The start of a file.
#[derive(Debug, Clone)]
pub struct Excerpt {
    /// Its bytes.
    pub bytes: Vec<u8>,
    /// Whether there is more.
    pub truncated: bool,
}

/// A write that was read back.
#[derive(Debug, Clone, Serialize)]
pub struct Written {
    /// The resolved path.
    pub path: String,
    /// The file's size now.
    pub size: u64,
    /// What may surprise about its file system.
    pub caveat: Option<&'static str>,
}

/// A literal substitution.
#[derive(Debug, Clone)]
pub struct Replacement<'a> {
    /// The text to find.
    pub find: &'a str,
    /// What takes its place.
    pub replace: &'a str,
    /// Every occurrence, or only the first.
    pub global: bool,
    /// Only occurrences that begin on this line, counted from 1.
    pub line: Option<usize>,
    /// First copies the file to its name with `.bak` added.
    pub backup: bool,
}

/// A hash function.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(description = ""))]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Algorithm {
    #[default]
    Sha256,
    Sha1,
    Md5,
}

/// A file's digest.
#[derive(Debug, Clone, Serialize)]
pub struct Checksum {
    /// How it was made.
    pub algorithm: Algorithm,
    /// In hexadecimal.
    pub digest: String,
    /// The file's size.
    pub size: u64,
}

impl Files {
    /// The first `limit` bytes of a file.
    pub async fn read(&self, path: &DevicePath, limit: usize) -> Result<Excerpt> {
        self.check_fence(path, false)?;
        let read = || self.actor.output_within(command!("cat", path), limit);
        let (output, truncated) = self.actor.device().repeat_if_lost(read).await?;
        Ok(Excerpt { bytes: output.checked("cat")?.stdout, truncated })
    }

    /// Hashes a file on the device.
    pub async fn checksum(&self, path: &DevicePath, algorithm: Algorithm) -> Result<Checksum> {
        let size = regular(self.target(path).await?, path)?.size;
        let (program, length) = [("sha256sum", 64), ("sha1sum", 40), ("md5sum", 32)][algorithm as usize];
        let actor = self.actor.with_timeout(Duration::from_secs((10 + size / HASH_RATE).min(300)));
        let line = actor.query(command!(program).syntax("<").arg(path)).await?;
        match line.split_whitespace().next().filter(|digest| digest.len() == length) {
            Some(digest) => Ok(Checksum { algorithm, digest: digest.into(), size }),
            None => Err(Error::from_device(format!("`{program}` gave no digest: {line:?}"))),
        }
    }

    /// Writes exactly these bytes. A file that is replaced stays whole until then, and keeps its mode, owner and label.
    pub async fn write(&self, path: &DevicePath, content: impl Into<Bytes>) -> Result<Written> {
        self.store(self.guard(path).await?, content.into(), false).await
    }

    /// Adds exactly these bytes to the end of a file, which is made if it is missing.
    pub async fn append(&self, path: &DevicePath, content: impl Into<Bytes>) -> Result<Written> {
        self.store(self.guard(path).await?, content.into(), true).await
    }

    /// Edits a file of up to 16 MiB, and returns the number of replacements. With none, nothing is written.
    pub async fn replace(&self, path: &DevicePath, replacement: &Replacement<'_>) -> Result<usize> {
        if replacement.find.is_empty() {
            return Err(Error::invalid("the text to find is empty"));
        }
        let place = self.guard(path).await?;
        regular(self.existing(&place.path).await?, path)?;
        let old = self.read(path, LARGEST_EDIT).await?;
        if old.truncated {
            return Err(Error::new(
                Code::LimitReached,
                format!("a file to edit is at most {} MiB", LARGEST_EDIT >> 20),
            ));
        }
        let (new, count) = replacement.apply(&old.bytes)?;
        if count > 0 {
            if replacement.backup {
                let copied = self
                    .copy(
                        &place.path.parse()?,
                        &format!("{}.bak", place.path).parse()?,
                        Copying { replace: true, recursive: false },
                    )
                    .await;
                copied.map_err(|error| error.context("nothing was edited, since the backup failed"))?;
            }
            self.store(place, new.into(), false).await?;
        }
        Ok(count)
    }

    async fn store(&self, place: Place, content: Bytes, append: bool) -> Result<Written> {
        let (device, path) = (self.actor.device(), &place.path);
        let old = self.facts(path).await?.map(|old| regular(old, path)).transpose()?;
        let size = content.len() as u64 + old.as_ref().filter(|_| append).map_or(0, |old| old.size);
        // Android 5 cannot tell a file's owner, so there is none to keep.
        if self.actor.is_daemon() && old.as_ref().is_none_or(|old| !append && old.uid.is_none()) {
            device.write_file(path, content).await?;
        } else {
            // A program on the phone itself may be unable to write to the place for temporary files.
            let is_own = self.actor.is_daemon() && device.serial() == crate::transport::LOCAL_SERIAL;
            let (scratch, folder) =
                Scratch::inside(device, if is_own { place.folder() } else { Scratch::TEMPORARY }).await?;
            let staged = format!("{folder}/content");
            device.write_file(&staged, content).await?;
            let cat = command!("cat").arg(&staged);
            match append {
                true => drop(self.actor.run(cat.syntax(">>").arg(path)).await?.checked("cat")?),
                false => self.swap_in(&place, old.as_ref(), size, |new| cat.syntax(">").arg(new)).await?,
            }
            scratch.remove().await?;
        }
        ensure_size(&self.existing(path).await?, size, path)?;
        Ok(Written { caveat: place.mount.caveat(), path: place.path, size })
    }
}

impl Replacement<'_> {
    /// Works on bytes, so that everything else in the file stays as it is. In a file with CRLF, LF stands for that.
    fn apply(&self, old: &[u8]) -> Result<(Vec<u8>, usize)> {
        let breaks = memchr::memchr_iter(b'\n', old).count();
        let is_crlf =
            breaks > 0 && memchr::memmem::find_iter(old, b"\r\n").count() == breaks && !self.find.contains('\r');
        let spell = |text: &str| if is_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text.into() };
        let (find, replace) = (spell(self.find), spell(self.replace));
        let starts = || [0].into_iter().chain(memchr::memchr_iter(b'\n', old).map(|end| end + 1));
        let (first, last) = match self.line {
            Some(line) => {
                let missing = || Error::invalid(format!("the file has no line {line}"));
                (starts().nth(line.wrapping_sub(1)).ok_or_else(missing)?, starts().nth(line).unwrap_or(old.len()))
            }
            None => (0, old.len()),
        };
        let places = memchr::memmem::find_iter(&old[first..], &find).map(|at| first + at).take_while(|&at| at < last);
        let (mut new, mut copied, mut count) = (Vec::new(), 0, 0);
        for at in places.take(if self.global { usize::MAX } else { 1 }) {
            new.extend([&old[copied..at], replace.as_bytes()].into_iter().flatten());
            (copied, count) = (at + find.len(), count + 1);
            if new.len() > LARGEST_EDITED {
                break;
            }
        }
        if new.len() + old.len() - copied > LARGEST_EDITED {
            let message = format!("the edited file would be over {} MiB", LARGEST_EDITED >> 20);
            return Err(Error::new(Code::LimitReached, message));
        }
        new.extend_from_slice(&old[copied..]);
        Ok((new, count))
    }
}

fn regular(stat: Stat, path: &str) -> Result<Stat> {
    match stat.kind {
        FileKind::File => Ok(stat),
        _ => Err(Error::invalid(format!("{} is not a regular file", crate::printable(path)))),
    }
}

pub(super) fn ensure_size(stat: &Stat, size: u64, path: &str) -> Result<()> {
    if stat.size == size {
        return Ok(());
    }
    let message = format!("{} came to {} bytes, not {size}", crate::printable(path), stat.size);
    Err(Error::new(Code::VerifyFailed, message)
        .with_hint("check the free space, and whether something else writes to it"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(old: &[u8], find: &str, replace: &str, global: bool, line: Option<usize>) -> (Vec<u8>, usize) {
        Replacement { find, replace, global, line, backup: false }.apply(old).unwrap()
    }

    #[test]
    fn only_what_is_asked_for_changes() {
        assert_eq!(edit(b"a a\na a\n\xff", "a", "b", true, None), (b"b b\nb b\n\xff".into(), 4));
        assert_eq!(edit(b"a a\na a\na", "a", "&", false, Some(2)), (b"a a\n& a\na".into(), 1));
        assert_eq!(edit(b"x\na\n", "a", "b", true, Some(1)), (b"x\na\n".into(), 0));
        assert_eq!(edit(b"\xef\xbb\xbfa\r\nb\r\n", "a\nb", "c\nd", true, None), (b"\xef\xbb\xbfc\r\nd\r\n".into(), 1));
    }
}
