//! Acting on an element of the UI tree.

use crate::{
    android::ui::{Change, Direction},
    tools::{prelude::*, toolsets::screen::Criteria},
};

/// Tap an element by ref or selector, after checking that it is still there. Answers with what changed.
#[derive(Deserialize, JsonSchema)]
pub struct TapElement {
    r#ref: Option<String>,
    #[serde(flatten)]
    criteria: Criteria,
    /// Which match, from 0
    #[schemars(range(max = 99))]
    index: Option<usize>,
    #[schemars(extend("default" = true))]
    observe: bool,
}

impl Tool for TapElement {
    const SPEC: Spec = Spec::new("adb_tap_element", Effect::Write).core();

    async fn run(self, call: &Call) -> Result<Reply> {
        let target = self.criteria.target(self.r#ref.as_deref(), self.index)?;
        let device = call.device().await?;
        let acted = call.act(self.observe, device.ui().tap(target)).await?;
        let ignored =
            acted.observation.as_ref().is_some_and(|seen| matches!(seen.change, Ok(Change::None | Change::NoneInTree)));
        let mut reply = Reply::from(acted);
        if ignored && device.is_tv().await == Ok(true) {
            reply.text += "\nNext: TV apps often ignore taps. Use adb_focus_element with select.";
        }
        Ok(reply)
    }
}

/// On a TV, where taps do nothing: move the focus to an element with the D-pad, checking where it lands.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FocusElement {
    r#ref: Option<String>,
    text: Option<String>,
    resource_id: Option<String>,
    /// Then press the centre key
    #[serde(default)]
    select: bool,
    #[schemars(range(min = 1, max = 100), extend("default" = 30))]
    max_moves: usize,
}

impl Tool for FocusElement {
    const SPEC: Spec = Spec::new("adb_focus_element", Effect::Write).core();

    async fn run(self, call: &Call) -> Result<Reply> {
        let target = Criteria::named(self.text, self.resource_id).target(self.r#ref.as_deref(), None)?;
        let ui = call.device().await?.ui();
        match self.select {
            true => call.act(true, ui.select(target, self.max_moves)).await.map(Reply::from),
            false => call.act(true, ui.focus(target, self.max_moves)).await.map(Reply::from),
        }
    }
}

/// Scroll until an element shows, or the list ends.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScrollUntil {
    #[serde(flatten)]
    criteria: Criteria,
    #[serde(default)]
    direction: Direction,
    #[schemars(range(min = 1, max = 50), extend("default" = 10))]
    max_scrolls: u32,
    #[serde(default)]
    tap_when_found: bool,
}

impl Tool for ScrollUntil {
    const SPEC: Spec = Spec::new("adb_scroll_until", Effect::Write).core();

    async fn intent(&self, _: &Call) -> Result<Intent> {
        let uses = self.tap_when_found.then_some("adb_tap_element").into_iter().collect();
        Ok(Intent { uses, ..Intent::new(Effect::Write) })
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let selector = self.criteria.selector()?;
        let ui = call.device().await?.ui();
        let scrolling = async {
            let mut scrolled = ui.scroll_to(&selector, self.direction, self.max_scrolls).await?;
            if self.tap_when_found {
                let tapped = ui.tap(selector).await?;
                (scrolled.node, scrolled.tapped_at) = (tapped.node, Some(tapped.point));
            }
            Ok(scrolled)
        };
        call.act(true, scrolling).await.map(Reply::from)
    }
}
