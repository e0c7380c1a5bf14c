//! Keeps a `logcat` running, and starts another where it stopped.

use std::time::Duration;

use tokio::time::Instant;

use super::{
    Buffer, Follow, Gap, Record, Start, Time,
    cursor::{Cursor, Verdict},
    events::{EventNames, TAGS_FILE},
    source::{Format, Source},
};
use crate::{Code, Error, Result, command};

const RETRY_PAUSE: Duration = Duration::from_millis(200);
/// A `logcat` that has run for this long was working, even if it had nothing to say.
const PROVEN_AFTER: Duration = Duration::from_secs(1);
/// `date` gives whole seconds, so a record can be this far ahead of it on a clock that only went forward.
const CLOCK_SLACK: Duration = Duration::from_secs(2);
/// Enough records to hold every one that ties with the last.
const POSITION_RECORDS: u32 = 100;
const LARGEST_TAGS_FILE: u64 = 4 << 20;

/// What a [`Reader`] lends.
#[derive(Debug, Clone, Copy)]
pub enum Item<'a> {
    /// A message that passed the filter.
    Record(Record<'a>),
    /// Messages may be missing here.
    Gap(Gap),
}

/// Follows the log without copying it. See [`Follow::reader`].
pub struct Reader {
    follow: Follow,
    /// Buffers that are read only to learn an app's processes.
    hidden: Option<Buffer>,
    installed: bool,
    clock: Time,
    format: Format,
    events: EventNames,
    cursor: Cursor,
    /// The last time seen before the device's clock went back, as it may in a reboot.
    broke_off: Option<Duration>,
    source: Option<(Source, Instant)>,
    following: bool,
    failing_since: Option<Instant>,
}

impl Reader {
    pub(super) async fn open(mut follow: Follow) -> Result<Self> {
        if follow.buffers.is_empty() {
            return Err(Error::invalid("name at least one log buffer"));
        }
        let device = follow.device.clone();
        let clock = device.logs().clock().await?;
        let (mut installed, mut hidden) = (true, None);
        if let Some(package) = &follow.package {
            let app;
            (app, installed) = device.logs().app_filter(package, clock).await?;
            follow.filter.app = Some(app);
            hidden = Some(Buffer::Events).filter(|events| !follow.buffers.contains(events));
        }
        let mut tags = Vec::new();
        if follow.buffers.contains(&Buffer::Events) {
            // Without the file, tags stay numbers, as they do in the device's own logcat.
            tags = device.read_file(TAGS_FILE, LARGEST_TAGS_FILE).await.unwrap_or_default();
        }
        let mut reader = Self {
            follow,
            hidden,
            installed,
            clock,
            format: Format::Binary,
            events: EventNames::new(&String::from_utf8_lossy(&tags)),
            cursor: Cursor::default(),
            broke_off: None,
            source: None,
            following: true,
            failing_since: None,
        };
        if reader.follow.start == Start::Now {
            (reader.follow.start, reader.following) = (Start::Last(POSITION_RECORDS), false);
            while reader.read(|_| {}).await? {}
            (reader.follow.start, reader.following, reader.source) = (Start::Oldest, true, None);
        }
        Ok(reader)
    }

    /// The device's time when reading began, which gives its time zone.
    pub fn clock(&self) -> Time {
        self.clock
    }

    /// False if the package being followed was not installed when reading began.
    pub fn package_is_installed(&self) -> bool {
        self.installed
    }

    /// Makes [`read`](Self::read) end once it has passed on what the log holds now.
    pub fn stop_at_end(&mut self) {
        (self.following, self.source) = (false, None);
    }

    /// Waits for more of the log and gives it to `each`. Returns `false` at the end.
    ///
    /// Cancelling it loses nothing, but undoes a start of `logcat` that is under way. Where it would be cancelled every
    /// few milliseconds, keep its future, or use a [`LogStream`](super::LogStream).
    pub async fn read(&mut self, mut each: impl FnMut(Item)) -> Result<bool> {
        match self.read_once(&mut each).await {
            Ok(false) if self.following => self.recover(Error::lost("logcat keeps ending")).await.map(|()| true),
            Err(error) => self.recover(error).await.map(|()| true),
            more => more,
        }
    }

