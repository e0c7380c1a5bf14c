//! Processes and apps as they are now.

use crate::{
    android::{PackageName, performance::Metric},
    human_size,
    store::{safe_name, unique_name},
    tools::prelude::*,
};

/// List the busiest or largest processes, with the system's totals.
#[derive(Deserialize, JsonSchema)]
pub struct Top {
    /// Rounds, a second apart
    #[schemars(range(min = 1, max = 100), extend("default" = 1))]
    count: u32,
    /// Part of a process's name
    #[serde(default)]
    filter: String,
    #[serde(default)]
    sort: Sort,
    #[schemars(range(min = 1, max = 1000), extend("default" = 30))]
    limit: usize,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Sort {
    #[default]
    Cpu,
    Rss,
}

impl Tool for Top {
    const SPEC: Spec = Spec::new("adb_top", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let (mut rounds, filter) =
            (call.device().await?.performance().top(self.count).await?, self.filter.to_lowercase());
        for rows in rounds.iter_mut().map(|round| &mut round.processes) {
            rows.retain(|row| row.name.to_lowercase().contains(&filter));
            rows.sort_by(|a, b| match self.sort {
                Sort::Cpu => b.cpu_percent.unwrap_or(-1.0).total_cmp(&a.cpu_percent.unwrap_or(-1.0)),
                Sort::Rss => b.rss_kb.cmp(&a.rss_kb),
            });
            rows.truncate(self.limit);
        }
        Ok(Reply::facts("", json!({"rounds": rounds})))
    }
}

/// Measure a running app's memory, frames and processor use, and the battery.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PerfSnapshot {
    package_name: PackageName,
    /// All by default
    #[serde(default)]
    metrics: Vec<Metric>,
}

impl Tool for PerfSnapshot {
    const SPEC: Spec = Spec::new("adb_perf_snapshot", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let metrics = or(&self.metrics, &Metric::ALL);
        Ok(Reply::facts("", call.device().await?.performance().snapshot(&self.package_name, metrics).await?))
    }
}

/// The metrics that were named, or else the usual ones.
pub(super) fn or<'a>(named: &'a [Metric], usual: &'a [Metric]) -> &'a [Metric] {
    if named.is_empty() { usual } else { named }
}

/// Save a debuggable app's Java heap as an HPROF file.
#[derive(Deserialize, JsonSchema)]
pub struct HeapDump {
    /// A package or a pid
    target: String,
    filename: Option<String>,
}

impl Tool for HeapDump {
    const SPEC: Spec = Spec::new("adb_heap_dump", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        let name = self.filename.map_or_else(|| unique_name("heap"), |name| safe_name(name.trim_end_matches(".hprof")));
        let path = call.store().folder("pulled")?.join(name + ".hprof");
        if path.exists() {
            return Err(
                Error::invalid(format!("{} exists", path.display())).with_hint("give another filename, or none")
            );
        }
        let bytes = call.device().await?.performance().heap_dump(&self.target, &path).await?;
        let text =
            format!("Saved {} ({}). Desktop Java tools need hprof-conv first.", path.display(), human_size(bytes));
        Ok(Reply::new(text, json!({"path": path, "bytes": bytes})))
    }
}
