//! Finding the one node that an action is meant for, and tapping it. In doubt, nothing is tapped.

use std::{fmt, sync::Arc};

use serde::Serialize;

use super::{Node, Ref, Selector, Snapshot, Ui, look::State, wait::ensure_in_front};
use crate::{
    Code, Error, Result,
    android::{Point, WindowState},
};

const CANDIDATES_SHOWN: usize = 20;

/// Names one node.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    /// The node that had this ref in a snapshot, if it is still there.
    Ref(Ref),
    /// The only best match.
    Match(Selector),
    /// One of several best matches, counting from 0.
    Nth(Selector, usize),
}

impl From<Ref> for Target {
    fn from(reference: Ref) -> Self {
        Self::Ref(reference)
    }
}

impl From<Selector> for Target {
    fn from(selector: Selector) -> Self {
        Self::Match(selector)
    }
}

/// A tap that was delivered.
#[derive(Debug, Clone, Serialize)]
pub struct Tapped {
    /// The node, as it was before the tap.
    pub node: Node,
    /// Where it was tapped.
    pub point: Point,
}

impl fmt::Display for Tapped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tapped {} at {},{}.", self.node.title(), self.point.x, self.point.y)
    }
}

impl Ui<'_> {
    /// Taps a node, having made sure that it is on the screen, enabled, and not under the keyboard.
    pub async fn tap(&self, target: impl Into<Target>) -> Result<Tapped> {
        let target = target.into();
        self.tap_in(self.snapshot_for(&target).await?, &target).await
    }

    pub(super) async fn tap_in(&self, snapshot: Arc<Snapshot>, target: &Target) -> Result<Tapped> {
        let (node, point) = self.reach(snapshot, target).await?;
        self.device.input().tap(point).await?;
        Ok(Tapped { node, point })
    }

    /// The node and a point at which a touch reaches it. Hides the keyboard if that is in the way.
    pub async fn locate(&self, target: impl Into<Target>) -> Result<(Node, Point)> {
        let target = target.into();
        self.reach(self.snapshot_for(&target).await?, &target).await
    }

    /// The snapshot to find `target` in.
    pub(super) async fn snapshot_for(&self, target: &Target) -> Result<Arc<Snapshot>> {
        if let Target::Ref(reference) = target {
            self.ensure_issued(*reference)?;
        }
        self.snapshot().await
    }

    /// A ref that was guessed, or comes from another process, could be given to any node of the next snapshot.
    pub(super) fn ensure_issued(&self, reference: Ref) -> Result<()> {
        let identity = self.device.state::<State>().refs.lock().identity(reference);
        identity.map(drop).ok_or_else(|| {
            Error::new(Code::StaleTarget, format!("{reference} is not a ref of this device, so nothing was done"))
                .with_hint("take a ref from adb_ui_dump, or name the element by text. Refs end with the process")
        })
    }

    async fn reach(&self, snapshot: Arc<Snapshot>, target: &Target) -> Result<(Node, Point)> {
        let found = self.resolve(&snapshot, target);
        let (target, in_the_way) = match &found {
            Ok(node) => {
                let same_node = node.reference.map_or_else(|| target.clone(), Target::Ref);
                // With no word from the window manager, a focused field may have a keyboard anywhere.
                let unknown =
                    *snapshot.window() == WindowState::default() && snapshot.focused().is_some_and(Node::is_editable);
                (same_node, unknown || snapshot.window().keyboard_covers(snapshot.tap_point(node)))
            }
            // A window that shrinks for the keyboard drops what no longer fits.
            Err(error) => {
                (target.clone(), error.code() == Code::StaleTarget && self.left_for_keyboard(&snapshot, target))
            }
        };
        if !in_the_way {
            return touchable(&snapshot, found?);
        }
        self.device.input().hide_keyboard().await?;
        let snapshot = self.dump().await?;
        touchable(&snapshot, self.resolve(&snapshot, &target)?)
    }

    fn left_for_keyboard(&self, snapshot: &Snapshot, target: &Target) -> bool {
        let Target::Ref(reference) = target else { return false };
        let identity = self.device.state::<State>().refs.lock().identity(*reference);
        identity.is_some_and(|identity| snapshot.window().keyboard_covers(identity.bounds.center()))
    }

    pub(super) fn resolve<'s>(&self, snapshot: &'s Snapshot, target: &Target) -> Result<&'s Node> {
        ensure_in_front(snapshot)?;
        let (selector, index) = match target {
            Target::Ref(reference) => return snapshot.get(*reference).ok_or_else(|| self.lost(snapshot, *reference)),
            Target::Match(selector) => (selector, None),
            Target::Nth(selector, index) => (selector, Some(*index)),
        };
        selector.check()?;
        match (&snapshot.find_best(selector)[..], index) {
            ([], _) => Err(with_screen(Code::ElementNotFound, format_args!("nothing matches {selector}"), snapshot)
                .with_hint("use one of these refs, or scroll to it (adb_scroll_until)")),
            ([only], None) => Ok(only),
            (several, None) => Err(ambiguous(snapshot, selector, several)),
            (several, Some(index)) => several.get(index).copied().ok_or_else(|| {
                let cause =
                    format!("index {index} is past the matches of {selector}:{}", candidates(snapshot, several));
                Error::new(Code::ElementNotFound, cause).with_hint("the first is index 0")
            }),
        }
    }

    fn lost(&self, snapshot: &Snapshot, reference: Ref) -> Error {
        let identity = self.device.state::<State>().refs.lock().identity(reference);
        let twins = identity.map(|identity| snapshot.resembling(identity)).unwrap_or_default();
        if twins.len() > 1 {
            return ambiguous(snapshot, reference, &twins);
        }
        with_screen(Code::StaleTarget, format_args!("{reference} is no longer on the screen"), snapshot)
            .with_hint("use one of these refs")
    }
}

fn touchable(snapshot: &Snapshot, node: &Node) -> Result<(Node, Point)> {
    let point = snapshot.tap_point(node);
    let (obstacle, remedy) = match () {
        () if !node.enabled => ("is disabled", "do what enables it first, such as filling in the form"),
        () if node.bounds.area() == 0 => ("has no area on the screen", "scroll it into view"),
        () if snapshot.window().keyboard_covers(point) => ("is under a keyboard that will not hide", "scroll it up"),
        () => return Ok((node.clone(), point)),
    };
    Err(Error::invalid(format!("{} {obstacle}, so it was not touched", node.title())).with_hint(remedy))
}

/// An error that did nothing and shows the screen, which saves the caller a look.
pub(super) fn with_screen(code: Code, cause: impl fmt::Display, snapshot: &Snapshot) -> Error {
    Error::new(code, format!("{cause}, so nothing was done.\n{snapshot}"))
}

fn ambiguous(snapshot: &Snapshot, wanted: impl fmt::Display, nodes: &[&Node]) -> Error {
    let cause = format!("{} nodes match {wanted}, so nothing was done:{}", nodes.len(), candidates(snapshot, nodes));
    Error::new(Code::AmbiguousTarget, cause).with_hint("use the ref of the one you mean")
}

/// A line for each node, with its place and the named control around it.
pub(super) fn candidates(snapshot: &Snapshot, nodes: &[&Node]) -> String {
    let line = |node: &&Node| {
        let mut around = std::iter::successors(snapshot.parent(node), |outer| snapshot.parent(outer));
        let row = around.find(|outer| !outer.name.is_empty()).map(|row| format!(" in {}", row.title()));
        format!("\n{node} at {}{}", node.center(), row.unwrap_or_default())
    };
    nodes.iter().take(CANDIDATES_SHOWN).map(line).collect()
}
