//! Reading and ending background jobs.

use std::time::Duration;

use crate::tools::{Status, error_value, prelude::*};

/// A wait must end before the call that waits would become a job itself.
const LONGEST_WAIT: Duration = Duration::from_secs(44);

/// List this client's background jobs and watchers.
#[derive(Deserialize, JsonSchema)]
pub struct JobList {}

impl Tool for JobList {
    const SPEC: Spec = Spec::new("adb_job_list", Effect::Read).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let jobs: Vec<_> = (call.jobs().list().iter())
            .map(|job| {
                json!({
                    "jobId": job.id, "tool": job.tool, "device": job.serial, "state": job.state(),
                    "ageS": job.began.elapsed().as_secs(), "unread": job.feed.fill().unread,
                })
            })
            .collect();
        Ok(Reply::facts(crate::counted(jobs.len(), "job"), json!({"jobs": jobs})))
    }
}

/// Read a background job's new output, and its result once it has ended.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobOutput {
    job_id: String,
    /// Wait this long for news
    #[serde(default)]
    #[schemars(range(max = 60_000))]
    wait_ms: u64,
}

impl Tool for JobOutput {
    const SPEC: Spec = Spec::new("adb_job_output", Effect::Read).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let job = call.jobs().get(&self.job_id)?;
        drop(tokio::time::timeout(Duration::from_millis(self.wait_ms).min(LONGEST_WAIT), job.news()).await);
        let (state, result) = (job.state(), job.result());
        let (ending, value) = match result {
            Some(Ok(reply)) => (format!("\n{}", reply.text), Some(reply.value())),
            Some(Err(error)) => (format!("\n{error}"), Some(error_value(error, job.serial.as_deref()))),
            None => (String::new(), None),
        };
        let output = job.feed.take(usize::MAX, call.room().saturating_sub(ending.len()), |_| true);
        let news = if result.is_some() && output.lines.is_empty() { String::new() } else { format!("\n{output}") };
        let text = format!("{} {state}{ending}{news}", job.id);
        let mut reply = Reply::new(text, json!({"jobId": job.id, "state": state, "output": output, "result": value}));
        match result {
            Some(Ok(ended)) => (reply.status, reply.image) = (ended.status, ended.image.clone()),
            Some(Err(error)) if error.code() != Code::Cancelled => reply.status = Status::Failed(error.code()),
            _ => {}
        }
        Ok(reply)
    }
}

/// Cancel a background job. Its unread output stays readable.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobKill {
    /// An id, or "all"
    job_id: String,
}

impl Tool for JobKill {
    const SPEC: Spec = Spec::new("adb_job_kill", Effect::Write).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let jobs = call.jobs().stop(&self.job_id, |_| true).await?;
        let jobs: Vec<_> = jobs.iter().map(|job| json!({"jobId": job.id, "state": job.state()})).collect();
        Ok(Reply::facts(format!("{} ended", crate::counted(jobs.len(), "job")), json!({"jobs": jobs})))
    }
}
