//! The crash buffer, classified.

use serde::Serialize;

use super::{Buffer, Crash, Entry, Logs, Query, mark::MOST_ENTRIES};
use crate::Result;

/// The crash buffer, oldest first.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CrashBuffer {
    /// Every entry.
    pub entries: Vec<Entry>,
    /// The real crashes among them.
    pub crashes: Vec<Crash>,
    /// How many entries are only a maker's start-up lines.
    pub boot_markers: usize,
}

impl Logs<'_> {
    /// Reads and classifies the crash buffer.
    pub async fn crash_buffer(&self) -> Result<CrashBuffer> {
        let entries =
            self.read(Query { buffers: vec![Buffer::Crash], limit: MOST_ENTRIES, ..Query::default() }).await?.entries;
        let boot_markers = entries.iter().filter(|entry| entry.is_boot_marker()).count();
        let crashes = Crash::find_all(entries.iter().filter(|entry| !entry.is_boot_marker()));
        Ok(CrashBuffer { entries, crashes, boot_markers })
    }
}
