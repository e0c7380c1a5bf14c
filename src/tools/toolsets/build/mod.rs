//! Build on the host and deploy.

mod gradle;
mod profiles;

use std::{path::PathBuf, time::Duration};

pub(in crate::tools) use self::profiles::read_profiles;
use super::apps::install::{Done, install_vetted};
use crate::{host::Program, store::unique_name, tools::prelude::*};

const USUAL_LOG_LIMIT: u64 = 10 << 20;
/// A build that worked says so in its last lines, and the rest is in its log.
const LINES_AFTER_SUCCESS: usize = 5;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<profiles::SetProjectRoot>(),
        Entry::of::<profiles::BuildProfiles>(),
        Entry::of::<profiles::BuildRun>(),
        Entry::of::<gradle::Gradle>(),
        Entry::of::<gradle::BuildAndInstall>(),
    ]
}

/// A build that exited 0.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Built {
    exit_code: i32,
    duration_ms: u64,
    output: String,
    log: PathBuf,
    /// Output for which the log had no room.
    dropped_bytes: u64,
    artifact: Option<PathBuf>,
    installed: Option<Done>,
}

impl Built {
    async fn by(call: &Call, program: Program, limit: Duration, log_limit: Option<u64>) -> Result<Self> {
        let log = call.store().folder("builds")?.join(unique_name("build") + ".log");
        let log_limit = log_limit.unwrap_or(USUAL_LOG_LIMIT);
        let program = program.log_to(&log, log_limit)?.on_line(call.narrator());
        let ended = program.run(limit).await.and_then(|ended| ended.checked(Code::BuildFailed));
        let ended = ended.map_err(|error| match error.code() {
            Code::HostToolNotFound => error,
            _ if log.metadata().is_ok_and(|it| it.len() >= log_limit) => error.with_hint(format!(
                "{} has only the first {} of the log",
                log.display(),
                crate::human_size(log_limit)
            )),
            _ => error.with_hint(format!("the full log is {}", log.display())),
        })?;
        let lines: Vec<_> = ended.tail.lines().collect();
        let output = lines[lines.len().saturating_sub(LINES_AFTER_SUCCESS)..].join("\n");
        let (duration_ms, dropped_bytes) = (ended.duration.as_millis() as u64, ended.not_logged);
        Ok(Self { exit_code: 0, duration_ms, output, log, dropped_bytes, artifact: None, installed: None })
    }

    async fn install(mut self, call: &Call) -> Result<Self> {
        let installing = install_vetted(call, call.device().await?, self.artifact.iter().cloned().collect(), |it| it);
        self.installed = Some(installing.await.map_err(|error| error.context("it was built, but not installed"))?);
        Ok(self)
    }
}

impl std::fmt::Display for Built {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Built in {:.1} s, exit 0.", self.duration_ms as f64 / 1e3)?;
        self.installed.iter().try_for_each(|installed| write!(f, " {installed}"))?;
        self.artifact.iter().try_for_each(|artifact| write!(f, "\nartifact: {}", artifact.display()))?;
        write!(f, "\nlog: {}", self.log.display())?;
        if self.dropped_bytes > 0 {
            write!(f, ", without its last {}", crate::human_size(self.dropped_bytes))?;
        }
        self.output.lines().try_for_each(|line| write!(f, "\n{line}"))
    }
}

/// A build that ends in an install needs that tool too, and has its device before anything is built.
async fn installing(call: &Call) -> Result<Intent> {
    let serials = vec![call.device().await?.serial().into()];
    Ok(Intent { uses: vec!["adb_install"], serials, ..Intent::new(Effect::HostExec) })
}
