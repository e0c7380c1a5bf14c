//! Reading the log in instalments, with no line twice.

use std::time::Duration;

use super::{Buffer, Entry, Excerpt, Filter, Logs, Query};
use crate::Result;

const MOST_ENTRIES: usize = 200_000;

/// A place in the main, system and crash buffers. See [`Logs::advance`].
#[derive(Debug, Clone)]
pub struct Position {
    time: Duration,
    /// The entries of exactly that time which have been read.
    read: Vec<Entry>,
}

impl Logs<'_> {
    /// The present end of the log.
    pub async fn end(&self) -> Result<Position> {
        let mut position = Position { time: self.clock().await?.unix, read: Vec::new() };
        self.advance(&mut position).await?;
        Ok(position)
    }

    /// The entries after `position`, which moves past them.
    pub async fn advance(&self, position: &mut Position) -> Result<Excerpt> {
        let filter = Filter { since: Some(position.time), ..Filter::default() };
        let buffers = vec![Buffer::Main, Buffer::System, Buffer::Crash];
        let Excerpt { mut entries, total } =
            self.read(Query { buffers, filter, package: None, limit: MOST_ENTRIES }).await?;
        let left_out = total - entries.len();
        let time = entries.iter().map(|entry| entry.time.unix).max().unwrap_or(position.time);
        let read = entries.iter().filter(|entry| entry.time.unix == time).cloned().collect();
        let mut known = std::mem::replace(position, Position { time, read }).read;
        entries.retain(|entry| known.iter().position(|it| it == entry).map(|at| known.remove(at)).is_none());
        Ok(Excerpt { total: entries.len() + left_out, entries })
    }
}
