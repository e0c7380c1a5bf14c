//! The mount table, and what each kind of file system can hold.

use serde::Serialize;

use super::Files;
use crate::{Result, command};

/// One line of `/proc/mounts`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Mount {
    /// Where it is mounted.
    pub mount_point: String,
    /// Its type, such as `f2fs`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The device or folder behind it.
    pub source: String,
    /// Its options, with commas between.
    pub options: String,
    /// Whether it refuses writes.
    pub read_only: bool,
}

/// What a type of file system supports.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Abilities {
    /// Whether it keeps modes and owners.
    pub permissions: bool,
    /// Whether it holds symbolic links.
    pub symlinks: bool,
    /// The finest step of a file's time. `None` if that depends on what lies beneath.
    pub time_resolution: Option<&'static str>,
    /// `None` if no real file would meet the limit, or that depends on what lies beneath.
    pub largest_file_bytes: Option<u64>,
    /// Whether its files are still there after a reboot.
    pub survives_reboot: bool,
    /// What may surprise someone who writes to it.
    #[serde(skip)]
    pub caveat: Option<&'static str>,
}

impl Mount {
    /// `None` for a type that is not known.
    pub fn abilities(&self) -> Option<Abilities> {
        let (permissions, symlinks, time_resolution, survives_reboot) = (true, true, Some("1 ns"), true);
        let full = Abilities {
            permissions,
            symlinks,
            time_resolution,
            largest_file_bytes: None,
            survives_reboot,
            caveat: None,
        };
        let plain = |caveat, time_resolution| Abilities {
            permissions: false,
            symlinks: false,
            caveat: Some(caveat),
            time_resolution,
            ..full.clone()
        };
        Some(match &*self.kind {
            "ext4" | "f2fs" | "erofs" | "btrfs" | "xfs" => full,
            "tmpfs" | "rootfs" => Abilities { survives_reboot: false, caveat: Some("tmpfs is lost at reboot"), ..full },
            "vfat" | "msdos" => Abilities {
                largest_file_bytes: Some(u32::MAX.into()),
                ..plain("FAT has no modes or links, and no file of 4 GB", Some("2 s"))
            },
            "exfat" | "sdfat" | "texfat" => plain("exFAT has no modes or links", Some("10 ms")),
            "fuse" | "fuseblk" | "sdcardfs" | "esdfs" => plain("shared storage ignores modes and owners", None),
            _ => return None,
        })
    }

    /// What may surprise someone who writes to it.
    pub fn caveat(&self) -> Option<&'static str> {
        self.abilities()?.caveat
    }

    pub(super) fn keeps_permissions(&self) -> bool {
        self.abilities().is_none_or(|abilities| abilities.permissions)
    }

    fn parse(line: &str) -> Option<Self> {
        // The kernel writes these four as octal escapes.
        let escapes = [("\\040", " "), ("\\011", "\t"), ("\\012", "\n"), ("\\134", "\\")];
        let unescape = |field: &str| escapes.iter().fold(field.to_owned(), |field, (from, to)| field.replace(from, to));
        let mut fields = line.trim_end().split(' ').map(unescape);
        let [source, mount_point, kind, options] = [fields.next()?, fields.next()?, fields.next()?, fields.next()?];
        let read_only = options.split(',').any(|option| option == "ro");
        Some(Self { mount_point, kind, source, options, read_only })
    }
}

impl Files {
    /// Everything that is mounted, in the order of mounting.
    pub async fn mounts(&self) -> Result<Vec<Mount>> {
        Ok(self.actor.query(command!("cat", "/proc/mounts")).await?.lines().filter_map(Mount::parse).collect())
    }
}

/// The mount that holds a resolved path: the latest of those above it, since that hides the others.
pub(super) fn holding<'a>(mounts: &'a [Mount], path: &str) -> Option<&'a Mount> {
    let deepest = mounts.iter().filter(|mount| is_within(path, &mount.mount_point));
    deepest.max_by_key(|mount| mount.mount_point.len())
}

pub(super) fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder.trim_end_matches('/')).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_belongs_to_the_deepest_and_latest_mount() {
        let table = "a / ext4 ro,relatime 0 0\nb /data f2fs rw,errors=remount-ro 0 0\nc /data/my\\040card tmpfs rw 0 0\n\
                     d /data/my\\040card vfat rw 0 0\r\n";
        let mounts: Vec<_> = table.lines().filter_map(Mount::parse).collect();
        let of = |path| holding(&mounts, path).map(|mount| (&*mount.source, mount.read_only)).unwrap();
        assert_eq!(["/database", "/data", "/data/my card/a"].map(of), [("a", true), ("b", false), ("d", false)]);
    }
}
