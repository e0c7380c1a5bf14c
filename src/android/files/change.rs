//! Making, moving, copying and removing files, and changing their facts.

use std::time::Duration;

use serde::Serialize;

use super::{DevicePath, FileKind, Files, Place, Stat, child, guard::LastLink, mounts::is_within};
use crate::{Code, Command, Error, Result, android::names::checked_name, command};

/// Trees take as long as they are large.
const TREE_PATIENCE: Duration = Duration::from_secs(600);

checked_name!(
    /// Permission bits in octal, such as `644`.
    Mode,
    "3 or 4 octal digits, such as 644",
    |text| (3..=4).contains(&text.len()) && text.chars().all(|digit| digit.is_digit(8))
);

checked_name!(
    /// A user and perhaps a group, by name or number, such as `shell:shell`.
    Owner,
    "user:group",
    |text| {
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        text.splitn(2, ':').all(is_name)
    }
);

checked_name!(
    /// A time in the device's own zone, as `YYYY-MM-DD HH:MM:SS`.
    WallTime,
    "a time such as 2026-01-31 18:30:00",
    |text| text.len() == 19 && jiff::civil::DateTime::strptime("%Y-%m-%d %H:%M:%S", text).is_ok()
);

/// A path that is now absent.
#[derive(Debug, Clone, Serialize)]
pub struct Removed {
    /// The resolved path.
    pub path: String,
    /// Whether anything was there.
    pub existed: bool,
    /// How many files and folders went. `None` if they could not be counted.
    pub items: Option<u64>,
}

/// A file or folder that has arrived.
#[derive(Debug, Clone, Serialize)]
pub struct Moved {
    /// Where it is now.
    pub path: String,
    /// Whether something was there before.
    pub replaced: bool,
    /// What may surprise about its file system.
    pub caveat: Option<&'static str>,
}

/// What a copy may do.
#[derive(Debug, Clone, Copy, Default)]
pub struct Copying {
    /// Copy a folder with all that it holds.
    pub recursive: bool,
    /// Replace a file that is in the way.
    pub replace: bool,
}

/// A copy that has arrived whole.
#[derive(Debug, Clone, Serialize)]
pub struct Copied {
    /// Where it is.
    #[serde(flatten)]
    pub arrival: Moved,
    /// The size of its files.
    pub bytes: u64,
}

impl Files {
    /// Makes a folder, and says whether it is new.
    pub async fn make_folder(&self, path: &DevicePath, parents: bool) -> Result<(Place, bool)> {
        let place = self.guard(path).await?;
        let is_new = self.facts(&place.path).await?.is_none();
        self.change(command!("mkdir").args(parents.then_some("-p")).arg(&place.path)).await?;
        match self.existing(&place.path).await?.kind {
            FileKind::Directory => Ok((place, is_new)),
            _ => Err(Error::invalid(format!("{} exists and is not a folder", crate::printable(&place.path)))),
        }
    }

    /// Removes a file, a link itself, an empty folder, or with `recursive` a tree.
    pub async fn remove(&self, path: &DevicePath, recursive: bool) -> Result<Removed> {
        let place = self.place(path, LastLink::Keep).await?;
        if recursive {
            place.ensure_small_tree()?;
        }
        let path = place.path;
        let Some(stat) = self.facts(&path).await? else { return Ok(Removed { path, existed: false, items: Some(0) }) };
        let (line, items) = match stat.kind {
            FileKind::Directory if recursive => {
                let names = self.trees().query(command!("find", path, "-print0")).await.ok();
                (command!("rm", "-rf"), names.map(|names| names.matches('\0').count() as u64))
            }
            FileKind::Directory => (command!("rmdir"), Some(1)),
            _ => (command!("rm", "-f"), Some(1)),
        };
        self.change(line.arg(&path)).await?;
        self.ensure_gone(&path).await.map(|()| Removed { path, existed: true, items })
    }

    /// Moves or renames. A destination that is a folder receives the source.
    pub async fn rename(&self, source: &DevicePath, destination: &DevicePath) -> Result<Moved> {
        let source = self.place(source, LastLink::Keep).await?;
        if self.existing(&source.path).await?.kind != FileKind::File {
            source.ensure_small_tree()?;
        }
        let (place, old) = self.destination(&source.path, destination).await?;
        if old.as_ref().is_some_and(|old| old.kind == FileKind::Directory) {
            return Err(Error::invalid(format!("the folder {} is in the way", crate::printable(&place.path))));
        }
        self.change(command!("mv", "-f", source.path, place.path)).await?;
        self.existing(&place.path).await?;
        // Where case is ignored, the old spelling still finds the file.
        if source.path.to_lowercase() != place.path.to_lowercase() {
            self.ensure_gone(&source.path).await?;
        }
        Ok(Moved { caveat: place.mount.caveat(), path: place.path, replaced: old.is_some() })
    }

    /// Copies a file or a tree, if there is room. A file that is replaced stays whole until then, and keeps its owner and mode.
    pub async fn copy(&self, source: &DevicePath, destination: &DevicePath, how: Copying) -> Result<Copied> {
        let real = self.resolve(source, LastLink::Follow).await?;
        let is_tree = match self.existing(&real).await?.kind {
            FileKind::File => false,
            FileKind::Directory if how.recursive => true,
            _ => {
                return Err(
                    Error::invalid(format!("{source} is not a regular file")).with_hint("a folder needs `recursive`")
                );
            }
        };
        let (place, old) = self.destination(&real, destination).await?;
        if old.as_ref().is_some_and(|old| !how.replace || is_tree || old.kind == FileKind::Directory) {
            return Err(Error::invalid(format!("{} is in the way", crate::printable(&place.path))));
        }
        let (bytes, space) = tokio::try_join!(self.bytes_in(&real, is_tree), self.space(place.folder()))?;
        if bytes + bytes / 20 > space.available_kb << 10 {
            let [needed, free] = [bytes, space.available_kb << 10].map(crate::human_size);
            return Err(Error::new(
                Code::LimitReached,
                format!("nothing was copied: it needs {needed}, and {free} is free"),
            ));
        }
        let cp = |new: &str| command!("cp").args(is_tree.then_some("-RP")).args([&real, new]);
        self.swap_in(&place, old.as_ref(), bytes, cp).await?;
        Ok(Copied { arrival: Moved { caveat: place.mount.caveat(), path: place.path, replaced: old.is_some() }, bytes })
    }

