//! The stages of a CI job: boot, readiness, tests.

use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use crate::{
    android::{
        PackageName,
        testing::{Status, TestEvent, TestReport, TestRun},
    },
    printable,
    tools::prelude::*,
};

const POLL: Duration = Duration::from_millis(200);
const STACK_LINES: usize = 12;

/// Wait until the device has booted and its package manager answers, through reconnects. Running out of time is an error.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WaitBoot {
    #[schemars(range(min = 10, max = 300), extend("default" = 120))]
    timeout_seconds: u64,
}

impl Tool for WaitBoot {
    const SPEC: Spec = Spec::new("adb_ci_wait_boot", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let (began, limit) = (Instant::now(), Duration::from_secs(self.timeout_seconds));
        let mut absence = Error::new(Code::Timeout, "it has not answered");
        let appear = async {
            loop {
                match call.device().await {
                    Err(error) if error.is_outage() || error.code() == Code::DeviceUnauthorized => absence = error,
                    found => return found,
                }
                tokio::time::sleep(POLL).await;
            }
        };
        let Ok(device) = tokio::time::timeout(limit, appear).await else {
            let message = format!("no device came online within {} s: {}", self.timeout_seconds, absence.message());
            return Err(Error::new(Code::Timeout, message));
        };
        let (device, waited) = (device?, Duration::from_secs(began.elapsed().as_secs()));
        device.wait_until_ready(limit.saturating_sub(waited)).await?;
        let ms = began.elapsed().as_millis();
        let text = format!("{} has booted, and its package manager answers. Waited {ms} ms", device.serial());
        Ok(Reply::new(text, json!({"serial": device.serial(), "waitedMs": ms})))
    }
}

/// Check that a device is ready for tests: booted, package manager, screen awake, network, room in /data.
#[derive(Deserialize, JsonSchema)]
pub struct DeviceReady {}

impl Tool for DeviceReady {
    const SPEC: Spec = Spec::new("adb_ci_device_ready", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let readiness = call.device().await?.readiness(call.settings().ping_target.as_ref()).await?;
        let is_ready = readiness.ready;
        Ok(Reply::of(readiness).attention_if(!is_ready))
    }
}

/// Run installed instrumented tests (am instrument). Returns totals, each test's status, and the stacks of failures.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunTests {
    test_package: PackageName,
    #[schemars(extend("default" = "androidx.test.runner.AndroidJUnitRunner"))]
    runner: String,
    test_class: Option<String>,
    /// Needs testClass
    test_method: Option<String>,
    /// ms
    #[schemars(range(min = 10_000, max = 600_000), extend("default" = 300_000))]
    timeout: u64,
}

impl Tool for RunTests {
    const SPEC: Spec = Spec::new("adb_ci_run_tests", Effect::Write).with_background();

    async fn run(self, call: &Call) -> Result<Reply> {
        let runner = format!("{}/{}", self.test_package, self.runner).parse()?;
        let only = match [self.test_class, self.test_method].map(|name| name.filter(|it| !it.is_empty())) {
            [Some(class), Some(method)] => Some(format!("{class}#{method}")),
            [None, Some(_)] => return Err(Error::invalid("`testMethod` needs `testClass`")),
            [class, None] => class,
        };
        let tests = call.device().await?.tests().instrument(runner);
        let run = only.into_iter().fold(tests, |tests, only| tests.argument("class", only)).start().await?;
        // Tests outlive `am`, so a task that outlives a cancelled call stops them.
        let cancelled = CancellationToken::new();
        let _cancels = cancelled.clone().drop_guard();
        let follow = follow(call.clone(), run, Duration::from_millis(self.timeout), cancelled);
        Ok(reply(call.toolbox().jobs.0.spawn(follow).await.map_err(|_| Error::panicked())?))
    }
}

async fn follow(call: Call, mut run: TestRun, limit: Duration, cancelled: CancellationToken) -> TestReport {
    let tell = async {
        let mut done = 0;
        while let Some(event) = run.next().await {
            if let TestEvent::Finished(test) = event {
                done += 1;
                call.progress(done, None);
                call.feed().push(format!("{} {}", test.status, printable(&test.id.to_string())));
            }
        }
    };
    match cancelled.run_until_cancelled(tokio::time::timeout(limit, tell)).await {
        Some(Ok(())) => {}
        Some(Err(_)) => run.abort(&format!("the run took more than {} s", limit.as_secs())),
        None => run.abort("the run was cancelled"),
    }
    run.finish().await
}

fn reply(report: TestReport) -> Reply {
    let shards = std::slice::from_ref(&report);
    let failure = TestReport::failure_of(shards);
    let verdict = failure.as_ref().map_or("Passed".into(), |why| format!("Failed: {}", printable(why)));
    let mut text = format!("{verdict}\n{} in {:.1} s", TestReport::totals_of(shards), report.elapsed.as_secs_f32());
    text.extend(report.warnings.iter().map(|warning| format!("\nWarning: {warning}")));
    let (failed, others): (Vec<_>, Vec<_>) = report.tests.iter().partition(|test| test.status.is_failure());
    let is_broken = report.problem.is_some() || failure.is_some() && failed.is_empty();
    for test in failed.into_iter().chain(others) {
        text += &format!("\n{} {}", test.status, printable(&test.id.to_string()));
        let stack = test.stack.iter().flat_map(|stack| stack.lines());
        let shown = stack.take(if test.status.is_failure() { STACK_LINES } else { 1 });
        text.extend(shown.map(|line| format!("\n  {}", printable(line.trim()))));
    }
    let totals = json!({
        "passed": report.count(Status::Passed),
        "failed": report.count(Status::Failed),
        "errored": report.count(Status::Errored),
        "ignored": report.count(Status::Ignored),
        "assumptionFailed": report.count(Status::AssumptionFailed),
    });
    let mut value = json!(report);
    (value["passed"], value["totals"]) = (failure.is_none().into(), totals);
    Reply::new(text, value).attention_if(failure.is_some()).failed_if(is_broken, Code::CommandFailed)
}
