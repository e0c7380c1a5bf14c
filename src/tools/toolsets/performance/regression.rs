//! Performance baselines.

use std::collections::HashMap;

use super::measure::or;
use crate::{
    android::{
        PackageName,
        performance::{Baseline, Metric, Thresholds, Verdict},
    },
    counted,
    tools::prelude::*,
};

/// Store a running app's performance, for adb_regression_check.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Save {
    package_name: PackageName,
    #[schemars(extend("default" = "baseline"))]
    label: String,
    #[serde(default)]
    tags: Vec<String>,
    /// All by default
    #[serde(default)]
    metrics: Vec<Metric>,
}

impl Tool for Save {
    const SPEC: Spec = Spec::new("adb_regression_baseline", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        let (performance, metrics) = (call.device().await?.performance(), or(&self.metrics, &Metric::ALL));
        let baseline =
            Baseline { tags: self.tags, ..performance.baseline(&self.package_name, metrics, &self.label).await? };
        let saved = call.save(&self.label, baseline).await?;
        Ok(Reply::facts("Saved.", json!({"id": saved.id, "path": saved.path, "snapshot": saved.content.snapshot})))
    }
}

/// Measure an app again and compare it with a baseline: by path, by id, or the package's newest on this device.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    baseline_path: Option<String>,
    id: Option<String>,
    package_name: Option<PackageName>,
    /// Percent of growth
    #[schemars(range(min = 0, max = 1000), extend("default" = 20))]
    memory_threshold: f64,
    /// Percent of growth
    #[schemars(range(min = 0, max = 1000), extend("default" = 50))]
    cpu_threshold: f64,
    /// Percentage points
    #[schemars(range(min = 0, max = 1000), extend("default" = 25))]
    jank_threshold: f64,
    /// The baseline's by default
    #[serde(default)]
    metrics: Vec<Metric>,
}

impl Tool for Check {
    const SPEC: Spec = Spec::new("adb_regression_check", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let named = match (&self.baseline_path, &self.id, &self.package_name) {
            (Some(name), None, _) | (None, Some(name), _) => Some(&**name),
            (None, None, Some(_)) => None,
            _ => return Err(Error::invalid("give one of baselinePath, id and packageName")),
        };
        let is_wanted =
            |it: &Baseline| self.package_name.as_ref().is_none_or(|package| *package == it.snapshot.package);
        let saved = call.baseline(named, is_wanted, Save::SPEC.name).await?;
        let (before, metrics) = (&saved.content.snapshot, or(&self.metrics, &saved.content.metrics));
        if !is_wanted(&saved.content) {
            return Err(Error::invalid(format!("that baseline is of {}", before.package)));
        }
        let now = call.device().await?.performance().snapshot(&before.package, metrics).await?;
        let thresholds =
            Thresholds { memory: self.memory_threshold, cpu: self.cpu_threshold, jank: self.jank_threshold };
        let comparison = before.compare(&now, metrics, thresholds);
        let mut value = json!(comparison);
        (value["baseline"], value["errors"]) = (json!(saved.id), json!(now.errors));
        if let Some(warning) = call.foreign(saved.serial.as_deref()).await? {
            value["warning"] = warning.into();
        }
        Ok(Reply::facts("", value).attention_if(comparison.verdict != Verdict::Pass))
    }
}

/// List stored baselines, oldest first, each with its change from the one before.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct History {
    package_name: Option<PackageName>,
}

impl Tool for History {
    const SPEC: Spec = Spec::new("adb_regression_history", Effect::Read).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let listing = call.store().shelf::<Baseline>().list().await?;
        let (mut previous, mut rows) = (HashMap::new(), Vec::new());
        for saved in &listing.records {
            let Baseline { label, tags, snapshot, app_version, .. } = &saved.content;
            if self.package_name.as_ref().is_some_and(|package| *package != snapshot.package) {
                continue;
            }
            let mut row = json!({
                "id": saved.id, "time": format!("{:.0}", saved.time), "label": label, "tags": tags, "device": saved.serial,
                "package": snapshot.package, "version": app_version,
            });
            for figure in snapshot.key_figures(previous.insert((&saved.serial, &snapshot.package), snapshot)) {
                row[&figure.name] = figure.to.into();
                row[figure.name + "Delta"] = figure.delta.into();
            }
            rows.push(row);
        }
        Ok(Reply::facts(counted(rows.len(), "baseline"), json!({"baselines": rows, "errors": listing.damaged})))
    }
}

/// Remove one stored baseline.
#[derive(Deserialize, JsonSchema)]
pub struct Delete {
    id: String,
}

impl Tool for Delete {
    const SPEC: Spec = Spec::new("adb_regression_delete", Effect::Destructive).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        if !call.store().shelf::<Baseline>().remove(&self.id).await? {
            let error = Error::new(Code::BaselineNotFound, format!("there is no baseline {:?}", self.id));
            return Err(error.with_hint("adb_regression_history lists them"));
        }
        Ok(Reply::new("Removed.", json!({"id": self.id})))
    }
}
