//! Comparing an app's performance with a stored baseline.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Change, Metric, Performance, Snapshot};
use crate::{Code, Error, Result, android::PackageName, store::Record};

const MEMORY: &str = "totalPssKb";
const CPU: &str = "cpuPercent";
const JANK: &str = "jankPercent";

/// A snapshot to compare later ones with.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Baseline {
    pub label: String,
    pub tags: Vec<String>,
    pub app_version: Option<String>,
    /// The default network's transport, such as `WIFI`.
    pub network: Option<String>,
    /// What was asked for.
    pub metrics: Vec<Metric>,
    pub snapshot: Snapshot,
}

impl Record for Baseline {
    const FOLDER: &'static str = "regression";
}

/// How much worse an app may get.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Thresholds {
    /// Growth of total PSS, in percent.
    pub memory: f64,
    /// Growth of processor share, in percent of the earlier share.
    pub cpu: f64,
    /// Growth of the share of janky frames, in percentage points.
    pub jank: f64,
}

/// What a [`Comparison`] found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Every judged figure is within its threshold.
    Pass,
    /// One is past it.
    Regressed,
    /// None is past it, but one is missing on either side.
    Inconclusive,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Two snapshots side by side.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Comparison {
    /// The outcome.
    pub verdict: Verdict,
    /// The judged figures that either side lacks.
    pub missing: Vec<String>,
    /// Every figure that either side has.
    pub changes: Vec<Change>,
}

impl Comparison {
    /// The figures that are past their thresholds.
    pub fn regressions(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.flagged == Some(true))
    }
}

impl Performance<'_> {
    /// Measures a baseline. One with no figure of the app's own is refused.
    pub async fn baseline(&self, package: &PackageName, metrics: &[Metric], label: &str) -> Result<Baseline> {
        let (apps, network) = (self.device.apps(), self.device.network());
        let (snapshot, info, network) =
            tokio::join!(self.snapshot(package, metrics), apps.info(package), network.connectivity());
        let mut snapshot = snapshot?;
        if snapshot.memory.is_none() && snapshot.frames.is_none() && snapshot.cpu_percent.is_none() {
            let why: String = snapshot.errors.0.values().map(|why| format!("; {why}")).collect();
            let error =
                Error::new(Code::VerifyFailed, format!("nothing of {package} was measured, so nothing is stored{why}"));
            return Err(error.with_hint("include meminfo, gfxinfo or cpuinfo"));
        }
        Ok(Baseline {
            label: label.into(),
            tags: Vec::new(),
            app_version: snapshot.errors.note("appVersion", info).and_then(|info| info.version_name),
            network: snapshot
                .errors
                .note("network", network)
                .and_then(|all| Some(all.default_network()?.transport.clone())),
            metrics: metrics.into(),
            snapshot,
        })
    }
}

impl Snapshot {
    /// How each figure moved from this snapshot to a `later` one, judging those of `metrics`.
    pub fn compare(&self, later: &Self, metrics: &[Metric], thresholds: Thresholds) -> Comparison {
        let pairs =
            self.figures().into_iter().zip(later.figures()).filter(|((metric, ..), _)| metrics.contains(metric));
        let (mut changes, mut missing) = (Vec::new(), Vec::new());
        for ((_, name, from), (.., to)) in pairs {
            let mut change = Change::new(name, from, to);
            // Any growth from nothing would be infinite, so that is measured against one unit.
            let share_of_earlier = |percent: f64| from.filter(|from| *from > 0.0).unwrap_or(1.0) * percent / 100.0;
            let allowed = match name {
                MEMORY => Some(share_of_earlier(thresholds.memory)),
                CPU => Some(share_of_earlier(thresholds.cpu)),
                JANK => Some(thresholds.jank),
                _ => None,
            };
            change.flagged = change.delta.zip(allowed).map(|(delta, allowed)| delta > allowed);
            missing.extend((allowed.is_some() && change.flagged.is_none()).then(|| name.into()));
            changes.extend(from.or(to).and(Some(change)));
        }
        let verdict = match changes.iter().filter_map(|change| change.flagged).max() {
            Some(true) => Verdict::Regressed,
            Some(false) if missing.is_empty() => Verdict::Pass,
            _ => Verdict::Inconclusive,
        };
        Comparison { verdict, missing, changes }
    }

    /// How memory, processor share and jank moved since an `earlier` snapshot, if there is one.
    pub fn key_figures(&self, earlier: Option<&Self>) -> Vec<Change> {
        let earlier = earlier.map(Self::figures);
        let figures =
            self.figures().into_iter().enumerate().filter(|(_, (_, name, _))| [MEMORY, CPU, JANK].contains(name));
        figures.map(|(at, (_, name, now))| Change::new(name, earlier.and_then(|earlier| earlier[at].2), now)).collect()
    }

    fn figures(&self) -> [(Metric, &'static str, Option<f64>); 16] {
        let (memory, frames, battery) = (self.memory.as_ref(), self.frames.as_ref(), self.battery.as_ref());
        let of_memory = |name, figure: fn(&super::Memory) -> Option<u64>| {
            (Metric::Meminfo, name, memory.and_then(figure).map(|it| it as f64))
        };
        let of_frames = |name, figure: fn(&super::FrameStats) -> Option<u64>| {
            (Metric::Gfxinfo, name, frames.and_then(figure).map(|it| it as f64))
        };
        [
            of_memory(MEMORY, |it| Some(it.total_pss_kb)),
            of_memory("totalRssKb", |it| it.total_rss_kb),
            of_memory("javaHeapKb", |it| it.java_heap_kb),
            of_memory("nativeHeapKb", |it| it.native_heap_kb),
            of_memory("graphicsKb", |it| it.graphics_kb),
            of_frames("totalFrames", |it| Some(it.total)),
            of_frames("jankyFrames", |it| it.janky),
            (Metric::Gfxinfo, JANK, frames.and_then(|it| it.jank_percent)),
            of_frames("p50Ms", |it| it.p50_ms),
            of_frames("p90Ms", |it| it.p90_ms),
            of_frames("p95Ms", |it| it.p95_ms),
            of_frames("p99Ms", |it| it.p99_ms),
            of_frames("missedVsyncs", |it| it.missed_vsyncs),
            (Metric::Cpuinfo, CPU, self.cpu_percent),
            (Metric::Battery, "batteryLevel", battery.map(|it| it.level.into())),
            (Metric::Battery, "batteryCelsius", battery.and_then(|it| it.celsius)),
        ]
    }
}
