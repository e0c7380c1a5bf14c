//! Installing, starting and stopping apps.

mod components;
mod install;
mod intent;
mod launch;
mod link;
mod list;
mod manifest;
mod package;
mod permission_audit;
mod permissions;
mod recorded;
mod splits;

pub(crate) use self::launch::ensure_survived;
pub use self::{
    components::Component,
    install::{Install, Installed},
    intent::IntentWords,
    launch::{ActivityName, Launched, Started, Stopped},
    link::Link,
    list::Origin,
    manifest::Manifest,
    package::{PackageInfo, Permission, PermissionKind},
    permission_audit::PermissionAudit,
    permissions::PermissionName,
    splits::{Module, Split},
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
