//! Work that goes on after its call has answered. A job belongs to one client and ends with it.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use serde::Serialize;
use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::TaskTracker,
};

use super::{Call, Reply, Status, Toolbox, feed::Feed};
use crate::{Code, Error, Result};

const MOST_RUNNING: usize = 64;
const MOST_ENDED: usize = 64;
const KEPT_FOR: Duration = Duration::from_secs(3600);

pub(crate) struct Jobs {
    all: Mutex<(u64, Vec<Arc<Job>>)>,
    tracker: TaskTracker,
    stop: CancellationToken,
    _stop_with_client: DropGuard,
}

pub(crate) struct Job {
    pub id: String,
    pub tool: &'static str,
    pub serial: Option<String>,
    /// What it is doing, such as a watcher's filter.
    pub detail: String,
    pub began: Instant,
    pub feed: Arc<Feed>,
    stop: CancellationToken,
    end: tokio::sync::SetOnce<(Instant, Result<Reply>)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum JobState {
    Running,
    Completed,
    Failed,
    Cancelled,
}

/// One kind of job: the start of its ids, and how many may run at once.
#[derive(Debug, Clone, Copy)]
pub(crate) struct JobKind {
    pub prefix: &'static str,
    pub most: usize,
}

impl Jobs {
    pub(super) fn new(toolbox: &Toolbox) -> Self {
        let (tracker, stop) = (toolbox.jobs.0.clone(), toolbox.jobs.1.child_token());
        Self { all: Mutex::default(), tracker, _stop_with_client: stop.clone().drop_guard(), stop }
    }

    /// Runs `work` as a job of `call`'s tool and device, whose output is `feed`.
    pub fn start(
        &self,
        kind: JobKind,
        call: &Call,
        detail: String,
        feed: Arc<Feed>,
        work: impl Future<Output = Result<Reply>> + Send + 'static,
    ) -> Result<Arc<Job>> {
        let (count, all) = &mut *self.all.lock();
        if all.iter().filter(|job| job.is_of(kind) && job.result().is_none()).count() >= kind.most {
            let error = Error::new(Code::LimitReached, format!("{} of these are running already", kind.most));
            return Err(error.with_hint("end one with adb_job_kill"));
        }
        all.retain(|job| job.end.get().is_none_or(|(ended, _)| ended.elapsed() < KEPT_FOR));
        let mut ends: Vec<_> = all.iter().filter_map(|job| Some(job.end.get()?.0)).collect();
        ends.sort();
        if let Some(oldest_kept) = ends.iter().nth_back(MOST_ENDED - 1) {
            all.retain(|job| job.end.get().is_none_or(|(ended, _)| ended >= oldest_kept));
        }

        *count += 1;
        let (id, stop, began) = (format!("{}_{count}", kind.prefix), self.stop.child_token(), Instant::now());
        let (tool, serial, end) = (call.tool(), call.serial(), Default::default());
        let job = Arc::new(Job { id, tool, serial, detail, began, feed, stop, end });
        all.push(job.clone());
        let running = job.clone();
        self.tracker.spawn(async move {
            let result = match running.stop.run_until_cancelled(std::panic::AssertUnwindSafe(work).catch_unwind()).await
            {
                Some(ended) => ended.unwrap_or_else(|_| Err(Error::panicked())),
                None => Err(Error::new(Code::Cancelled, "it was cancelled; what it had done stays done")),
            };
            running.end.set((Instant::now(), result)).ok();
        });
        Ok(job)
    }

    /// Makes a job of a call. One that is under way already is never turned down.
    pub(super) fn adopt(&self, call: &Call, work: BoxFuture<'static, Result<Reply>>, is_new: bool) -> Result<String> {
        let kind = JobKind { prefix: "job", most: if is_new { MOST_RUNNING } else { usize::MAX } };
        Ok(self.start(kind, call, String::new(), call.feed().clone(), work)?.id.clone())
    }

    pub fn list(&self) -> Vec<Arc<Job>> {
        self.all.lock().1.clone()
    }

    pub fn get(&self, id: &str) -> Result<Arc<Job>> {
        self.list().into_iter().find(|job| job.id == id).ok_or_else(|| {
            Error::new(Code::NotFound, format!("this client has no job {id:?}")).with_hint("adb_job_list lists them")
        })
    }

    /// Ends one job, or with `all` every running one that is `wanted`, and returns them once they have stopped.
    pub async fn stop(&self, id: &str, wanted: impl Fn(&Job) -> bool) -> Result<Vec<Arc<Job>>> {
        let jobs = match id {
            "all" => self.list().into_iter().filter(|job| job.result().is_none() && wanted(job)).collect(),
            id => vec![self.get(id)?],
        };
        jobs.iter().for_each(|job| job.stop.cancel());
        for job in &jobs {
            job.end.wait().await;
        }
        Ok(jobs)
    }

    /// Ends every job, as when the client has gone.
    pub fn stop_all(&self) {
        self.stop.cancel();
    }
}

impl Job {
    pub fn is_of(&self, kind: JobKind) -> bool {
        self.id.split_once('_').is_some_and(|(prefix, _)| prefix == kind.prefix)
    }

    pub fn result(&self) -> Option<&Result<Reply>> {
        self.end.get().map(|(_, result)| result)
    }

    pub fn state(&self) -> JobState {
        match self.result() {
            None => JobState::Running,
            Some(Err(error)) if error.code() == Code::Cancelled => JobState::Cancelled,
            Some(Err(_) | Ok(Reply { status: Status::Failed(_), .. })) => JobState::Failed,
            Some(Ok(_)) => JobState::Completed,
        }
    }

    /// Waits until there is unread output or the job has ended.
    pub async fn news(&self) {
        let line = self.feed.news.notified();
        if self.feed.fill().unread == 0 {
            tokio::select! {
                () = line => {}
                _ = self.end.wait() => {}
            }
        }
    }
}

impl std::fmt::Display for JobState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
