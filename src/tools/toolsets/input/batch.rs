//! Several actions in one call.

use std::time::Duration;

use super::step::{Kind, millis};
use crate::{android::ui::Action, tools::prelude::*};

const MOST_DELAY_MS: u32 = 15_000;

/// Do several steps in one call, such as a login: tap e2, text, tap e3, secret, tap e4. Answers with what changed.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BatchActions {
    #[schemars(length(min = 1, max = 50))]
    actions: Vec<Step>,
    #[schemars(range(max = 5000), extend("default" = 100))]
    delay_ms: u32,
    #[schemars(extend("default" = true))]
    stop_on_error: bool,
    #[schemars(extend("default" = true))]
    observe: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Step {
    r#type: Kind,
    /// tap, double_tap, long_press: a ref or "x y". text: what to type in the focused field. secret: its name.
    /// keyevent: key names. swipe, fling, drag: "x1 y1 x2 y2 [ms]". pinch: "cx cy r1 r2". sleep: ms
    #[serde(default)]
    args: String,
    #[schemars(range(max = 5000))]
    delay_ms_after: Option<u32>,
}

impl BatchActions {
    /// Each action with the pause after it.
    fn parse(&self) -> Result<Vec<(Action, Duration)>> {
        if self.actions.iter().filter_map(|step| step.delay_ms_after).sum::<u32>() > MOST_DELAY_MS {
            return Err(Error::invalid(format!("the `delayMsAfter` add up to more than {MOST_DELAY_MS}")));
        }
        let parse = |(number, step): (u32, &Step)| match step.r#type.parse(&step.args, self.observe) {
            Ok(action) => Ok((action, millis(step.delay_ms_after.unwrap_or(self.delay_ms)))),
            Err(error) => Err(error.context(format_args!("step {number}"))),
        };
        (1..).zip(&self.actions).map(parse).collect()
    }
}

impl Tool for BatchActions {
    const SPEC: Spec = Spec::new("adb_batch_actions", Effect::Write).core().secrets(&["actions"]);

    async fn intent(&self, _: &Call) -> Result<Intent> {
        let uses = self.actions.iter().zip(self.parse()?).filter_map(|(step, (action, _))| step.r#type.tool(&action));
        Ok(Intent { uses: uses.collect(), ..Intent::new(Effect::Write) })
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let (steps, ui) = (self.parse()?, call.device().await?.ui());
        if let Some(vega) = call.device().await?.vega().await? {
            return vega.perform_all(&steps, self.stop_on_error).await?.checked().map(Reply::of);
        }
        let performing = async { ui.perform_all(&steps, self.stop_on_error).await?.checked() };
        call.act(self.observe, performing).await.map(Reply::from)
    }
}
