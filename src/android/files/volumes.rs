//! How much room there is.

use serde::{Deserialize, Serialize};

use super::{Abilities, DevicePath, Files, Mount, guard::LastLink, mounts};
use crate::{Code, Error, Result, Unread, command};

/// One row of `df`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Space {
    /// Where it is mounted.
    pub mount_point: String,
    /// Its size in KiB.
    pub total_kb: u64,
    /// What is in use.
    pub used_kb: u64,
    /// What can still be written.
    pub available_kb: u64,
}

/// The file system that holds a path.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FileSystem {
    /// How it is mounted.
    #[serde(flatten)]
    pub mount: Mount,
    /// Its room.
    pub space: Option<Space>,
    /// How many files it can hold.
    pub inodes: Option<u64>,
    /// How many more files it can hold.
    pub free_inodes: Option<u64>,
    /// The path's SELinux label.
    pub label: Option<String>,
    /// What its type supports.
    pub supports: Option<Abilities>,
    /// What could not be read.
    pub errors: Unread,
}

impl Space {
    /// The share that is in use, as `df` counts it: room that is reserved for root is left out.
    pub fn used_percent(&self) -> u64 {
        self.used_kb.saturating_mul(100).div_ceil(self.used_kb.saturating_add(self.available_kb).max(1))
    }

    fn parse_all(table: &str) -> Vec<Self> {
        table.lines().filter_map(Self::parse).collect()
    }

    fn parse(row: &str) -> Option<Self> {
        let fields: Vec<&str> = row.split_whitespace().collect();
        let (mount_point, sizes) = match fields.iter().position(|field| field.ends_with('%')) {
            Some(share) => (fields[share + 1..].join(" "), fields.get(share.checked_sub(3)?..share)?),
            // Before Android 7: the mount point, three sizes with units, and the block size.
            None => (fields.first()?.to_string(), fields.get(1..4).filter(|_| fields.len() == 5)?),
        };
        let kb = |size: &str| match size.strip_suffix(['K', 'M', 'G']) {
            Some(number) => {
                Some((number.parse::<f64>().ok()? * 1024f64.powi("KMG".find(&size[number.len()..])? as i32)) as u64)
            }
            None => size.parse().ok(),
        };
        Some(Self { mount_point, total_kb: kb(sizes[0])?, used_kb: kb(sizes[1])?, available_kb: kb(sizes[2])? })
    }
}

impl Files {
    /// The room of every file system that the user may ask about.
    pub async fn spaces(&self) -> Result<Vec<Space>> {
        self.df(None).await
    }

    /// The room where an existing path is.
    pub async fn space(&self, path: &str) -> Result<Space> {
        Ok(self.df(Some(&path.parse()?)).await?.remove(0))
    }

    /// The file system that holds an existing path.
    pub async fn file_system(&self, path: &DevicePath) -> Result<FileSystem> {
        let (_, real, mounts) =
            tokio::try_join!(self.existing(path), self.resolve(path, LastLink::Follow), self.mounts())?;
        let mount = mounts::holding(&mounts, &real).cloned();
        let mount = mount.ok_or_else(|| Error::new(Code::CommandFailed, "the mount table does not cover the path"))?;
        let inodes = self.actor.query(command!("stat", "-f", "-c", "%c %d", real));
        let (space, inodes, label) = tokio::join!(self.space(&real), inodes, self.label(&real));
        let mut errors = Unread::default();
        let inodes = errors.note("inodes", inodes).unwrap_or_default();
        let mut inodes = inodes.split_whitespace().map(|count| count.parse().ok());
        Ok(FileSystem {
            supports: mount.abilities(),
            mount,
            space: errors.note("space", space),
            inodes: inodes.next().flatten(),
            free_inodes: inodes.next().flatten(),
            label: errors.note("label", label).flatten(),
            errors,
        })
    }

    /// It exits 1 if any one mount is closed to the user, so it is judged by its rows.
    async fn df(&self, path: Option<&DevicePath>) -> Result<Vec<Space>> {
        let in_kb = !self.actor.device().api_level().await.is_ok_and(|level| level < 24);
        let line = command!("df").args(in_kb.then_some("-k")).args(path);
        let output = self.actor.device().repeat_if_lost(|| self.actor.run(line.clone())).await?;
        Some(Space::parse_all(&output.text())).filter(|rows| !rows.is_empty()).ok_or_else(|| output.failure("df"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn real_tables_give_their_expected_values() {
        for (file, content) in crate::corpus("df") {
            let (rows, expected) = (Space::parse_all(&String::from_utf8_lossy(&content)), crate::expected("df", &file));
            let data = rows.iter().find(|row| row.mount_point == "/data").unwrap();
            let read = [rows.len() as u64, data.total_kb, data.available_kb].map(|number| number.to_string());
            assert_eq!(read, ["row_count", "data_total_kb", "data_available_kb"].map(|field| expected[field].clone()));
        }
    }

    #[test]
    fn old_devices_give_sizes_with_units() {
        let rows = Space::parse_all(
            "Filesystem Size Used Free Blksize\n/data 2.0G 1.5G 512.0M 4096\n/mnt/a: Permission denied",
        );
        assert_eq!((rows.len(), rows[0].total_kb, rows[0].used_percent()), (1, 2 << 20, 75));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_row_panics(row in "([0-9]{1,22}[KG%]? |é ){0,7}") {
            prop_assert!(Space::parse(&row).is_none_or(|space| space.used_percent() <= 100));
        }
    }
}