    async fn read_once(&mut self, each: &mut impl FnMut(Item)) -> Result<bool> {
        if self.source.is_none() {
            self.source = Some((self.spawn().await?, Instant::now()));
        }
        let Self { follow, hidden, clock, events, cursor, broke_off, source, failing_since, .. } = self;
        let mut newest = cursor.newest().unwrap_or_default();
        let read = source.as_mut().expect("just started").0.read(|record| {
            let gap_from = match cursor.advance(&record) {
                Verdict::Seen => return,
                Verdict::New => broke_off.take(),
                Verdict::NewAfterGap => Some(newest),
            };
            if let Some(from) = gap_from {
                each(Item::Gap(Gap { from: clock.at(from), to: clock.at(record.time) }));
            }
            (newest, *failing_since) = (record.time, None);
            let record = if record.buffer == Some(Buffer::Events) { events.spell(record) } else { record };
            if follow.filter.admits(&record) && (hidden.is_none() || record.buffer != *hidden) {
                each(Item::Record(record));
            }
        });
        if self.following { read.await } else { follow.device.within_timeout("reading the log", read).await }
    }

    async fn spawn(&mut self) -> Result<Source> {
        let logs = self.follow.device.logs();
        if let Some(newest) = self.cursor.newest() {
            self.clock = logs.clock().await?;
            if self.clock.unix + CLOCK_SLACK < newest {
                (self.cursor, self.broke_off) = (Cursor::default(), Some(newest));
                self.follow.start = Start::Since(self.clock.at(self.clock.unix.saturating_sub(CLOCK_SLACK)));
            }
        }
        // Lines of text do not name their buffer, so there a hidden one could not be told apart.
        let hidden = self.hidden.filter(|_| self.format == Format::Binary);
        let buffers = self.follow.buffers.iter().chain(&hidden).flat_map(|buffer| ["-b", buffer.name()]);
        let logcat = command!("logcat").args((!self.following).then_some("-d")).args(buffers);
        let logcat = match self.cursor.rewind().map_or(self.follow.start, |time| Start::Since(self.clock.at(time))) {
            Start::Now | Start::Oldest => logcat,
            Start::Last(count) => logcat.arg("-T").arg(count),
            Start::Since(time) => logcat.arg("-T").arg(logs.time_argument(time).await?),
        };
        let logcat = if self.format == Format::Binary { logcat.arg("-B") } else { logcat.args(["-v", "threadtime"]) };
        Ok(Source::new(self.follow.device.spawn(logcat).await?, self.format, self.clock))
    }

    /// Decides whether to start another `logcat`, and waits until it is time to.
    async fn recover(&mut self, error: Error) -> Result<()> {
        if self.source.take().is_some_and(|(_, began)| self.following && began.elapsed() > PROVEN_AFTER) {
            self.failing_since = None;
        }
        let was_dropped = error.message().contains("EOF");
        if !error.is_outage() && !was_dropped && self.cursor.newest().is_none() {
            // Some makers print a notice first, which only the text form survives.
            let was_binary = std::mem::replace(&mut self.format, Format::Text) == Format::Binary;
            return if was_binary && error.code() == Code::CommandFailed { Ok(()) } else { Err(error) };
        }
        tracing::debug!("resuming the log: {}", error.message());
        match self.failing_since {
            None => self.failing_since = Some(Instant::now()),
            Some(since) if since.elapsed() < self.follow.device.timeout() => tokio::time::sleep(RETRY_PAUSE).await,
            Some(_) => {
                let waited = self.follow.device.timeout().as_secs_f32();
                return Err(error.context(format_args!("the log could not be resumed within {waited} s")));
            }
        }
        Ok(())
    }
}
