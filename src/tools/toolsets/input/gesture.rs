//! Touches by coordinates, and keys.

use std::fmt;

use super::step::{Kind, millis, point};
use crate::{
    android::{
        Point,
        input::{Pinch, PinchMethod},
        ui::{Action, Spot},
    },
    tools::prelude::*,
};

/// Press keys, or tap or swipe by coordinates. Answers with what changed.
#[derive(Deserialize, JsonSchema)]
pub struct Input {
    r#type: InputKind,
    /// tap: "x y". swipe: "x1 y1 x2 y2 [ms]". keyevent: names, as "BACK" or "DPAD_DOWN ENTER"
    args: String,
    /// image: points are read off your last screenshot
    #[serde(default)]
    space: Space,
    #[schemars(extend("default" = true))]
    observe: bool,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum InputKind {
    Tap,
    Swipe,
    Text,
    Keyevent,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Space {
    #[default]
    Screen,
    Image,
}

impl Input {
    fn kind(&self) -> Kind {
        [Kind::Tap, Kind::Swipe, Kind::Text, Kind::Keyevent][self.r#type as usize]
    }
}

impl Tool for Input {
    const SPEC: Spec = Spec::new("adb_input", Effect::Write).core().secrets(&["args"]);

    async fn intent(&self, _: &Call) -> Result<Intent> {
        let action = self.kind().parse(&self.args, self.observe)?;
        Ok(Intent { uses: self.kind().tool(&action).into_iter().collect(), ..Intent::new(Effect::Write) })
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let mut action = self.kind().parse(&self.args, self.observe)?;
        let vega = call.device().await?.vega().await?;
        match &mut action {
            Action::Tap(Spot::At(at)) if self.space == Space::Image => from_image(call, [at]).await?,
            Action::Swipe(from, to, _) if self.space == Space::Image => from_image(call, [from, to]).await?,
            _ => {}
        }
        match vega {
            Some(vega) => crate::tools::vega::perform(vega, action).await,
            None => perform(call, self.observe, action).await,
        }
    }
}

async fn from_image<const N: usize>(call: &Call, points: [&mut Point; N]) -> Result<()> {
    let viewport = *call.seen().await?.picture.lock();
    let viewport = viewport.ok_or_else(|| {
        Error::invalid("there is no screenshot of the touch screen to read points from, so nothing was done")
            .with_hint("take one with adb_screencap")
    })?;
    let device = call.device().await?;
    // A television does not turn.
    let size = if device.vega().await?.is_some() { None } else { device.window_state().await?.size };
    let size = size.unwrap_or(viewport.captured);
    points.into_iter().try_for_each(|point| viewport.to_screen(*point, size).map(|converted| *point = converted))
}

/// Hold a finger on a point. For a ref, use adb_batch_actions with long_press.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LongPress {
    #[serde(flatten)]
    at: Place,
    #[schemars(range(min = 300, max = 10_000), extend("default" = 1500))]
    duration_ms: u32,
    #[schemars(extend("default" = true))]
    observe: bool,
}

impl Tool for LongPress {
    const SPEC: Spec = Spec::new("adb_input_long_press", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        perform(call, self.observe, Action::LongPress(self.at.spot(), millis(self.duration_ms))).await
    }
}

/// Tap a point twice, quickly enough to count as a double tap.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DoubleTap {
    #[serde(flatten)]
    at: Place,
    #[schemars(range(min = 20, max = 500), extend("default" = 80))]
    interval_ms: u32,
    #[schemars(extend("default" = true))]
    observe: bool,
}

impl Tool for DoubleTap {
    const SPEC: Spec = Spec::new("adb_input_double_tap", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        perform(call, self.observe, Action::DoubleTap(self.at.spot(), millis(self.interval_ms))).await
    }
}

/// Pick something up at one point and drop it at another.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Drag {
    #[serde(flatten)]
    line: Line,
    #[schemars(range(min = 100, max = 10_000), extend("default" = 1000))]
    duration_ms: u32,
    #[schemars(extend("default" = true))]
    observe: bool,
}

impl Tool for Drag {
    const SPEC: Spec = Spec::new("adb_input_drag", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        let (from, to) = self.line.ends();
        perform(call, self.observe, Action::Drag(from, to, millis(self.duration_ms))).await
    }
}

/// Swipe fast enough that a list keeps scrolling.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fling {
    #[serde(flatten)]
    line: Line,
    #[schemars(range(min = 20, max = 200), extend("default" = 50))]
    duration_ms: u32,
    #[schemars(extend("default" = true))]
    observe: bool,
}

impl Tool for Fling {
    const SPEC: Spec = Spec::new("adb_input_fling", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        let (from, to) = self.line.ends();
        perform(call, self.observe, Action::Swipe(from, to, millis(self.duration_ms))).await
    }
}

/// Pinch with two fingers about a centre. A growing radius zooms in.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TwoFingers {
    #[schemars(range(max = 9999))]
    cx: u32,
    #[schemars(range(max = 9999))]
    cy: u32,
    #[schemars(range(min = 10, max = 2000))]
    start_radius: u32,
    #[schemars(range(min = 10, max = 2000))]
    end_radius: u32,
    #[schemars(range(min = 100, max = 5000), extend("default" = 500))]
    duration_ms: u32,
    /// Degrees from horizontal
    #[schemars(range(min = 0, max = 360), extend("default" = 90))]
    angle: f64,
    #[schemars(range(min = 5, max = 60), extend("default" = 20))]
    steps: u32,
    /// sendevent usually needs root; swipe is two separate swipes, which an app may not take for a pinch
    #[serde(default)]
    method: PinchMethod,
    #[schemars(extend("default" = true))]
    observe: bool,
}

impl Tool for TwoFingers {
    const SPEC: Spec = Spec::new("adb_input_pinch", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        let Self { angle, steps, method, .. } = self;
        let (center, radii) = (point(self.cx, self.cy), (self.start_radius, self.end_radius));
        let pinch = Pinch { center, radii, angle, duration: millis(self.duration_ms), steps, method };
        perform(call, self.observe, Action::Pinch(pinch)).await
    }
}

#[derive(Deserialize, JsonSchema)]
struct Place {
    #[schemars(range(max = 9999))]
    x: u32,
    #[schemars(range(max = 9999))]
    y: u32,
}

impl Place {
    fn spot(&self) -> Spot {
        Spot::At(point(self.x, self.y))
    }
}

#[derive(Deserialize, JsonSchema)]
struct Line {
    #[schemars(range(max = 9999))]
    x1: u32,
    #[schemars(range(max = 9999))]
    y1: u32,
    #[schemars(range(max = 9999))]
    x2: u32,
    #[schemars(range(max = 9999))]
    y2: u32,
}

impl Line {
    fn ends(&self) -> (Point, Point) {
        (point(self.x1, self.y1), point(self.x2, self.y2))
    }
}

#[derive(Serialize)]
struct Performed {
    done: String,
}

impl fmt::Display for Performed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.done)
    }
}

async fn perform(call: &Call, observe: bool, action: Action) -> Result<Reply> {
    let ui = call.device().await?.ui();
    let performing = async { ui.perform(&action).await.map(|done| Performed { done }) };
    call.act(observe, performing).await.map(Reply::from)
}
