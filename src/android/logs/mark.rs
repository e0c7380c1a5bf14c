//! Telling new crashes from old ones by a position in the log, which is never cleared.

use std::{collections::HashSet, time::Duration};

use super::{Buffer, Crash, Filter, Logs, Priority, Query, Time};
use crate::Result;

/// Far more lines than the crash buffer holds.
pub(super) const MOST_ENTRIES: usize = 50_000;

/// A moment in the device's log. See [`Logs::crashes_since`].
#[derive(Debug, Clone)]
pub struct Mark {
    clock: Time,
    /// Crashes of the same second, or from when the clock was ahead.
    known: HashSet<String>,
}

impl Logs<'_> {
    /// Marks the present moment.
    pub async fn mark(&self) -> Result<Mark> {
        let clock = self.clock().await?;
        let known = self.crashes_from(clock).await?.iter().map(Crash::signature).collect();
        Ok(Mark { clock, known })
    }

    /// The crashes and ANRs of any app that were reported after `mark`.
    pub async fn crashes_since(&self, mark: &Mark) -> Result<Vec<Crash>> {
        let mut crashes = self.crashes_from(mark.clock).await?;
        crashes.retain(|crash| !mark.known.contains(&crash.signature()));
        Ok(crashes)
    }

    /// The crashes and ANRs that the log holds from `start` on.
    pub async fn crashes_from(&self, start: Time) -> Result<Vec<Crash>> {
        let since = Some(start.unix).filter(|since| !since.is_zero());
        Ok(Crash::find_all(&self.device.repeat_if_lost(|| self.newest(reports(since), start)).await?.entries))
    }
}

/// The entries among which crashes and ANRs are reported.
pub(super) fn reports(since: Option<Duration>) -> Query {
    let filter = Filter { since, priority: Priority::Error, ..Filter::default() };
    Query { buffers: vec![Buffer::Crash, Buffer::System], filter, package: None, limit: MOST_ENTRIES }
}
