//! Several actions in a row, such as filling in a form.

use std::{fmt, time::Duration};

use serde::{Serialize, Serializer};
use tokio::time::sleep;

use super::{Ref, Typing, Ui, observe::OrError};
use crate::{
    Code, Error, Result,
    android::{
        Point,
        input::{Key, Pinch, PinchMethod},
    },
};

/// A place to touch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spot {
    /// These coordinates.
    At(Point),
    /// Wherever this node is when its turn comes.
    Node(Ref),
}

/// One thing to do.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Action {
    /// A tap.
    Tap(Spot),
    /// Two taps, this far apart.
    DoubleTap(Spot, Duration),
    /// A touch that is held this long.
    LongPress(Spot, Duration),
    /// A swipe from one point to another.
    Swipe(Point, Point, Duration),
    /// A drag and drop from one point to another.
    Drag(Point, Point, Duration),
    /// A pinch.
    Pinch(Pinch),
    /// Key presses.
    Keys(Vec<Key>),
    /// Typing.
    Type(Typing),
    /// Nothing, for this long.
    Sleep(Duration),
}

/// What became of each step of a batch, in order. Steps after a failure that stopped it are missing.
#[derive(Debug, Clone, Serialize)]
pub struct Batch {
    /// What each step did, in words.
    #[serde(serialize_with = "each_or_error")]
    pub steps: Vec<Result<String>>,
    /// The number of steps that were not run.
    pub skipped: usize,
}

fn each_or_error<S: Serializer>(steps: &[Result<String>], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(steps.iter().map(OrError::from))
}

impl Batch {
    /// The batch if every step succeeded, and else an error that has the first failure's code and tells of all steps.
    pub fn checked(self) -> Result<Self> {
        let Some(first) = self.steps.iter().find_map(|step| step.as_ref().err()) else { return Ok(self) };
        let error = Error::new(first.code(), format!("a step failed.\n{self}"));
        Err(first.hint().into_iter().fold(error, Error::with_hint))
    }
}

impl fmt::Display for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::new();
        for (number, step) in (1..).zip(&self.steps) {
            lines.push(match step {
                Ok(done) => format!("{number}. {done}"),
                Err(error) => format!("{number}. Failed: {}", error.message()),
            });
        }
        lines.extend((self.skipped > 0).then(|| format!("Not run: the last {}.", self.skipped)));
        f.write_str(&lines.join("\n"))
    }
}

impl Ui<'_> {
    /// Does one action and says what was done. A ref is checked first, as for [`tap`](Self::tap).
    pub async fn perform(&self, action: &Action) -> Result<String> {
        let input = self.device.input();
        let find = async |spot: &Spot| match *spot {
            Spot::At(point) => Ok((point.to_string(), point)),
            Spot::Node(reference) => self.locate(reference).await.map(|(node, point)| (node.title(), point)),
        };
        Ok(match action {
            Action::Tap(spot) => {
                let (name, point) = find(spot).await?;
                input.tap(point).await.map(|()| format!("Tapped {name}."))?
            }
            Action::DoubleTap(spot, interval) => {
                let (name, point) = find(spot).await?;
                input.double_tap(point, *interval).await.map(|()| format!("Double-tapped {name}."))?
            }
            Action::LongPress(spot, duration) => {
                let (name, point) = find(spot).await?;
                input.long_press(point, *duration).await.map(|()| format!("Long-pressed {name}."))?
            }
            Action::Swipe(from, to, duration) => {
                input.swipe(*from, *to, *duration).await.map(|()| format!("Swiped from {from} to {to}."))?
            }
            Action::Drag(from, to, duration) => match input.drag(*from, *to, *duration).await? {
                true => format!("Dragged from {from} to {to}."),
                false => format!("Swiped slowly from {from} to {to}; this Android has no drag command."),
            },
            Action::Pinch(pinch) => match input.pinch(*pinch).await? {
                PinchMethod::Swipe => "Sent two swipes at once. This is best effort: they are not one gesture.".into(),
                PinchMethod::Monkey => "Pinched, through monkey.".into(),
                _ => "Pinched, through the touchscreen.".into(),
            },
            Action::Keys(keys) => input.press(keys).await.map(|()| pressed(keys))?,
            Action::Type(typing) => self.type_text(typing.clone()).await?.to_string(),
            Action::Sleep(duration) => {
                sleep(*duration).await;
                format!("Waited {} ms.", duration.as_millis())
            }
        })
    }

    /// Does each action, then pauses for the time beside it. Nothing is done if a ref is unknown or
    /// some text cannot be typed.
    pub async fn perform_all(&self, steps: &[(Action, Duration)], stop_on_error: bool) -> Result<Batch> {
        for (action, _) in steps {
            match action {
                Action::Type(typing) => drop(self.route_for(typing).await?),
                Action::Tap(Spot::Node(node))
                | Action::DoubleTap(Spot::Node(node), _)
                | Action::LongPress(Spot::Node(node), _) => self.ensure_issued(*node)?,
                _ => {}
            }
        }
        let (mut done, mut just_tapped) = (Vec::new(), None);
        let both_keys = |a: &(Action, _), b: &(Action, _)| matches!((&a.0, &b.0), (Action::Keys(_), Action::Keys(_)));
        for run in steps.chunk_by(both_keys) {
            let tapped_before = just_tapped.take();
            let outcome = match run {
                [(Action::Tap(Spot::Node(reference)), _)] => self.tap(*reference).await.map(|tapped| {
                    let said = tapped.to_string();
                    just_tapped = Some(tapped.node);
                    vec![said]
                }),
                [(Action::Type(typing), _)] => {
                    self.type_after_tap(tapped_before, typing.clone()).await.map(|typed| vec![typed.to_string()])
                }
                [(action, _)] => self.perform(action).await.map(|said| vec![said]),
                keys => self.press_run(keys).await,
            };
            let stops = |error: &Error| stop_on_error || error.code() == Code::ConnectionLost;
            let stop = outcome.as_ref().is_err_and(stops);
            match outcome {
                Ok(said) => done.extend(said.into_iter().map(Ok)),
                Err(error) => done.extend(run.iter().map(|_| Err(error.clone()))),
            }
            if stop || done.len() == steps.len() {
                break;
            }
            sleep(run[run.len() - 1].1).await;
        }
        Ok(Batch { skipped: steps.len() - done.len(), steps: done })
    }

    /// Key steps in a row go in one command, so that a remote control's timing holds.
    async fn press_run(&self, run: &[(Action, Duration)]) -> Result<Vec<String>> {
        let (mut timed, mut said) = (Vec::new(), Vec::new());
        for (action, pause) in run {
            let Action::Keys(keys) = action else { continue };
            said.push(pressed(keys));
            timed.extend(keys.iter().map(|key| (*key, Duration::ZERO)));
            timed.last_mut().filter(|_| said.len() < run.len()).into_iter().for_each(|last| last.1 = *pause);
        }
        self.device.input().press_timed(&timed).await.map(|()| said)
    }
}

fn pressed(keys: &[Key]) -> String {
    format!("Pressed {}.", Key::describe(keys))
}
