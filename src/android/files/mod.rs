//! Reading and changing files on the device. Every change passes the path guard, and is read back.

mod change;
mod content;
mod guard;
mod listing;
mod mounts;
mod push;
mod search;
mod stat;
mod swap;
mod volumes;

pub use self::{
    change::{Copied, Copying, Mode, Moved, Owner, Removed, WallTime},
    content::{Algorithm, Checksum, Excerpt, Replacement, Written},
    guard::Place,
    listing::{Listing, Name},
    mounts::{Abilities, Mount},
    push::Pushed,
    search::{Find, Found, Grep, Match, Matches},
    stat::{FileKind, Stat},
    volumes::{FileSystem, Space},
};
use super::{Actor, names::checked_name};
use crate::Device;

checked_name!(
    /// An absolute path on the device, which no command can take for an option.
    DevicePath,
    "an absolute path of at most 1,017 bytes, such as /sdcard/Download",
    |text| text.starts_with('/') && text.len() <= adb_proto::sync::MAX_PATH && !text.contains('\0')
);

/// The files of one device, with one user's rights. See [`Device::files`].
#[derive(Clone)]
pub struct Files {
    actor: Actor,
    fence: Option<Fence>,
}

/// Judges a path, and whether it is about to be changed.
type Fence = std::sync::Arc<dyn Fn(&str, bool) -> crate::Result<()> + Send + Sync>;

impl Files {
    /// Adds a check that every path must pass.
    pub(crate) fn fenced(self, fence: impl Fn(&str, bool) -> crate::Result<()> + Send + Sync + 'static) -> Self {
        Self { fence: Some(std::sync::Arc::new(fence)), ..self }
    }

    pub(crate) fn check_fence(&self, path: &str, writes: bool) -> crate::Result<()> {
        self.fence.as_ref().map_or(Ok(()), |fence| fence(path, writes))
    }
}

impl Device {
    /// Its files, as the shell sees them. For root's view, use [`Actor::files`].
    pub fn files(&self) -> Files {
        self.as_shell().files()
    }
}

impl Actor {
    /// The device's files, with these rights.
    pub fn files(&self) -> Files {
        Files { actor: self.clone(), fence: None }
    }
}

fn missing(path: &str) -> crate::Error {
    crate::Error::new(crate::Code::NotFound, format!("{} does not exist", crate::printable(path)))
}

fn child(folder: &str, name: &str) -> String {
    format!("{}/{name}", folder.trim_end_matches('/'))
}
