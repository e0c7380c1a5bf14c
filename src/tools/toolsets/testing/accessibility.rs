//! Accessibility of the screen that is showing.

use std::sync::Arc;

use crate::{
    android::ui::{SMALLEST_TARGET_DP, Snapshot},
    counted,
    tools::prelude::*,
};

/// Audit this screen's accessibility: missing labels, small touch targets, focus, repeated descriptions. Not WCAG.
#[derive(Deserialize, JsonSchema)]
pub struct Audit {}

impl Tool for Audit {
    const SPEC: Spec = Spec::new("adb_a11y_audit", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let (snapshot, density) = measured(call).await?;
        let findings = snapshot.audit(density);
        let errors = findings.iter().filter(|finding| finding.severity == "error").count();
        let verdict = format!("{}, {}", counted(errors, "error"), counted(findings.len() - errors, "warning"));
        let verdict = verdict + &scope(&snapshot);
        let line =
            |it: &crate::android::ui::Finding| format!("\n{} {}: {} {}", it.severity, it.rule, it.node, it.bounds);
        let text = verdict + &findings.iter().map(line).collect::<String>();
        Ok(Reply::new(text, json!({"density": density, "findings": findings})).attention_if(errors > 0))
    }
}

/// Measure each touch target of this screen in dp, flagging those under the accessibility minimum of 48.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TouchTargets {
    #[serde(default)]
    below_min_only: bool,
}

impl Tool for TouchTargets {
    const SPEC: Spec = Spec::new("adb_a11y_touch_targets", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let (snapshot, density) = measured(call).await?;
        let mut targets = snapshot.touch_targets(density);
        let (small, all) = (targets.iter().filter(|it| it.too_small).count(), counted(targets.len(), "target"));
        targets.retain(|target| target.too_small || !self.below_min_only);
        let verdict = format!("{small} of {all} under {SMALLEST_TARGET_DP} dp{}", scope(&snapshot));
        Ok(Reply::facts(verdict, json!({"density": density, "targets": targets})))
    }
}

/// The accessibility tree: only what a screen reader would visit, nested, with role, label and state.
#[derive(Deserialize, JsonSchema)]
pub struct Tree {}

impl Tool for Tree {
    const SPEC: Spec = Spec::new("adb_a11y_tree", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let snapshot = call.device().await?.ui().snapshot().await?;
        let stops = snapshot.reader_stops();
        let lines: String = stops.iter().map(|stop| format!("\n{stop}")).collect();
        Ok(Reply::new(format!("{}{}{lines}", counted(stops.len(), "node"), scope(&snapshot)), json!({"nodes": stops})))
    }
}

async fn measured(call: &Call) -> Result<(Arc<Snapshot>, u32)> {
    let device = call.device().await?;
    let (snapshot, size) = tokio::try_join!(async { device.ui().snapshot().await }, device.screen_size())?;
    Ok((snapshot, size.density()))
}

fn scope(snapshot: &Snapshot) -> String {
    let doubt = if snapshot.may_be_incomplete() { ". Its tree may be incomplete" } else { "" };
    format!(" in {}{doubt}", crate::printable(snapshot.package()))
}
