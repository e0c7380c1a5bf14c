//! Telling new crashes from old ones by a position in the log, which is never cleared.

use std::collections::HashSet;

use super::{Buffer, Crash, Filter, Logs, Needle, Priority, Query, Record, Time, read::is_report};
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

    /// The component that `am start` was last resolved to since `mark`.
    pub(crate) async fn started_by_shell_since(&self, mark: &Mark) -> Result<Option<String>> {
        let filter = Filter { since: Some(mark.clock.unix), text: Some(Needle::new("START u")), ..Filter::default() };
        let query = Query { buffers: vec![Buffer::System], filter, ..Query::default() };
        let entries = self.newest(query, mark.clock, |_| true).await?.entries;
        Ok(entries.iter().rev().find_map(|entry| started_by_shell(&entry.message)).map(Into::into))
    }

    /// The crashes and ANRs that the log holds from `start` on.
    pub async fn crashes_from(&self, start: Time) -> Result<Vec<Crash>> {
        let since = Some(start.unix).filter(|since| !since.is_zero());
        let filter = Filter { since, priority: Priority::Error, ..Filter::default() };
        let query = Query { buffers: vec![Buffer::Crash, Buffer::System], filter, package: None, limit: MOST_ENTRIES };
        // A flood of other errors must not push a report past the limit.
        let counts = |record: &Record| is_report(record) || record.priority == Priority::Fatal;
        Ok(Crash::find_all(&self.device.repeat_if_lost(|| self.newest(query.clone(), start, counts)).await?.entries))
    }
}

/// Reads `START u0 {act=.. cmp=package/class} from uid 2000`. The uid is 0 where adbd is root.
fn started_by_shell(message: &str) -> Option<&str> {
    let (intent, caller) = message.strip_prefix("START u")?.rsplit_once(" from uid ")?;
    let component = intent.rsplit_once("cmp=")?.1.split([' ', '}']).next();
    component.filter(|_| matches!(caller.split(' ').next(), Some("2000" | "0")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_start_by_the_shell_counts() {
        let line = |uid| {
            format!("START u0 {{dat=x://?cmp=c/d cmp=a.b/.M (has extras)}} with LAUNCH_MULTIPLE from uid {uid} (BAL)")
        };
        assert_eq!([started_by_shell(&line(2000)), started_by_shell(&line(10_123))], [Some("a.b/.M"), None]);
    }
}
