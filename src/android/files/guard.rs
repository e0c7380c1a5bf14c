//! The path guard and the tree guard. Both judge a path as the device resolves it, not as it is spelled.

use super::{DevicePath, Files, Mount, child, mounts};
use crate::{Code, Command, Error, Result, command};

const KERNELS: [&str; 3] = ["/dev", "/proc", "/sys"];
/// Folders that hold all of a user's files or app data, under each name that they have.
const STORAGE_ROOTS: [&str; 13] = [
    "/data/media/*",
    "/data/user/*",
    "/data/user_de/*",
    "/data_mirror/*/*/*",
    "/mnt/*/emulated/*",
    "/mnt/*/*/emulated/*",
    "/mnt/expand/*/media/*",
    "/mnt/expand/*/user/*",
    "/mnt/expand/*/user_de/*",
    "/mnt/runtime/*/*",
    "/mnt/user/*/*",
    "/storage/emulated/*",
    "/storage/self/*",
];

/// A path that may be changed.
#[derive(Debug, Clone)]
pub struct Place {
    /// The path with no links or dots.
    pub path: String,
    /// The file system that holds it.
    pub mount: Mount,
    /// Whether another file system is mounted at or below it.
    holds_mounts: bool,
}

/// What becomes of a link at the end of a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LastLink {
    Follow,
    Keep,
}

impl Files {
    /// Resolves a path that is about to be written, and refuses the kernel's folders and read-only mounts.
    pub async fn guard(&self, path: &DevicePath) -> Result<Place> {
        self.place(path, LastLink::Follow).await
    }

    pub(super) async fn place(&self, path: &str, last: LastLink) -> Result<Place> {
        let (path, mounts) = tokio::try_join!(self.resolve(path, last), self.mounts())?;
        self.check_fence(&path, true)?;
        if path == "/" || KERNELS.iter().any(|folder| mounts::is_within(&path, folder)) {
            return Err(refusal(&path, "it belongs to the system"));
        }
        match mounts::holding(&mounts, &path).cloned() {
            Some(mount) if !mount.read_only => {
                let holds_mounts = mounts.iter().any(|mount| mounts::is_within(&mount.mount_point, &path));
                Ok(Place { path, mount, holds_mounts })
            }
            Some(mount) => Err(refusal(&path, &format!("{} is mounted read-only", mount.mount_point))),
            None => Err(refusal(&path, "the mount table does not cover it")),
        }
    }

    /// The path with no links or dots, through its nearest existing parent if it is new.
    pub(super) async fn resolve(&self, path: &str, last: LastLink) -> Result<String> {
        let names: Vec<&str> = path.split('/').filter(|name| !name.is_empty()).collect();
        // As for the kernel, a slash or a dot after a link leads through it.
        let keeps_last = last == LastLink::Keep && !matches!(path.rsplit('/').next(), Some("" | "." | ".."));
        let mut script = Command::script("if false; then :");
        for known in (0..=names.len() - usize::from(keeps_last)).rev() {
            let start = format!("/{}", names[..known].join("/"));
            let exists = command!("test", "-e", start).with("||", command!("test", "-L", start));
            script =
                script.with("; elif", exists).with("; then", command!("echo", known).and(command!("realpath", start)));
        }
        let output = self.actor.device().repeat_if_lost(|| self.actor.run(script.clone().syntax("; fi"))).await?;
        let answer = str::from_utf8(&output.stdout).ok().filter(|_| output.exit == 0);
        let answer = answer.and_then(|answer| answer.strip_suffix('\n')?.split_once('\n'));
        let found = answer.and_then(|(known, real)| Some((names.get(known.parse::<usize>().ok()?..)?, real)));
        match found.filter(|(_, real)| real.starts_with('/')) {
            Some((new, _)) if new.contains(&"..") => {
                Err(refusal(path, "it climbs out of a folder that does not exist"))
            }
            Some((new, real)) => {
                Ok(new.iter().filter(|name| **name != ".").fold(real.into(), |path, name| child(&path, name)))
            }
            None => Err(refusal(path, &format!("it cannot be resolved: {}", output.failure("realpath").message()))),
        }
    }
}

impl Place {
    /// Refuses a change to everything below a path that is too near the top.
    pub(super) fn ensure_small_tree(&self) -> Result<()> {
        if self.holds_mounts || holds_storage(&self.path) {
            return Err(refusal(&self.path, "it is, or holds, a storage root, a mount point or a top-level folder")
                .with_hint("name the folders inside it that are meant"));
        }
        Ok(())
    }

    pub(super) fn folder(&self) -> &str {
        &self.path[..self.path.rfind('/').unwrap_or(0).max(1)]
    }
}

fn holds_storage(path: &str) -> bool {
    let names: Vec<&str> = path.split('/').collect();
    let leads_to = |root: &&str| {
        let mut root = root.split('/');
        names.iter().all(|name| root.next().is_some_and(|part| part == "*" || part.eq_ignore_ascii_case(name)))
    };
    names.len() <= 3 || STORAGE_ROOTS.iter().any(leads_to)
}

fn refusal(path: &str, why: &str) -> Error {
    Error::new(Code::PathNotAllowed, format!("{} was left alone: {why}", crate::printable(path)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn storage_roots_and_what_holds_them_are_known_by_every_name() {
        let refused = "/data /data/app /storage/1234-ABCD /storage/emulated/10 /storage/emulated/legacy /data/media/0 \
                       /data/user_de/0 /mnt/shell/emulated/0 /mnt/pass_through/0/emulated/0 /mnt/expand/abc/user";
        refused.split(' ').for_each(|path| assert!(super::holds_storage(path), "{path}"));
        let allowed = "/data/local/tmp/a /storage/emulated/0/DCIM /data/user/0/a.b /storage/1234-ABCD/Music";
        allowed.split(' ').for_each(|path| assert!(!super::holds_storage(path), "{path}"));
    }
}
