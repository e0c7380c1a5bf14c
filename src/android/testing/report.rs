//! What became of each test, and of the run.

use std::{fmt, path::PathBuf, time::Duration};

use serde::Serialize;

/// One test method.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct TestId {
    /// Its class, with the package.
    pub class: String,
    /// Its method, with any parameters.
    pub name: String,
}

/// How a test ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    /// It passed.
    Passed,
    /// The runner reported a failure.
    Failed,
    /// The runner reported an error, or the run ended during the test.
    Errored,
    /// It is marked to be ignored.
    Ignored,
    /// One of its assumptions did not hold, so it was skipped.
    AssumptionFailed,
}

/// One finished test.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TestResult {
    /// Which test.
    #[serde(flatten)]
    pub id: TestId,
    /// How it ended.
    pub status: Status,
    /// The stack trace, or why the test never finished.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack: Option<String>,
    /// The time between the runner's two reports.
    #[serde(rename = "durationMs", serialize_with = "crate::serialize_millis")]
    pub elapsed: Duration,
    /// Its part of the log, relative to the [`Evidence`](super::Evidence) folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<PathBuf>,
    /// The frames that led up to its failure, oldest first, relative to the same folder.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<PathBuf>,
}

/// What a run yields as it goes. Every start is followed by its end, whatever happens to the run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TestEvent {
    /// A test began.
    Started(TestId),
    /// A test ended.
    Finished(TestResult),
}

/// One device's run. `am instrument` exits 0 whatever happened, so judge by [`passed`](Self::passed).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TestReport {
    /// The device's serial.
    pub device: String,
    /// The tests, in the order that they ran.
    pub tests: Vec<TestResult>,
    /// Why the run did not reach its end: a crash, a missing runner, a lost link, a stall.
    pub problem: Option<String>,
    /// How long it took.
    #[serde(rename = "durationMs", serialize_with = "crate::serialize_millis")]
    pub elapsed: Duration,
    /// The whole log of the run, relative to the [`Evidence`](super::Evidence) folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<PathBuf>,
    /// Evidence that could not be collected, with the reason. It does not change the verdict.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl Status {
    /// Whether it fails the run.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Errored)
    }
}

impl TestResult {
    /// The first line of the stack trace.
    pub fn message(&self) -> &str {
        self.stack.as_deref().and_then(|stack| stack.lines().next()).unwrap_or_default()
    }
}

impl TestReport {
    /// The report of a run that could not begin.
    pub fn not_run(device: &str, problem: impl fmt::Display) -> Self {
        Self { device: device.into(), problem: Some(problem.to_string()), ..Self::default() }
    }

    /// How many tests ended this way.
    pub fn count(&self, status: Status) -> usize {
        self.tests.iter().filter(|test| test.status == status).count()
    }

    /// Whether the run reached its end, at least one test ran, and none failed.
    pub fn passed(&self) -> bool {
        Self::failure_of(std::slice::from_ref(self)).is_none()
    }

    /// Why the shards of one run do not amount to a pass. One shard may be empty, but not all.
    pub fn failure_of(shards: &[Self]) -> Option<String> {
        let tests = || shards.iter().flat_map(|shard| &shard.tests);
        let problem = shards.iter().find_map(|shard| Some(format!("{}: {}", shard.device, shard.problem.as_ref()?)));
        problem.or_else(|| match tests().filter(|test| test.status.is_failure()).count() {
            0 if tests().all(|test| test.status == Status::Ignored) => Some("no tests ran".into()),
            0 => None,
            failed => Some(format!("{failed} of {} tests failed", tests().count())),
        })
    }

    /// The counts over all shards, such as `12 passed, 1 failed`.
    pub fn totals_of(shards: &[Self]) -> String {
        use Status::*;
        let counts = [Passed, Failed, Errored, Ignored, AssumptionFailed]
            .map(|status| (status, shards.iter().map(|shard| shard.count(status)).sum::<usize>()));
        let shown = counts.iter().filter(|(status, count)| *count > 0 || *status == Passed);
        shown.map(|(status, count)| format!("{count} {status}")).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.class, self.name)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["passed", "failed", "errored", "ignored", "skipped"][*self as usize])
    }
}
