//! Waiting for crashes that have not been seen.

use std::{collections::HashSet, time::Duration};

use super::{Crash, CrashKind, Logs, Mark};
use crate::{Device, Result, android::PackageName};

/// A report is written line by line, and a native one by another process.
const TIME_TO_FINISH: Duration = Duration::from_millis(250);

/// Yields each new crash once. See [`Logs::watch_crashes`].
#[derive(Debug)]
pub struct CrashWatch {
    device: Device,
    package: Option<PackageName>,
    mark: Mark,
    seen: HashSet<String>,
}

impl Logs<'_> {
    /// Watches for crashes after this moment: of one installed app, or of any.
    pub async fn watch_crashes(&self, package: Option<PackageName>) -> Result<CrashWatch> {
        // "No crashes" for a misspelt name would mislead. A native process has no package.
        if let Some(package) = &package
            && self.device.pids_of(package).await?.is_empty()
        {
            self.device.apps().ensure_installed(package).await?;
        }
        Ok(CrashWatch { device: self.device.clone(), package, mark: self.mark().await?, seen: HashSet::new() })
    }
}

impl CrashWatch {
    /// The crashes since the last look, oldest first.
    pub async fn look(&mut self) -> Result<Vec<Crash>> {
        let mut crashes = self.unseen().await?;
        if !crashes.is_empty() {
            tokio::time::sleep(TIME_TO_FINISH).await;
            crashes = self.unseen().await.ok().filter(|again| !again.is_empty()).unwrap_or(crashes);
        }
        self.seen.extend(crashes.iter().map(Crash::signature));
        Ok(crashes)
    }

    async fn unseen(&self) -> Result<Vec<Crash>> {
        let mut crashes = self.device.logs().crashes_since(&self.mark).await?;
        crashes.retain(|crash| {
            crash.kind != CrashKind::Anr
                && !self.seen.contains(&crash.signature())
                && self.package.as_ref().is_none_or(|package| crash.is_of(package))
        });
        Ok(crashes)
    }
}
