//! Reading what the log holds now.

use std::{collections::VecDeque, time::Duration};

use serde::Serialize;

use super::{
    AppFilter, Buffer, Entry, Filter, Logs, Priority, Record, Time,
    source::{Format, Source},
};
use crate::{Code, Command, Error, Result, android::PackageName, command};

/// Uids below this belong to the system, and many packages run under each.
const FIRST_APP_UID: u32 = 10_000;

/// Which part of the log to read.
#[derive(Debug, Clone)]
pub struct Query {
    /// The buffers to read.
    pub buffers: Vec<Buffer>,
    /// What to keep.
    pub filter: Filter,
    /// Keeps only this app's messages, and adds the crash and ANR reports about it from whichever buffer has them.
    pub package: Option<PackageName>,
    /// How many of the newest matches to return.
    pub limit: usize,
}

impl Default for Query {
    fn default() -> Self {
        Self { buffers: vec![Buffer::Main], filter: Filter::default(), package: None, limit: 100 }
    }
}

/// The newest matches of a [`Query`], oldest first.
#[derive(Debug, Clone, Serialize)]
pub struct Excerpt {
    /// The entries.
    pub entries: Vec<Entry>,
    /// How many matched, those left out included.
    pub total: usize,
}

/// Builds an [`Excerpt`] in the memory of its limit.
pub(crate) struct Tail {
    kept: VecDeque<Entry>,
    total: usize,
    limit: usize,
}

impl Tail {
    pub fn new(limit: usize) -> Self {
        Self { kept: VecDeque::new(), total: 0, limit }
    }

    pub fn add(&mut self, record: &Record, clock: Time) {
        self.total += 1;
        self.kept.push_back(record.to_entry(clock));
        self.kept.drain(..self.kept.len().saturating_sub(self.limit));
    }

    /// Takes in what was read from other buffers.
    pub fn merge(&mut self, other: Self) {
        let are_two = !self.kept.is_empty() && !other.kept.is_empty();
        self.total += other.total;
        self.kept.extend(other.kept);
        if are_two {
            self.kept.make_contiguous().sort_by_key(|entry| entry.time);
        }
        self.kept.drain(..self.kept.len().saturating_sub(self.limit));
    }

    pub fn end(self) -> Excerpt {
        Excerpt { entries: self.kept.into(), total: self.total }
    }
}

