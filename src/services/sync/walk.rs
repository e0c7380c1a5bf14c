//! Lists what a transfer will move, on either side.

use std::{
    fs,
    path::{Component, Path, PathBuf},
    time::UNIX_EPOCH,
};

use adb_proto::sync::{Errno, Kind, MAX_ENTRIES, Metadata};
use futures_util::future::try_join_all;

use super::{Guard, Item, Pipeline, Plan, display, join, remote_error, within_limit};
use crate::{Code, Device, Error, Result, command};

/// A path on the device that has been listed and not yet looked into.
struct Found {
    local: PathBuf,
    remote: Vec<u8>,
    facts: Result<Metadata, Errno>,
    /// The folders above it, to notice a link that leads back up.
    ancestors: Vec<(u64, u64)>,
}

/// Walks the device's tree a level at a time, with all of a level's requests in flight. Links are followed.
pub(super) async fn remote(
    device: &Device,
    pipeline: &Pipeline,
    (remote, facts): (Vec<u8>, Metadata),
    local: PathBuf,
) -> Result<Plan> {
    let mut plan = Plan::default();
    let mut level = vec![Found { local, remote, facts: Ok(facts), ancestors: Vec::new() }];
    while !level.is_empty() {
        let folders = sort_out(level, &mut plan);
        let listings = pipeline.list(&folders.iter().map(|folder| &folder.remote[..]).collect::<Vec<_>>()).await?;

        // A folder that cannot be read lists like an empty one on file systems that leave out `.` and `..`.
        let silent = folders.iter().zip(&listings).filter(|(_, entries)| entries.is_empty()).map(|(folder, _)| folder);
        let checks = silent.map(async |folder| {
            let readable = device.run(command!("test", "-r").arg_bytes(&folder.remote)).await?.exit == 0;
            Ok::<_, Error>((!readable).then(|| remote_error(&folder.remote, Errno(13))))
        });
        plan.failures.extend(try_join_all(checks.collect::<Vec<_>>()).await?.into_iter().flatten());

        level = Vec::new();
        for (folder, entries) in folders.iter().zip(listings) {
            for entry in entries.into_iter().filter(|entry| entry.name != b"." && entry.name != b"..") {
                match within_limit(join(&folder.remote, &entry.name))
                    .and_then(|path| Ok((path, local_name(&entry.name)?)))
                {
                    Ok((remote, name)) => {
                        let (local, ancestors) = (folder.local.join(name), folder.ancestors.clone());
                        level.push(Found { local, remote, facts: entry.metadata, ancestors });
                    }
                    Err(error) => plan.failures.push(error),
                }
            }
        }
        if plan.files.len() + plan.folders.len() + level.len() > MAX_ENTRIES {
            return Err(super::pipeline::too_many_entries());
        }

        let is_link = |found: &Found| found.facts.is_ok_and(|facts| facts.kind() == Kind::Link);
        let links: Vec<_> = level.extract_if(.., |found| is_link(found)).collect();
        let targets = pipeline.stat_targets(&links.iter().map(|link| &link.remote[..]).collect::<Vec<_>>()).await?;
        for (link, facts) in links.into_iter().zip(targets) {
            match facts {
                Ok(_) => level.push(Found { facts, ..link }),
                Err(errno) => plan.skipped.push(format!("{}: a broken link ({errno})", display(&link.remote))),
            }
        }
    }
    Ok(plan)
}

/// Puts a level's entries into the plan, and returns its folders.
fn sort_out(level: Vec<Found>, plan: &mut Plan) -> Vec<Found> {
    let mut folders = Vec::new();
    for mut found in level {
        let facts = match found.facts {
            Ok(facts) => facts,
            Err(errno) => {
                plan.failures.push(remote_error(&found.remote, errno));
                continue;
            }
        };
        let Metadata { mode, size, mtime, identity, .. } = facts;
        let item = Item { local: found.local.clone(), remote: found.remote.clone(), mode, size, mtime };
        match facts.kind() {
            Kind::File => plan.files.push(item),
            // A partition is pulled when it is asked for by name, but devices in a tree may never end.
            Kind::Device if plan.folders.is_empty() => plan.files.push(item),
            Kind::Directory if identity.is_some_and(|identity| found.ancestors.contains(&identity)) => {
                plan.skipped.push(format!("{}: a link to a folder above it", display(&item.remote)));
            }
            Kind::Directory => {
                // Some file systems number no inodes.
                found.ancestors.extend(identity.filter(|&(_, inode)| inode != 0));
                plan.folders.push(item);
                folders.push(found);
            }
            _ => plan.skipped.push(format!("{}: not a regular file", display(&item.remote))),
        }
    }
    folders
}

