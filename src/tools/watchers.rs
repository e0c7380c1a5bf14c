//! Watchers: jobs that follow the log into a ring, to be polled and stopped.

use std::sync::Arc;

use super::{
    feed::{Feed, Line},
    jobs::{Job, JobKind, JobState},
    prelude::*,
};
use crate::{
    android::logs::{self, Follow, LogEvent},
    counted, printable,
};

/// One kind of watcher.
#[derive(Clone, Copy)]
pub(super) struct Watchers(pub JobKind);

impl Watchers {
    /// Follows the log into a ring of `capacity` lines. `keep` makes the line of each entry that is wanted.
    ///
    /// Nothing that is logged after this returns is missed.
    pub async fn start(
        self,
        call: &Call,
        follow: Follow,
        filter: String,
        capacity: usize,
        mut keep: impl FnMut(&logs::Entry) -> Option<Line> + Send + 'static,
    ) -> Result<Reply> {
        if call.is_from_operator() {
            let error = Error::new(Code::Unsupported, "a watcher would end with this command");
            return Err(error.with_hint("follow the log with `adbwire logcat`"));
        }
        let (mut stream, feed) = (follow.await?, Arc::new(Feed::holding(capacity)));
        let job = call.jobs().start(self.0, call, filter, feed.clone(), async move {
            while let Some(event) = stream.next().await {
                match event? {
                    LogEvent::Entry(entry) => keep(&entry).into_iter().for_each(|line| feed.push_line(line)),
                    LogEvent::Gap(gap) => feed.push(gap.to_string()),
                }
            }
            Ok(Reply::new("The log ended.", ()))
        })?;
        Ok(Reply::new(format!("Watching as session {}.", job.id), json!({"session": job.id})))
    }

    /// Takes unread lines: all, or those of one category.
    pub fn poll(self, call: &Call, id: &str, most: usize, category: Option<&str>) -> Result<Reply> {
        let job = self.get(call, id)?;
        let ending = match job.result() {
            None => String::new(),
            Some(Err(error)) if error.code() != Code::Cancelled => {
                format!("Ended ({}: {}). ", error.code(), error.message())
            }
            Some(_) => "Stopped. ".into(),
        };
        let room = call.room().saturating_sub(ending.len());
        let taken = job.feed.take(most, room, |line| category.is_none_or(|_| line.category == category));
        let (text, mut value) = (format!("{ending}{taken}"), json!(taken));
        value["alive"] = ending.is_empty().into();
        Ok(Reply::new(text, value))
    }

    /// Ends one watcher, or `all`. Their unread lines stay readable.
    pub async fn stop(self, call: &Call, id: &str) -> Result<Reply> {
        if id != "all" {
            self.get(call, id)?;
        }
        Ok(table(&call.jobs().stop(id, |job| job.is_of(self.0)).await?, " stopped"))
    }

    pub fn list(self, call: &Call) -> Reply {
        table(&self.all(call).collect::<Vec<_>>(), "")
    }

    fn all(self, call: &Call) -> impl Iterator<Item = Arc<Job>> {
        call.jobs().list().into_iter().filter(move |job| job.is_of(self.0))
    }

    fn get(self, call: &Call, id: &str) -> Result<Arc<Job>> {
        self.all(call).find(|job| job.id == id).ok_or_else(|| {
            Error::new(Code::NotFound, format!("this client has no such watcher as {id:?}"))
                .with_hint("adb_job_list lists them")
        })
    }
}

fn table(jobs: &[Arc<Job>], verb: &str) -> Reply {
    let row = |job: &Arc<Job>| {
        let fill = job.feed.fill();
        json!({
            "session": job.id, "device": job.serial, "filter": job.detail, "alive": job.state() == JobState::Running,
            "unread": fill.unread, "capacity": fill.capacity, "total": fill.total, "ageS": job.began.elapsed().as_secs(),
            "categories": Some(job.feed.categories()).filter(|counts| !counts.is_empty()),
        })
    };
    Reply::facts(counted(jobs.len(), "watcher") + verb, json!({"watchers": jobs.iter().map(row).collect::<Vec<_>>()}))
}

/// A message's further lines are indented, which is shorter than repeating its header and cannot pass for one.
pub(super) fn log_line(entry: &logs::Entry) -> String {
    let message: Vec<String> = entry.message.lines().map(|line| printable(&line.replace('\t', " "))).collect();
    let logs::Entry { time, pid, priority, tag, .. } = entry;
    format!("{time} {pid} {} {}: {}", priority.letter(), printable(tag), message.join("\n "))
}