    /// Whether copying or moving `source` to `destination` would replace something.
    pub async fn would_replace(&self, source: &DevicePath, destination: &DevicePath) -> Result<bool> {
        Ok(self.destination(&self.resolve(source, LastLink::Follow).await?, destination).await?.1.is_some())
    }

    /// Sets the mode. A file system that ignores it gives `VERIFY_FAILED`.
    pub async fn set_mode(&self, path: &DevicePath, mode: &Mode, recursive: bool) -> Result<Stat> {
        let (place, stat) = self.change_facts(command!("chmod"), mode, path, recursive).await?;
        // Three digits leave a folder's set-id bits alone.
        let compared = if mode.len() == 3 { 0o777 } else { 0o7777 };
        match u32::from_str_radix(mode, 8) == Ok(stat.mode & compared) {
            true => Ok(stat),
            false => Err(ignored(&place, &format!("its mode is still {:04o}", stat.mode))),
        }
    }

    /// Sets the owner, which needs root.
    pub async fn set_owner(&self, path: &DevicePath, owner: &Owner, recursive: bool) -> Result<Stat> {
        let (place, stat) = self.change_facts(command!("chown", "-h"), owner, path, recursive).await?;
        let now = [(&stat.owner, stat.uid), (&stat.group, stat.gid)];
        let is = |(wanted, (name, id)): (&str, (&Option<String>, _))| {
            name.as_deref() == Some(wanted) || wanted.parse().ok().is_some_and(|wanted: u32| id == Some(wanted))
        };
        let is_changed = owner.split(':').zip(now).all(is);
        match is_changed {
            true => Ok(stat),
            false => Err(ignored(&place, &format!("its owner is still {}", stat.owner.unwrap_or_default()))),
        }
    }

    /// Makes an empty file or sets a file's times, and says whether it is new.
    pub async fn touch(&self, path: &DevicePath, time: Option<&WallTime>) -> Result<(Stat, bool)> {
        let place = self.guard(path).await?;
        let is_new = self.facts(&place.path).await?.is_none();
        let digits = time.map(|time| time.replace(['-', ' ', ':'], ""));
        let stamp = digits.iter().flat_map(|digits| ["-t".into(), format!("{}.{}", &digits[..12], &digits[12..])]);
        self.change(command!("touch").args(stamp).arg(&place.path)).await?;
        Ok((self.existing(&place.path).await?, is_new))
    }

    async fn change_facts(
        &self,
        program: Command,
        value: &str,
        path: &DevicePath,
        recursive: bool,
    ) -> Result<(Place, Stat)> {
        let place = self.guard(path).await?;
        if recursive {
            place.ensure_small_tree()?;
        }
        self.change(program.args(recursive.then_some("-R")).args([value, &place.path])).await?;
        let stat = self.existing(&place.path).await?;
        Ok((place, stat))
    }

    /// Where `source` would land, and what is there now.
    async fn destination(&self, source: &str, destination: &DevicePath) -> Result<(Place, Option<Stat>)> {
        let mut place = self.guard(destination).await?;
        let mut old = self.facts(&place.path).await?;
        if old.as_ref().is_some_and(|old| old.kind == FileKind::Directory) || destination.ends_with('/') {
            let name = source.rsplit('/').next().unwrap_or_default();
            place = self.place(&child(&place.path, name), LastLink::Follow).await?;
            old = self.facts(&place.path).await?;
        }
        if is_within(&place.path, source) {
            return Err(Error::invalid("the destination is the source itself, or inside it"));
        }
        Ok((place, old))
    }

    pub(super) async fn bytes_in(&self, path: &str, is_tree: bool) -> Result<u64> {
        if !is_tree {
            return Ok(self.existing(path).await?.size);
        }
        let sizes =
            self.trees().query(command!("find", path, "-type", "f", "-exec", "stat", "-c", "%s", "{}", "+")).await?;
        Ok(sizes.lines().filter_map(|size| size.parse::<u64>().ok()).sum())
    }

    pub(super) async fn ensure_gone(&self, path: &str) -> Result<()> {
        match self.facts(path).await? {
            Some(_) => Err(Error::new(Code::VerifyFailed, format!("{} is still there", crate::printable(path)))),
            None => Ok(()),
        }
    }

    pub(super) async fn change(&self, command: Command) -> Result<()> {
        let program = command.program();
        self.trees().run(command).await?.checked(&program).map(drop)
    }

    fn trees(&self) -> crate::android::Actor {
        self.actor.with_timeout_of_at_least(TREE_PATIENCE)
    }
}

fn ignored(place: &Place, state: &str) -> Error {
    let error =
        Error::new(Code::VerifyFailed, format!("the change to {} was ignored: {state}", crate::printable(&place.path)));
    place
        .mount
        .caveat()
        .into_iter()
        .fold(error, |error, caveat| error.with_hint(format!("{caveat}; use /data/local/tmp")))
}
