//! Installing, starting and stopping apps.

mod install;
mod launch;
mod link;
mod list;
mod manifest;

pub(crate) use self::launch::ensure_survived;
pub use self::{
    install::{Install, Installed},
    launch::{ActivityName, Launched, Started, Stopped},
    link::Link,
    list::Origin,
    manifest::Manifest,
};
use crate::Device;

/// The apps of one device. See [`Device::apps`].
#[derive(Debug, Clone, Copy)]
pub struct Apps<'a> {
    device: &'a Device,
}

impl Device {
    /// Installs, starts and stops apps.
    pub fn apps(&self) -> Apps<'_> {
        Apps { device: self }
    }
}
