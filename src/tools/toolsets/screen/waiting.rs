//! Waiting for the screen, and checking what it shows.

use std::time::Duration;

use super::Criteria;
use crate::{android::ui::Patience, tools::prelude::*};

/// Wait until an element appears or disappears, as after a slow load. Answers with the screen.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WaitElement {
    #[serde(flatten)]
    criteria: Criteria,
    #[serde(default)]
    condition: Condition,
    #[schemars(range(min = 100, max = 60_000), extend("default" = 10_000))]
    timeout_ms: u64,
    #[schemars(range(min = 100, max = 5000), extend("default" = 500))]
    poll_ms: u64,
}

#[derive(Default, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Condition {
    #[default]
    Appear,
    Disappear,
}

impl Tool for WaitElement {
    const SPEC: Spec = Spec::new("adb_wait_element", Effect::Read).core();

    async fn run(self, call: &Call) -> Result<Reply> {
        let (selector, patience) = (self.criteria.selector()?, patience(self.timeout_ms, self.poll_ms));
        let ui = call.device().await?.ui();
        let waited = match self.condition {
            Condition::Appear => ui.wait_for(&selector, patience).await?,
            Condition::Disappear => ui.wait_until_gone(&selector, patience).await?,
        };
        let verdict = match (waited.matched, &waited.node) {
            (true, Some(node)) => format!("Found {}", node.title()),
            (true, None) => format!("Gone: nothing matches {selector}"),
            (false, Some(node)) => format!("Timed out: {} is still there", node.title()),
            (false, None) => format!("Timed out: nothing matches {selector}"),
        };
        let (change, timed_out) = (call.change_to(&waited.snapshot).await?, !waited.matched);
        Ok(Reply::new(format!("{verdict} after {} ms.\n{change}", waited.elapsed_ms), waited).attention_if(timed_out))
    }
}

/// Wait until the screen stops changing. Answers with the screen.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WaitStable {
    /// Equal snapshots in a row
    #[schemars(range(min = 2, max = 10), extend("default" = 2))]
    stable_count: u32,
    #[schemars(range(min = 1000, max = 60_000), extend("default" = 10_000))]
    timeout_ms: u64,
    #[schemars(range(min = 200, max = 5000), extend("default" = 500))]
    poll_ms: u64,
}

impl Tool for WaitStable {
    const SPEC: Spec = Spec::new("adb_wait_stable", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let patience = patience(self.timeout_ms, self.poll_ms);
        let waited = call.device().await?.ui().wait_until_stable(self.stable_count, patience).await?;
        call.shows(Some(&waited.snapshot)).await?;
        let verdict = match (waited.matched, waited.changing) {
            (true, _) => "Stable".into(),
            (false, true) => "Timed out: still changing".into(),
            (false, false) => {
                format!("Timed out: not seen changing, but {} equal looks did not fit", self.stable_count)
            }
        };
        let text = format!("{verdict} after {} ms.\n{}", waited.elapsed_ms, waited.snapshot);
        let value = json!({
            "matched": waited.matched, "elapsedMs": waited.elapsed_ms, "polls": waited.polls, "screen": waited.snapshot,
            "changing": waited.changing,
        });
        Ok(Reply::new(text, value).attention_if(!waited.matched))
    }
}

/// Fail unless an element is on the screen now, or with shouldExist false unless it is not. Strings must be equal,
/// unless exact is false.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AssertElement {
    #[serde(flatten)]
    criteria: Criteria,
    #[schemars(extend("default" = true))]
    should_exist: bool,
}

impl Tool for AssertElement {
    const SPEC: Spec = Spec::new("adb_assert_element", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let selector = self.criteria.exact_by_default().selector()?;
        let node = call.device().await?.ui().assert(&selector, self.should_exist).await?;
        let found = node.as_ref().map_or_else(|| format!("nothing matches {selector}"), ToString::to_string);
        Ok(Reply::new(format!("Passed: {found}"), json!({"node": node})))
    }
}

fn patience(timeout_ms: u64, poll_ms: u64) -> Patience {
    Patience { timeout: Duration::from_millis(timeout_ms), poll: Duration::from_millis(poll_ms) }
}