impl Logs<'_> {
    /// The time now, by the device's clock and to the second.
    pub async fn clock(&self) -> Result<Time> {
        let date = self.device.query(command!("date", "+%s%z")).await?;
        Time::from_date(&date).ok_or_else(|| Error::new(Code::CommandFailed, format!("`date` gave no time: {date:?}")))
    }

    /// Filters the log and returns its newest matches. It never clears anything.
    pub async fn read(&self, mut query: Query) -> Result<Excerpt> {
        let clock = self.clock().await?;
        let mut installed = true;
        if let Some(package) = &query.package {
            let app;
            (app, installed) = self.app_filter(package, clock).await?;
            query.filter.app = Some(app);
        }
        let excerpt = self.device.repeat_if_lost(|| self.newest(query.clone(), clock, |_| true)).await?;
        match &query.package {
            Some(package) if !installed && excerpt.total == 0 => Err(package.not_installed()),
            _ => Ok(excerpt),
        }
    }

    /// Erases every buffer, for all readers.
    pub async fn clear(&self) -> Result<()> {
        // Before Android 7 there is no `all`.
        let buffers =
            if self.device.api_level().await? < 24 { Buffer::ALL.map(Buffer::name).into() } else { vec!["all"] };
        let output =
            self.device.run(command!("logcat").args(buffers.iter().flat_map(|name| ["-b", name])).arg("-c")).await?;
        let is_silent = output.stdout.trim_ascii().is_empty() && output.stderr.trim_ascii().is_empty();
        if output.exit == 0 && is_silent { Ok(()) } else { Err(output.failure("logcat")) }
    }

    /// The newest matches among the records that `counts`.
    pub(super) async fn newest(&self, query: Query, clock: Time, counts: fn(&Record) -> bool) -> Result<Excerpt> {
        let Query { buffers: asked, mut filter, package, limit } = query;
        let mut buffers = asked.clone();
        buffers.extend(package.iter().flat_map(|_| [Buffer::System, Buffer::Crash]));
        let (events, texts): (Vec<_>, Vec<_>) =
            Buffer::ALL.into_iter().filter(|buffer| buffers.contains(buffer)).partition(|it| *it == Buffer::Events);
        let mut all = Tail::new(limit);
        for buffers in [events, texts].iter().filter(|buffers| !buffers.is_empty()) {
            let mut kept = Tail::new(limit);
            // An app's earlier lines tell which processes are its own.
            let since = filter.since.filter(|_| filter.app.is_none());
            let keep = |record: Record| {
                let is_wanted = || package.is_none() || is_report(&record) || is_from(&record, &asked, buffers);
                if filter.admits(&record) && is_wanted() && counts(&record) {
                    kept.add(&record, clock);
                }
            };
            self.scan(buffers, since, clock, keep).await?;
            all.merge(kept);
        }
        Ok(all.end())
    }

    /// A filter that knows the app's uid and processes, and whether the app is installed.
    pub(crate) async fn app_filter(&self, package: &PackageName, clock: Time) -> Result<(AppFilter, bool)> {
        let details = self.device.query(command!("dumpsys", "package", package));
        let (details, pids, api) = tokio::try_join!(details, self.device.pids_of(package), self.device.api_level())?;
        let uid = details
            .split_whitespace()
            .find_map(|word| word.strip_prefix("userId=").or_else(|| word.strip_prefix("appId="))?.parse::<u32>().ok());
        let own_uid = uid.filter(|uid| *uid >= FIRST_APP_UID && !details.contains("sharedUser=") && api >= 24);
        let mut app = AppFilter::new(&**package);
        app.update(own_uid, pids);
        if own_uid.is_none() {
            // Some makers drop the "Start proc" line, but the event is always there.
            self.scan(&[Buffer::Events], None, clock, |record| _ = app.admits(&record)).await?;
        }
        Ok((app, uid.is_some()))
    }

    /// Passes each record to `each` as it arrives.
    pub(crate) async fn scan(
        &self,
        buffers: &[Buffer],
        since: Option<Duration>,
        clock: Time,
        mut each: impl FnMut(Record),
    ) -> Result<()> {
        let mut logcat = command!("logcat", "-d").args(buffers.iter().flat_map(|buffer| ["-b", buffer.name()]));
        if let Some(since) = since {
            logcat = logcat.arg("-t").arg(self.time_argument(clock.at(since)).await?);
        }
        if !buffers.contains(&Buffer::Events) {
            let mut began = false;
            let counted = |record: Record| {
                began = true;
                each(record);
            };
            match self.stream(logcat.clone().arg("-B"), Format::Binary, clock, counted).await {
                // Some makers print a notice first, which only the text form survives.
                Err(error) if error.code() == Code::CommandFailed && !began => {}
                result => return result,
            }
        }
        self.stream(logcat.args(["-v", "threadtime"]), Format::Text, clock, each).await
    }

    /// `time` as `logcat -t` takes it.
    pub(crate) async fn time_argument(&self, time: Time) -> Result<String> {
        Ok(match self.device.api_level().await? {
            ..24 => time.to_string(),
            _ => format!("{}.{:03}", time.unix.as_secs(), time.unix.subsec_millis()),
        })
    }

    async fn stream(&self, logcat: Command, format: Format, clock: Time, mut each: impl FnMut(Record)) -> Result<()> {
        let mut source = Source::new(self.device.spawn(logcat).await?, format, clock);
        while self.device.within_timeout("reading the log", source.read(&mut each)).await? {}
        Ok(())
    }
}

/// Whether a record about an app belongs to the report of a crash or an ANR.
pub(super) fn is_report(record: &Record) -> bool {
    let is_reporter = matches!(record.tag, b"ActivityManager" | b"AndroidRuntime" | b"DEBUG" | b"libc");
    record.buffer == Some(Buffer::Crash) || is_reporter && record.priority >= Priority::Error
}

/// Whether a record of the buffers that were `read` is from one that was `asked` for. The text form does not say.
fn is_from(record: &Record, asked: &[Buffer], read: &[Buffer]) -> bool {
    let may_be_in = |buffer: &Buffer| match record.buffer {
        Some(own) => own == *buffer,
        None if record.tag == b"ActivityManager" => *buffer == Buffer::System,
        None => *buffer != Buffer::Crash,
    };
    read.iter().any(|buffer| asked.contains(buffer) && may_be_in(buffer))
}