/// A name from the device as one path component here, which cannot leave its folder.
pub(super) fn local_name(name: &[u8]) -> Result<PathBuf> {
    #[cfg(unix)]
    let path = PathBuf::from(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name));
    #[cfg(not(unix))]
    let path = PathBuf::from(std::str::from_utf8(name).ok().filter(|name| suits_windows(name)).unwrap_or_default());
    match path.components().collect::<Vec<_>>()[..] {
        [Component::Normal(_)] => Ok(path),
        _ => Err(Error::new(Code::PathNotAllowed, format!("\"{}\" cannot be a file's name here", display(name)))),
    }
}

#[cfg(any(test, not(unix)))]
fn suits_windows(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let is_port = (stem.starts_with("COM") || stem.starts_with("LPT")) && stem.chars().count() == 4;
    let is_device = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&&*stem)
        || is_port && stem.ends_with(char::is_numeric);
    !is_device && !name.ends_with(['.', ' ']) && !name.contains(|c: char| c.is_control() || r#"<>:"/\|?*"#.contains(c))
}

/// Walks a tree on this computer. Only `local` itself is followed if it is a link; links inside stay links.
pub(super) fn local(local: PathBuf, remote: Vec<u8>, guard: Option<Guard>) -> Result<Plan> {
    let mut plan = Plan::default();
    let facts = fs::metadata(&local).map_err(|error| Error::local(&local, error))?;
    let mut pending = vec![(local, remote, facts)];
    while let Some((local, remote, facts)) = pending.pop() {
        let mtime = facts.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
        let item = Item { mode: mode(&facts), size: facts.len(), mtime: mtime.as_secs() as i64, local, remote };
        // A link is sent as its own text, so where it leads does not matter.
        guard.iter().filter(|_| !facts.is_symlink()).try_for_each(|guard| guard(&item.local))?;
        if facts.is_dir() {
            match children(&item.local, &item.remote) {
                Ok(children) => pending.extend(children),
                Err(error) => plan.failures.push(error),
            }
            plan.folders.push(item);
        } else if facts.is_file() || facts.is_symlink() || plan.folders.is_empty() {
            plan.files.push(item);
        } else {
            plan.skipped.push(format!("{}: not a regular file", item.local.display()));
        }
    }
    Ok(plan)
}

fn children(local: &Path, remote: &[u8]) -> Result<Vec<(PathBuf, Vec<u8>, fs::Metadata)>> {
    let entries = local.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let describe = |entry: fs::DirEntry| {
        let facts = entry.metadata().map_err(|error| Error::local(&entry.path(), error))?;
        Ok((entry.path(), within_limit(join(remote, entry.file_name().as_encoded_bytes()))?, facts))
    };
    entries.map_err(|error| Error::local(local, error))?.into_iter().map(describe).collect()
}

fn mode(facts: &fs::Metadata) -> u32 {
    #[cfg(unix)]
    let permissions = std::os::unix::fs::MetadataExt::mode(facts) & 0o777;
    #[cfg(not(unix))]
    let permissions = 0o644;
    permissions | if facts.is_symlink() { super::push::LINK } else { 0o100_000 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_windows_would_reinterpret_are_told_apart() {
        for name in ["..\\x", "C:x", "nul", "Com1.txt", "aux .log", "a.", "a:stream"] {
            assert!(!suits_windows(name), "{name}");
        }
        for name in ["compile", "comb.txt", ".profile", "日本 語.txt"] {
            assert!(suits_windows(name), "{name}");
        }
    }
}
