//! What a folder holds. It is read by the sync service, so any name comes through whole.

use futures_util::future::join_all;
use serde::Serialize;

use super::{DevicePath, FileKind, Files, Stat, child};
use crate::{
    Code, Command, Error, Result,
    services::{shell::WORDS_PER_COMMAND, sync::Pipeline},
};

const MOST_NAMES: usize = 100_000;

/// The entries of a folder, by name.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Listing {
    /// What it holds.
    pub entries: Vec<Name>,
    /// Folders inside it that could not be entered.
    pub unreadable: Vec<String>,
    /// Whether the walk stopped at its limit.
    pub truncated: bool,
}

/// One entry of a [`Listing`].
#[derive(Debug, Clone, Serialize)]
pub struct Name {
    /// Its path below the folder.
    pub name: String,
    /// `None` if the device would not give them.
    #[serde(flatten)]
    pub stat: Option<Stat>,
}

impl Files {
    /// Lists a folder with the shell's rights, and with `recursive` all below it. Only a link given as `path` is followed.
    pub async fn list(&self, path: &DevicePath, recursive: bool) -> Result<Listing> {
        self.check_fence(path, false)?;
        let pipeline = Pipeline::new(self.actor.device()).await?;
        let (mut listing, mut level) = (Listing::default(), vec![String::new()]);
        while !level.is_empty() && !listing.truncated {
            let folders: Vec<String> = level.iter().map(|name| child(path, name)).collect();
            let listed = pipeline.list(&folders.iter().map(String::as_bytes).collect::<Vec<_>>()).await?;
            let (start, mut silent) = (listing.entries.len(), Vec::new());
            for ((prefix, folder), mut entries) in level.iter().zip(folders).zip(listed) {
                entries.retain(|entry| entry.name != b"." && entry.name != b"..");
                silent.extend(entries.is_empty().then_some(folder));
                listing.entries.extend(entries.into_iter().map(|entry| Name {
                    name: format!("{prefix}{}", String::from_utf8_lossy(&entry.name)),
                    stat: entry.metadata.ok().map(Into::into),
                }));
            }
            listing.unreadable.extend(self.closed_among(silent).await?);
            if start == 0 && !listing.unreadable.is_empty() {
                return self.not_a_folder(path).await;
            }
            let inner = listing.entries[start..].iter().filter(|entry| recursive && entry.is(FileKind::Directory));
            level = inner.map(|entry| format!("{}/", entry.name)).collect();
            listing.truncated = listing.entries.len() > MOST_NAMES && !level.is_empty();
        }
        listing.entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(listing)
    }

    /// Fills in where each link of a listing of `path` leads.
    pub async fn read_links(&self, path: &DevicePath, listing: &mut Listing) {
        let mut links: Vec<_> = listing.entries.iter_mut().filter(|entry| entry.is(FileKind::Link)).collect();
        for links in links.chunks_mut(8) {
            let read = links.iter_mut().map(|Name { name, stat }| async {
                let target = self.link_target(&child(path, name)).await.ok();
                stat.iter_mut().for_each(|stat| stat.target = target.clone());
            });
            join_all(read.collect::<Vec<_>>()).await;
        }
    }

    /// The sync service lists a folder that it cannot open as empty.
    async fn closed_among(&self, folders: Vec<String>) -> Result<Vec<String>> {
        let mut closed = Vec::new();
        for folders in folders.chunks(WORDS_PER_COMMAND) {
            let script = Command::script("for d in").args(folders);
            let statuses =
                self.actor.query(script.syntax(r#"; do test -d "$d" && test -r "$d"; echo $?; done"#)).await?;
            closed.extend(
                folders.iter().zip(statuses.lines()).filter(|(_, status)| *status != "0").map(|it| it.0.clone()),
            );
        }
        Ok(closed)
    }

    async fn not_a_folder(&self, path: &DevicePath) -> Result<Listing> {
        match self.target(path).await? {
            stat if stat.kind == FileKind::Directory => {
                Err(Error::new(Code::PermissionDenied, format!("{} may not be listed", crate::printable(path))))
            }
            stat => {
                Ok(Listing { entries: vec![Name { name: path.to_string(), stat: Some(stat) }], ..Listing::default() })
            }
        }
    }
}

impl Name {
    /// Whether it is known to be of this kind.
    pub fn is(&self, kind: FileKind) -> bool {
        self.stat.as_ref().is_some_and(|stat| stat.kind == kind)
    }
}
