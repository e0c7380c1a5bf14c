//! Watching the log, and waiting for a crash.

use std::time::{Duration, Instant};

use crate::{
    android::{
        PackageName,
        logs::{self, CrashWatch, Filter, Needle, Priority},
    },
    counted,
    tools::{
        feed::Line,
        jobs::JobKind,
        prelude::*,
        watchers::{Watchers, log_line},
    },
};

const WATCHERS: Watchers = Watchers(JobKind { prefix: "watch", most: 10 });
const CRASH_WATCHES: JobKind = JobKind { prefix: "crash", most: 10 };

/// Start collecting log lines from now on, to read with adb_logcat_poll.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Start {
    tag: Option<String>,
    /// The least
    priority: Option<Priority>,
    /// Literal text, in any case
    grep: Option<String>,
    /// Follows the app across restarts
    package_name: Option<PackageName>,
    /// Unread lines to keep
    #[schemars(range(min = 100, max = 50_000), extend("default" = 2000))]
    buffer_size: usize,
}

impl Tool for Start {
    const SPEC: Spec = Spec::new("adb_logcat_start", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let (tag, priority) = (self.tag.filter(|tag| !tag.is_empty()), self.priority.unwrap_or_default());
        let parts =
            [("tag", tag.as_deref()), ("grep", self.grep.as_deref()), ("package", self.package_name.as_deref())];
        let parts: String = parts.iter().filter_map(|(name, value)| Some(format!(" {name}={}", (*value)?))).collect();
        let filter = Filter { priority, tag, text: self.grep.as_deref().map(Needle::new), ..Filter::default() };
        let follow = call.device().await?.logs().follow().filter(filter);
        let follow = self.package_name.into_iter().fold(follow, logs::Follow::package);
        let line = |entry: &logs::Entry| Some(Line { text: log_line(entry), category: None });
        WATCHERS.start(call, follow, format!("priority={}{parts}", priority.letter()), self.buffer_size, line).await
    }
}

/// Read a log watcher's unread lines.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Poll {
    session: String,
    #[schemars(range(min = 1, max = 10_000), extend("default" = 200))]
    max_lines: usize,
}

impl Tool for Poll {
    const SPEC: Spec = Spec::new("adb_logcat_poll", Effect::Read).without_device().with_result_handle();

    async fn run(self, call: &Call) -> Result<Reply> {
        WATCHERS.poll(call, &self.session, self.max_lines, None)
    }
}

/// Stop a log watcher. Its unread lines stay readable.
#[derive(Deserialize, JsonSchema)]
pub struct Stop {
    /// An id, or "all"
    session: String,
}

impl Tool for Stop {
    const SPEC: Spec = Spec::new("adb_logcat_stop", Effect::Write).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        WATCHERS.stop(call, &self.session).await
    }
}

/// List the log watchers.
#[derive(Deserialize, JsonSchema)]
pub struct Sessions {}

impl Tool for Sessions {
    const SPEC: Spec = Spec::new("adb_logcat_sessions", Effect::Read).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        Ok(WATCHERS.list(call))
    }
}

/// Wait for a new crash. Those already in the log do not count.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WatchCrash {
    package_name: Option<PackageName>,
    #[schemars(range(max = 600_000), extend("default" = 60_000))]
    timeout_ms: u64,
    #[schemars(range(min = 250, max = 600_000), extend("default" = 1000))]
    interval_ms: u64,
    #[schemars(extend("default" = true))]
    with_stacks: bool,
    /// Return a job id once watching, and collect every crash until the time is up
    #[serde(default, rename = "run_in_background")]
    in_background: bool,
}

impl Tool for WatchCrash {
    const SPEC: Spec = Spec::new("adb_watch_crash", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        if self.in_background && !call.is_from_operator() {
            call.toolbox().ensure_jobs_are_readable()?;
        }
        // Primed before the answer, so that a crash caused by the caller's next step is caught.
        let watch = call.device().await?.logs().watch_crashes(self.package_name.clone()).await?;
        if !self.in_background || call.is_from_operator() {
            return self.watch(watch, call.clone()).await;
        }
        let job = call.jobs().start(
            CRASH_WATCHES,
            call,
            String::new(),
            call.feed().clone(),
            self.watch(watch, call.clone()),
        )?;
        let text = format!("Watching as {0}. Read it with adb_job_output {{\"jobId\":\"{0}\"}}.", job.id);
        Ok(Reply::new(text, json!({"kind": "background", "jobId": job.id})))
    }
}

impl WatchCrash {
    async fn watch(self, mut watch: CrashWatch, call: Call) -> Result<Reply> {
        let (began, limit, mut crashes) = (Instant::now(), Duration::from_millis(self.timeout_ms), Vec::new());
        let lost = loop {
            tokio::time::sleep(Duration::from_millis(self.interval_ms).min(limit.saturating_sub(began.elapsed())))
                .await;
            let found = match watch.look().await {
                Err(error) if error.is_outage() => break Some(error),
                found => found?,
            };
            for mut crash in found {
                let text = crash.to_string();
                let text = if self.with_stacks { &text } else { text.lines().next().unwrap_or_default() };
                crash.stack.retain(|_| self.with_stacks);
                if self.in_background {
                    call.feed().push(text);
                }
                crashes.push((crash, format!("\n{text}")));
            }
            if began.elapsed() >= limit || !crashes.is_empty() && !self.in_background {
                break None;
            }
        };
        let (crashes, texts): (Vec<_>, String) = crashes.into_iter().unzip();
        let (matched, waited) = (!crashes.is_empty(), began.elapsed().as_millis() as u64);
        let mut text = format!("{} in {waited} ms", counted(crashes.len(), "new crash report"));
        text.extend(lost.iter().map(|error| format!(", and then the device was lost: {}", error.message())));
        if !self.in_background || call.is_from_operator() {
            text += &texts;
        }
        let reason = if lost.is_some() {
            "device-lost"
        } else if matched {
            "crash"
        } else {
            "timeout"
        };
        let value = json!({"matched": matched, "waitedMs": waited, "crashes": crashes, "reason": reason});
        Ok(Reply::new(text, value).attention_if(matched).failed_if(lost.is_some(), Code::ConnectionLost))
    }
}
