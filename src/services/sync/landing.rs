//! Putting pulled files in their places.
//!
//! A file that replaces another must reach the disk first. One by one that wait is most of a pull of
//! small files, so several wait together, which a file system serves with one write of its journal.

use std::{
    fs, io,
    time::{Duration, UNIX_EPOCH},
};

use super::Item;
use crate::{
    Error,
    files::{self, Replacement},
};

/// Each holds a descriptor, and macOS allows 256.
const MOST_WAITING: usize = 96;
const FILES_PER_THREAD: usize = 6;

/// Files that have arrived whole. Until [`settle`](Self::settle), those that replace others are not in place.
pub(super) struct Landing<'a> {
    preserve: bool,
    waiting: Vec<(&'a Item, Replacement<'a>)>,
}

impl<'a> Landing<'a> {
    pub fn new(preserve: bool) -> Self {
        Self { preserve, waiting: Vec::new() }
    }

    /// Takes a file only once `receive` has seen its end.
    pub fn receive(&mut self, item: &'a Item, receive: impl FnOnce(&fs::File) -> io::Result<u64>) -> io::Result<u64> {
        let local = |error| local(item, error);
        let replaces = item.local.symlink_metadata().is_ok();
        if replaces && files::is_special(&item.local) {
            return receive(&fs::File::create(&item.local).map_err(local)?);
        }
        let replacement = Replacement::begin(&item.local).map_err(local)?;
        let size = receive(replacement.file.as_file())?;
        match replaces {
            true => self.waiting.push((item, replacement)),
            false => place(item, replacement, self.preserve).map_err(local)?,
        }
        if self.waiting.len() == MOST_WAITING {
            self.settle()?;
        }
        Ok(size)
    }

    pub fn settle(&mut self) -> io::Result<()> {
        let preserve = self.preserve;
        let place_all = move |files: Vec<(&Item, Replacement)>| {
            files
                .into_iter()
                .try_for_each(|(item, file)| place(item, file, preserve).map_err(|error| local(item, error)))
        };
        std::thread::scope(|scope| {
            let mut threads = Vec::new();
            while self.waiting.len() > FILES_PER_THREAD {
                let files = self.waiting.split_off(self.waiting.len() - FILES_PER_THREAD);
                threads.push(scope.spawn(move || place_all(files)));
            }
            place_all(std::mem::take(&mut self.waiting))?;
            threads.into_iter().try_for_each(|thread| thread.join().expect("placing does not panic"))
        })
    }
}

fn place(item: &Item, replacement: Replacement, preserve: bool) -> io::Result<()> {
    if !preserve {
        return replacement.commit();
    }
    let file = replacement.file.as_file();
    file.set_modified(UNIX_EPOCH + Duration::from_secs(item.mtime.clamp(0, u32::MAX.into()) as u64))?;
    #[cfg(unix)]
    let unmasked = std::os::unix::fs::MetadataExt::mode(&file.metadata()?);
    replacement.commit()?;
    #[cfg(unix)]
    {
        // A new file's mode shows the umask, which applies here too. Whoever may read may execute.
        let allowed = unmasked & 0o666 | (unmasked & 0o444) >> 2;
        fs::set_permissions(&item.local, std::os::unix::fs::PermissionsExt::from_mode(item.mode & allowed))?;
    }
    Ok(())
}

fn local(item: &Item, error: io::Error) -> io::Error {
    Error::local(&item.local, error).into()
}
