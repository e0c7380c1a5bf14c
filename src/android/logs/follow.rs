//! The log as a live stream.

use std::{
    fmt,
    pin::Pin,
    task::{Context, Poll},
};

use futures_util::{
    Stream, StreamExt,
    future::BoxFuture,
    stream::{self, BoxStream},
};
use serde::Serialize;

use super::{Buffer, Entry, Filter, Item, Logs, Reader, Time};
use crate::{Device, Result, android::PackageName};

/// Where in the log to begin.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Start {
    /// After everything that it holds now. This is a position, so nothing needs clearing.
    #[default]
    Now,
    /// At the oldest message that it holds.
    Oldest,
    /// This many messages back, counted before any filter.
    Last(u32),
    /// At this time of the device's clock.
    Since(Time),
}

/// A stretch of the log that the device overwrote, or lost in a reboot, before it could be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Gap {
    /// The last message before it.
    pub from: Time,
    /// The first message after it.
    pub to: Time,
}

/// What a [`LogStream`] yields. It prints as `logcat` would.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LogEvent {
    /// A message.
    Entry(Entry),
    /// Messages may be missing here.
    Gap(Gap),
}

/// Settings for following the log. Await it for a [`LogStream`]. See [`Logs::follow`].
#[derive(Debug, Clone)]
#[must_use = "await it"]
pub struct Follow {
    pub(super) device: Device,
    pub(super) buffers: Vec<Buffer>,
    pub(super) filter: Filter,
    pub(super) package: Option<PackageName>,
    pub(super) start: Start,
}

/// The log's messages as they are written. A slow consumer holds back only this stream.
pub struct LogStream(BoxStream<'static, Result<LogEvent>>);

impl Logs<'_> {
    /// Follows the main, system and crash buffers. Nothing written after the await returns is missed.
    ///
    /// After a lost link or a dropped reader it carries on with no repeats, and yields a [`Gap`] if messages may be
    /// missing. It ends with an error once the device has been out of reach for its [`timeout`](Device::timeout).
    pub fn follow(&self) -> Follow {
        let buffers = vec![Buffer::Main, Buffer::System, Buffer::Crash];
        Follow { device: self.device.clone(), buffers, filter: Filter::default(), package: None, start: Start::Now }
    }
}

impl Follow {
    /// Reads these buffers.
    pub fn buffers(self, buffers: impl Into<Vec<Buffer>>) -> Self {
        Self { buffers: buffers.into(), ..self }
    }

    /// Keeps only what `filter` admits.
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Keeps only this app's messages and the reports about it, across restarts, reinstalls and extra processes.
    /// The app need not be installed yet.
    pub fn package(self, package: PackageName) -> Self {
        Self { package: Some(package), ..self }
    }

    /// Begins somewhere other than [`Start::Now`].
    pub fn start(self, start: Start) -> Self {
        Self { start, ..self }
    }

    /// A reader that lends each record instead of copying it, for the highest rates.
    pub async fn reader(self) -> Result<Reader> {
        Reader::open(self).await
    }
}

impl IntoFuture for Follow {
    type Output = Result<LogStream>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async {
            let batches = stream::unfold(Some(self.reader().await?), |reader| async {
                let (mut reader, mut batch) = (reader?, Vec::new());
                let clock = reader.clock();
                let more = reader.read(|item| batch.push(Ok(item.to_event(clock)))).await;
                let reader = (more == Ok(true)).then_some(reader);
                batch.extend(more.err().map(Err));
                Some((stream::iter(batch), reader))
            });
            Ok(LogStream(batches.flatten().fuse().boxed()))
        })
    }
}

impl Item<'_> {
    /// Copies it, with its time in the zone of `clock`.
    pub fn to_event(&self, clock: Time) -> LogEvent {
        match self {
            Self::Record(record) => LogEvent::Entry(record.to_entry(clock)),
            Self::Gap(gap) => LogEvent::Gap(*gap),
        }
    }
}

impl LogStream {
    /// The next event, without importing a `StreamExt`. Cancel safe.
    pub async fn next(&mut self) -> Option<Result<LogEvent>> {
        self.0.next().await
    }
}

impl Stream for LogStream {
    type Item = Result<LogEvent>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.poll_next_unpin(cx)
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "--------- gap: messages from {} to {} may be missing", self.from, self.to)
    }
}

impl fmt::Display for LogEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Entry(entry) => entry.fmt(f),
            Self::Gap(gap) => gap.fmt(f),
        }
    }
}
