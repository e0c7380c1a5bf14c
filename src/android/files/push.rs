//! A push that passes the path guard, and is read back.

use std::path::Path;

use serde::Serialize;

use super::{DevicePath, FileKind, Files, child, content::ensure_size, guard::LastLink};
use crate::{Push, Result, Transfer};

/// A push that has arrived.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pushed {
    /// What moved.
    #[serde(flatten)]
    pub transfer: Transfer,
    /// The room that is left, if the device says.
    pub free_bytes: Option<u64>,
    /// What may surprise about its file system.
    pub caveat: Option<&'static str>,
}

impl Files {
    /// As [`Device::push`](crate::Device::push), with the shell's rights, behind the path guard.
    pub async fn push<'a>(
        &'a self,
        local: &Path,
        remote: &DevicePath,
        configure: impl FnOnce(Push<'a>) -> Push<'a>,
    ) -> Result<Pushed> {
        let place = self.guard(remote).await?;
        let is_folder = self.facts(&place.path).await?.is_some_and(|old| old.kind == FileKind::Directory);
        let place = match local.file_name().filter(|_| is_folder || remote.ends_with('/') && !local.is_dir()) {
            Some(name) => self.place(&child(&place.path, &name.to_string_lossy()), LastLink::Follow).await?,
            None => place,
        };
        let target = if is_folder { remote.as_ref() } else { &*place.path };
        let transfer = configure(self.actor.device().push(local, target)).await?;
        let (stat, space) = tokio::join!(self.existing(&place.path), self.space(&place.path));
        if !local.is_dir() {
            ensure_size(&stat?, transfer.bytes, &place.path)?;
        }
        Ok(Pushed {
            transfer,
            free_bytes: space.ok().map(|space| space.available_kb << 10),
            caveat: place.mount.caveat(),
        })
    }
}
