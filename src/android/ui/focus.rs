//! Moving the focus with the D-pad, for TVs and cars, whose apps often ignore touch.

use std::{fmt, sync::Arc};

use serde::Serialize;

use super::{
    Direction, Node, Ref, Snapshot, Target, Ui,
    dpad::{Moves, plan},
};
use crate::{Code, Error, Result, android::input::Key};

/// A node that was seen to take the focus.
#[derive(Debug, Clone, Serialize)]
pub struct Focused {
    /// The node.
    pub node: Node,
    /// The presses that led there.
    pub keys: Vec<Key>,
    /// Whether the centre key was then pressed.
    pub selected: bool,
}

impl fmt::Display for Focused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.selected { "Focused and selected" } else { "Focused" };
        write!(f, "{verb} {} ({}).", self.node.title(), Key::describe(&self.keys))
    }
}

impl Ui<'_> {
    /// As [`focus`](Self::focus), and then presses the centre key.
    pub async fn select(&self, target: impl Into<Target>, most_moves: usize) -> Result<Focused> {
        let focused = self.focus(target, most_moves).await?;
        self.device.input().press(&[Key::DPAD_CENTER]).await.map(|()| Focused { selected: true, ..focused })
    }

    /// Moves the focus to a node in at most `most_moves` presses, checking where each run of presses lands.
    pub async fn focus(&self, target: impl Into<Target>, most_moves: usize) -> Result<Focused> {
        let target = target.into();
        let mut snapshot = self.snapshot_for(&target).await?;
        let goal = focus_stop(&snapshot, self.resolve(&snapshot, &target)?)?;
        let (mut keys, mut seen) = (Vec::new(), Moves::new());
        // Once a run has gone astray, single presses find out where each leads.
        let mut one_at_a_time = false;
        loop {
            let here = snapshot.focused().and_then(|node| node.reference);
            let stopped = |reason: &str| stopped(reason, &snapshot, &keys);
            if let Some(node) = snapshot.get(goal).filter(|_| here == Some(goal)) {
                return Ok(Focused { node: node.clone(), keys, selected: false });
            }
            let mut run = match here {
                _ if snapshot.get(goal).is_none() => return Err(stopped("the target left the screen")),
                Some(here) => plan(&snapshot, here, goal, &seen)
                    .ok_or_else(|| stopped("the focus sticks or goes in circles, and no way to the target is left"))?,
                // In touch mode nothing has the focus until a key is pressed.
                None if keys.is_empty() => vec![Direction::Down],
                None => return Err(stopped("nothing on this screen shows that it has the focus")),
            };
            run.truncate(if one_at_a_time { 1 } else { usize::MAX }.min(most_moves - keys.len()));
            if run.is_empty() {
                return Err(stopped("the limit on moves was reached"));
            }
            let presses: Vec<Key> = run.iter().map(|direction| direction.key()).collect();
            self.device.input().press(&presses).await?;
            keys.extend(presses);
            snapshot = self.dump().await?;
            let landed = snapshot.focused().and_then(|node| node.reference);
            if let (Some(here), [direction], Some(landed)) = (here, &run[..], landed) {
                seen.insert((here, *direction), landed);
            }
            one_at_a_time |= here.is_some();
        }
    }
}

/// The node that takes the focus for `node`: itself, or the card around it.
fn focus_stop(snapshot: &Arc<Snapshot>, node: &Node) -> Result<Ref> {
    let mut outwards = std::iter::successors(Some(node), |inner| snapshot.parent(inner));
    let stop = outwards.find(|node| (node.focusable || node.focused) && !node.scrollable).filter(|stop| stop.enabled);
    stop.and_then(|stop| stop.reference).ok_or_else(|| {
        Error::invalid(format!("{} cannot take the focus", node.title())).with_hint("name a button, item or field")
    })
}

fn stopped(reason: &str, snapshot: &Snapshot, keys: &[Key]) -> Error {
    let here = snapshot.focused().map_or("nothing".into(), Node::title);
    Error::new(
        Code::VerifyFailed,
        format!("{reason}. The focus is on {here} ({}); nothing was selected", Key::describe(keys)),
    )
    .with_hint("press keys yourself with adb_input, which tells where the focus lands")
}
