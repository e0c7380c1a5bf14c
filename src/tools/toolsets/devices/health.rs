//! Checks, reports and patrols.

use serde_json::Value;

use crate::{
    Check,
    android::{
        PackageName,
        health::{Patrol, Section, Verdict},
        performance::Baseline,
    },
    tools::{facts, prelude::*, secrets::blanked_record},
};

/// Check that this computer and the device are set up, with a remedy for each failure.
#[derive(Deserialize, JsonSchema)]
pub struct HealthCheck {}

impl Tool for HealthCheck {
    const SPEC: Spec = Spec::new("adb_health_check", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let mut checks = call.client().checkup().await;
        match call.device().await {
            Ok(device) => checks.extend(device.health().checks().await),
            Err(error) if error.code() == Code::MultipleDevices => {
                checks.push(Check::of("target", Ok("none; name a `device` to check it too".into())));
            }
            Err(error) => checks.push(Check::of("target", Err(error))),
        }
        let failed = checks.iter().filter(|check| !check.passed).count();
        let mut text =
            if failed == 0 { "All checks pass.".into() } else { format!("{failed} of {} checks fail.", checks.len()) };
        text.extend(checks.iter().map(|check| format!("\n{check}")));
        Ok(Reply::new(text, json!({"passed": failed == 0, "checks": checks})).attention_if(failed > 0))
    }
}

/// Find out what the device offers: root, commands, UI automation, routes, modem, Play services and more.
#[derive(Deserialize, JsonSchema)]
pub struct RuntimeAudit {}

impl Tool for RuntimeAudit {
    const SPEC: Spec = Spec::new("adb_runtime_audit", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        Ok(Reply::facts("", call.device().await?.health().audit().await?))
    }
}

/// Make and save a health report: largest processes, crashes, the log's complaints, storage, and a verdict.
#[derive(Deserialize, JsonSchema)]
pub struct DeviceReport {
    /// All by default
    #[serde(default)]
    include: Vec<Section>,
    /// Rows in each list
    #[schemars(range(min = 1, max = 1000), extend("default" = 10))]
    tail: usize,
}

impl Tool for DeviceReport {
    const SPEC: Spec = Spec::new("adb_device_report", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let sections = if self.include.is_empty() { &Section::ALL[..] } else { &self.include };
        let report = call.device().await?.health().report(sections, self.tail).await?;
        let saved = call.save("report", blanked_record(report)?).await?;
        Ok(reply(saved.content.verdict, json!(saved.content), json!(saved.path)))
    }
}

/// Check crashes, battery, storage and an app's performance against its baseline, and save the result.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PatrolCheck {
    package_name: Option<PackageName>,
    /// How much memory, CPU and jank may grow
    #[schemars(range(min = 0, max = 1000), extend("default" = 20))]
    threshold_percent: f64,
    /// Say what changed since this device's last patrol
    #[serde(default)]
    compare_to_last: bool,
}

impl Tool for PatrolCheck {
    const SPEC: Spec = Spec::new("adb_patrol_check", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let (device, package, store) = (call.device().await?, self.package_name.as_ref(), call.store());
        let (serial, baselines, patrols) =
            (device.lasting_serial().await?, store.shelf::<Baseline>(), store.shelf::<Patrol>());
        let (baseline, last) = tokio::try_join!(
            crate::when(package.is_some(), baselines.newest(&serial, |it| Some(&it.snapshot.package) == package)),
            crate::when(self.compare_to_last, patrols.newest(&serial, |_| true)),
        )?;
        let baseline = baseline.flatten().map(|saved| saved.content);
        let patrol = device.health().patrol(package, baseline.as_ref(), self.threshold_percent).await?;
        let saved = call.save("patrol", blanked_record(patrol)?).await?;
        let mut value = json!(saved.content);
        if let Some(last) = last {
            value["sinceLast"] =
                last.map_or("there is no earlier patrol".into(), |last| json!(saved.content.since(&last.content)));
        }
        Ok(reply(saved.content.verdict, value, json!(saved.path)))
    }
}

fn reply(verdict: Verdict, mut value: Value, path: Value) -> Reply {
    /// What only a program needs stays out of the text.
    fn thin(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.retain(|key, value| key != "signature" && !value.is_null());
                fields.values_mut().for_each(thin);
            }
            Value::Array(items) => items.iter_mut().for_each(thin),
            _ => {}
        }
    }
    // Ahead of the long sections, where the output limit cannot cut it.
    value.as_object_mut().expect("a report").shift_insert(2, "savedTo".into(), path);
    let mut shown = value.clone();
    thin(&mut shown);
    Reply::new(facts::render(&shown).trim_end(), value).attention_if(verdict == Verdict::Attention)
}
