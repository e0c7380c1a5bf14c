//! The files that Android keeps of ANRs and native crashes.

use serde::Serialize;

use super::{DropboxEntry, Logs};
use crate::{Error, Result, android::Actor, command};

const LONGEST_START: usize = 256 << 10;

/// Which files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TraceKind {
    /// Those in `/data/anr`.
    Anr,
    /// Those in `/data/tombstones`.
    Tombstones,
}

/// The newest traces of one kind.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "source", rename_all = "lowercase")]
pub enum Traces {
    /// The files themselves.
    Files {
        /// Their paths, newest first.
        files: Vec<String>,
        /// The first lines of the newest.
        latest: Option<String>,
    },
    /// The drop box's copies, since the files usually need root.
    Dropbox {
        /// Why the files could not be read.
        unreadable: String,
        /// The copies, newest first.
        entries: Vec<DropboxEntry>,
    },
}

impl Logs<'_> {
    /// The newest `most` traces, read as root where there is root.
    pub async fn traces(&self, kind: TraceKind, most: usize) -> Result<Traces> {
        let actor = self.device.as_root().await.unwrap_or_else(|_| self.device.as_shell());
        let unreadable = match files(&actor, kind, most).await {
            Err(error) if !error.is_outage() => error.message().to_owned(),
            read => return read,
        };
        let fail = |error: Error| error.context(format!("{unreadable}; and"));
        let is_of_kind = |entry: &DropboxEntry| match kind {
            TraceKind::Anr => entry.tag.ends_with("_anr"),
            TraceKind::Tombstones => entry.tag == "SYSTEM_TOMBSTONE" || entry.tag.ends_with("_native_crash"),
        };
        let entries = self.dropbox(None, None).await.map_err(fail)?.into_iter().filter(is_of_kind).take(most).collect();
        Ok(Traces::Dropbox { unreadable, entries })
    }
}

async fn files(actor: &Actor, kind: TraceKind, most: usize) -> Result<Traces> {
    let (folder, lines) = [("/data/anr", 200), ("/data/tombstones", 100)][kind as usize];
    let names = actor.query(command!("ls", "-t", folder)).await?;
    let names = names.lines().filter(|name| !name.is_empty() && !name.ends_with(".pb"));
    let files: Vec<_> = names.take(most).map(|name| format!("{folder}/{name}")).collect();
    let Some(newest) = files.first() else { return Ok(Traces::Files { files, latest: None }) };
    let start = actor.files().read(&newest.parse()?, LONGEST_START).await?.bytes;
    let latest = String::from_utf8_lossy(&start).lines().take(lines).collect::<Vec<_>>().join("\n");
    Ok(Traces::Files { files, latest: Some(latest) })
}
