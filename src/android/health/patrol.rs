//! An unattended check-up, and what changed since the one before.

use serde::{Deserialize, Serialize};

use super::{CrashNote, Health, Verdict};
use crate::{
    Code, Result, Unread,
    android::{
        Battery, PackageName,
        files::Space,
        performance::{Baseline, Change, Comparison, Thresholds},
    },
    store::Record,
};

const LOW_BATTERY: u32 = 15;
const HOT_BATTERY: f64 = 45.0;
const FULL_STORAGE: u64 = 90;

/// One patrol. A section is `None` if a note says that it does not apply, or it is among the `errors`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Patrol {
    pub verdict: Verdict,
    pub issues: Vec<String>,
    pub notes: Vec<String>,
    pub package: Option<PackageName>,
    /// Of every app, newest first.
    pub crashes: Option<Vec<CrashNote>>,
    pub performance: Option<Comparison>,
    pub battery: Option<Battery>,
    pub storage: Option<Space>,
    pub errors: Unread,
}

impl Record for Patrol {
    const FOLDER: &'static str = "reports/patrol";
}

/// What changed between two patrols. A list is `None` if either could not collect it.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct PatrolChanges {
    pub verdict_before: Verdict,
    pub new_crashes: Option<Vec<String>>,
    pub vanished_crashes: Option<Vec<String>>,
    /// The figures that are past their thresholds, and further than they were.
    pub grown_regressions: Option<Vec<String>>,
}

impl Health<'_> {
    /// Checks crashes, battery and storage, and an app against its baseline, with `threshold` for every figure.
    pub async fn patrol(
        &self,
        package: Option<&PackageName>,
        baseline: Option<&Baseline>,
        threshold: f64,
    ) -> Result<Patrol> {
        let (device, logs, files) = (self.device, self.device.logs(), self.device.files());
        device.session().await?;
        let performance = async {
            let Some(Baseline { snapshot, metrics, .. }) = baseline else { return Ok(None) };
            let now = device.performance().snapshot(&snapshot.package, metrics).await?;
            Ok(Some(snapshot.compare(&now, metrics, Thresholds { memory: threshold, cpu: threshold, jank: threshold })))
        };
        let (crashes, performance, battery, storage) =
            tokio::join!(logs.crash_buffer(), performance, device.battery(), files.space("/data"));
        let (mut errors, mut issues, mut notes) = (Unread::default(), Vec::new(), Vec::new());
        let crashes =
            errors.note("crashes", crashes).map(|all| all.crashes.iter().rev().map(CrashNote::of).collect::<Vec<_>>());
        issues.extend(crashes.iter().filter_map(|all| CrashNote::issue(all.len(), all.first())));
        notes.extend(
            package
                .filter(|_| baseline.is_none())
                .map(|it| format!("performance is skipped: {it} has no baseline here")),
        );
        let performance = errors.note("performance", performance).flatten();
        if let Some(comparison) = &performance {
            issues.extend(comparison.regressions().map(regression));
            issues.extend(comparison.missing.iter().map(|figure| format!("{figure} could not be compared")));
        }
        let battery = match battery {
            Err(error) if error.code() == Code::Unsupported => {
                notes.push(error.message().into());
                None
            }
            battery => errors.note("battery", battery),
        };
        if let Some(Battery { level, celsius, .. }) = &battery {
            issues.extend((*level < LOW_BATTERY).then(|| format!("the battery is at {level}%")));
            issues.extend(celsius.filter(|it| *it > HOT_BATTERY).map(|it| format!("the battery is at {it} °C")));
        }
        let storage = errors.note("storage", storage);
        issues.extend(
            storage
                .iter()
                .map(Space::used_percent)
                .filter(|it| *it >= FULL_STORAGE)
                .map(|it| format!("/data is {it}% full")),
        );
        let verdict = Verdict::of(&mut issues, &errors);
        Ok(Patrol { verdict, issues, notes, package: package.cloned(), crashes, performance, battery, storage, errors })
    }
}

impl Patrol {
    /// What changed since an `earlier` patrol.
    pub fn since(&self, earlier: &Self) -> PatrolChanges {
        let only_in = |these: &Self, those: &Self| {
            let (these, those) = these.crashes.as_ref().zip(those.crashes.as_ref())?;
            Some(
                these
                    .iter()
                    .filter(|it| those.iter().all(|other| other.signature != it.signature))
                    .map(ToString::to_string)
                    .collect(),
            )
        };
        let comparisons =
            self.performance.as_ref().zip(earlier.performance.as_ref()).filter(|_| self.package == earlier.package);
        PatrolChanges {
            verdict_before: earlier.verdict,
            new_crashes: only_in(self, earlier),
            vanished_crashes: only_in(earlier, self),
            grown_regressions: comparisons.map(|(now, then)| {
                let grew =
                    |change: &&Change| then.changes.iter().all(|it| it.name != change.name || it.delta < change.delta);
                now.regressions().filter(grew).map(regression).collect()
            }),
        }
    }
}

fn regression(change: &Change) -> String {
    format!("{} rose from {} to {}", change.name, change.from.unwrap_or_default(), change.to.unwrap_or_default())
}
