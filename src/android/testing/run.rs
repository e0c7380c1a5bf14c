//! Starting `am instrument` and reading it as it goes.

use std::{
    fmt,
    str::FromStr,
    time::{Duration, Instant},
};

use serde::Serialize;

use super::{TestEvent, TestReport, Tests, parse::Parser};
use crate::secrets::blanked;
use crate::{Device, Error, Event, Process, Result, android::PackageName, command};

const DEFAULT_STALL_LIMIT: Duration = Duration::from_secs(600);

/// An instrumentation. It reads from `com.example.test/androidx.test.runner.AndroidJUnitRunner`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Runner {
    /// The test APK's package.
    pub package: PackageName,
    /// The runner's class.
    pub class: String,
}

/// Settings for a run. See [`Tests::instrument`].
#[derive(Debug, Clone)]
#[must_use = "call `start` or `run`"]
pub struct Instrumentation {
    pub(super) device: Device,
    runner: Runner,
    arguments: Vec<(String, String)>,
    stall_limit: Duration,
}

/// A run in progress. Dropping it leaves the tests running on the device: [`abort`](Self::abort) ends them.
pub struct TestRun {
    settings: Instrumentation,
    process: Option<Process>,
    parser: Parser,
    report: TestReport,
    began: Instant,
    last_output: Instant,
    /// The device may still be running tests that nobody reads.
    abandoned: bool,
}

impl Tests<'_> {
    /// The installed runners, each with the package that it tests.
    pub async fn runners(&self) -> Result<Vec<(Runner, PackageName)>> {
        let listing = self.device.query(command!("pm", "list", "instrumentation")).await?;
        let parse = |line: &str| {
            let (runner, target) = line.trim().strip_prefix("instrumentation:")?.split_once(" (target=")?;
            Some((runner.parse().ok()?, target.strip_suffix(')')?.parse().ok()?))
        };
        Ok(listing.lines().filter_map(parse).collect())
    }

    /// Prepares a run of an installed runner.
    pub fn instrument(&self, runner: Runner) -> Instrumentation {
        Instrumentation { device: self.device.clone(), runner, arguments: Vec::new(), stall_limit: DEFAULT_STALL_LIMIT }
    }
}

impl Instrumentation {
    /// Passes an argument to the runner, such as `class` with `com.example.LoginTest#works`.
    pub fn argument(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.arguments.push((key.into(), value.into()));
        self
    }

    /// Runs only part `index`, from 0, of `count` parts. AndroidJUnitRunner makes the split.
    pub fn shard(self, index: usize, count: usize) -> Self {
        if count < 2 {
            self
        } else {
            self.argument("numShards", count.to_string()).argument("shardIndex", index.to_string())
        }
    }

    /// Ends the run if the runner says nothing for this long. By default ten minutes.
    pub fn stall_limit(self, stall_limit: Duration) -> Self {
        Self { stall_limit, ..self }
    }

    /// Starts the tests, to be read as they go.
    pub async fn start(self) -> Result<TestRun> {
        let arguments = self.arguments.iter().flat_map(|(key, value)| ["-e", key, value]);
        let process =
            self.device.spawn(command!("am", "instrument", "-w", "-r").args(arguments).arg(&self.runner)).await?;
        let (report, began) =
            (TestReport { device: self.device.serial().into(), ..TestReport::default() }, Instant::now());
        let parser = Parser::default();
        Ok(TestRun {
            settings: self,
            process: Some(process),
            parser,
            report,
            began,
            last_output: began,
            abandoned: false,
        })
    }

    /// Runs the tests to their end. Whatever goes wrong once they have started is in the report.
    pub async fn run(self) -> Result<TestReport> {
        Ok(self.start().await?.finish().await)
    }
}

impl TestRun {
    /// The next start or end of a test, or `None` when the run is over for any reason. Cancel safe.
    pub async fn next(&mut self) -> Option<TestEvent> {
        loop {
            if let Some(mut event) = self.parser.events.pop_front() {
                // A test's name holds its parameters, and CI publishes reports.
                match &mut event {
                    TestEvent::Started(id) => id.name = blanked(&id.name),
                    TestEvent::Finished(test) => {
                        (test.id.name, test.stack) = (blanked(&test.id.name), test.stack.as_deref().map(blanked));
                        self.report.tests.push(test.clone());
                    }
                }
                return Some(event);
            }
            let limit = self.settings.stall_limit;
            let patience = limit.saturating_sub(self.last_output.elapsed());
            match tokio::time::timeout(patience, self.process.as_mut()?.next()).await {
                Ok(Ok(Some(Event::Stdout(data)))) => {
                    self.last_output = Instant::now();
                    self.parser.feed(&data);
                }
                Ok(Ok(Some(Event::Stderr(data)))) => self.parser.note(&String::from_utf8_lossy(&data)),
                Ok(Ok(Some(Event::Exit(_)) | None)) => self.end(None),
                Ok(Err(error)) => self.abort(error.message()),
                Err(_) => self.abort(&format!("the runner said nothing for {} s", limit.as_secs_f32())),
            }
        }
    }

    /// Gives the run up. The running test ends as an error, and [`finish`](Self::finish) stops the app.
    pub fn abort(&mut self, reason: &str) {
        if self.process.is_some() {
            self.abandoned = true;
            self.end(Some(reason.into()));
        }
    }

    /// Waits for the end of the run.
    pub async fn finish(mut self) -> TestReport {
        while self.next().await.is_some() {}
        if self.abandoned
            && let Err(error) = self.stop_app().await
        {
            self.report.warnings.push(format!("the tests may still be running: {}", error.message()));
        }
        self.report
    }

    fn end(&mut self, cut: Option<String>) {
        self.process = None;
        self.report.problem = self.parser.finish(cut).as_deref().map(blanked);
        self.report.elapsed = self.began.elapsed();
    }

    /// Tests run in the process of the app that they test, and outlive `am`.
    async fn stop_app(&mut self) -> Result<()> {
        let Instrumentation { device, runner, .. } = &self.settings;
        let runners = device.tests().runners().await?;
        let target = runners.iter().find(|(known, _)| known.package == runner.package).map(|(_, target)| target);
        device.apps().stop(target.unwrap_or(&runner.package)).await.map(drop)
    }
}

impl FromStr for Runner {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_class =
            |class: &str| !class.is_empty() && class.chars().all(|c| c.is_alphanumeric() || "._$".contains(c));
        let (package, class) = text.split_once('/').filter(|(_, class)| is_class(class)).ok_or_else(|| {
            Error::invalid(format!("{text:?} is not a runner"))
                .with_hint("write PACKAGE/CLASS, such as com.example.test/androidx.test.runner.AndroidJUnitRunner")
        })?;
        Ok(Self { package: package.parse()?, class: class.into() })
    }
}

impl fmt::Display for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.package, self.class)
    }
}
