//! Planning the D-pad presses that lead from one node to another.

use std::collections::{HashMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::{Node, Ref, Role, Snapshot};
use crate::android::{Bounds, input::Key};

/// A direction on the screen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(description = ""))]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Direction {
    Up,
    #[default]
    Down,
    Left,
    Right,
}

impl Direction {
    // Rows come first: a TV's rows often remember their own column, which later presses can put right.
    const ALL: [Self; 4] = [Self::Down, Self::Up, Self::Right, Self::Left];

    /// The D-pad key that moves the focus this way.
    pub fn key(self) -> Key {
        [Key::DPAD_UP, Key::DPAD_DOWN, Key::DPAD_LEFT, Key::DPAD_RIGHT][self as usize]
    }

    /// Turns `bounds` so that this direction points right.
    fn facing(self, Bounds { left, top, right, bottom }: Bounds) -> Bounds {
        match self {
            Self::Right => Bounds { left, top, right, bottom },
            Self::Left => Bounds { left: -right, top, right: -left, bottom },
            Self::Down => Bounds { left: top, top: left, right: bottom, bottom: right },
            Self::Up => Bounds { left: -bottom, top: left, right: -top, bottom: right },
        }
    }
}

/// Where presses were seen to lead. Apps may override the order that geometry suggests.
pub(super) type Moves = HashMap<(Ref, Direction), Ref>;

/// The fewest presses from `from` to `to`, by `seen` where it knows and else by the nodes' positions.
pub(super) fn plan(snapshot: &Snapshot, from: Ref, to: Ref, seen: &Moves) -> Option<Vec<Direction>> {
    let takes_focus = |node: &&Node| node.focusable && node.enabled && node.role != Role::List || node.focused;
    let stops: Vec<(Ref, Bounds)> =
        snapshot.listed().filter(takes_focus).filter_map(|node| Some((node.reference?, node.bounds))).collect();
    let places: HashMap<Ref, Bounds> = stops.iter().copied().collect();
    let mut paths = HashMap::from([(from, Vec::new())]);
    let mut queue = VecDeque::from([from]);
    while let Some(here) = queue.pop_front().filter(|_| !paths.contains_key(&to)) {
        for direction in Direction::ALL {
            let guess = || nearest(&stops, *places.get(&here)?, direction);
            if let Some(next) = seen.get(&(here, direction)).copied().or_else(guess)
                && !paths.contains_key(&next)
            {
                paths.insert(next, [&paths[&here][..], &[direction]].concat());
                queue.push_back(next);
            }
        }
    }
    paths.remove(&to)
}

/// As Android chooses: what lies straight ahead first, then by a distance that weighs the way ahead most.
fn nearest(stops: &[(Ref, Bounds)], from: Bounds, direction: Direction) -> Option<Ref> {
    let from = direction.facing(from);
    let turned = stops.iter().map(|(reference, bounds)| (*reference, direction.facing(*bounds)));
    let ahead = turned.filter(|(_, to)| to.left >= from.center().x && to.right > from.right);
    let cost = |to: &Bounds| {
        let aside = to.bottom <= from.top || to.top >= from.bottom;
        let (along, across) = (i64::from(to.left - from.right).max(0), i64::from(to.center().y - from.center().y));
        (aside, 13 * along * along + across * across)
    };
    ahead.min_by_key(|(_, to)| cost(to)).map(|(reference, _)| reference)
}

#[cfg(test)]
mod tests {
    use super::{super::testing::screen, Direction::*, *};

    fn route(from: &str, to: &str, seen: &[(&str, Direction, &str)]) -> Option<Vec<Direction>> {
        let tile = |n: i32| {
            let (x, y) = (n % 3 * 100, n / 3 * 100);
            format!("View '{n}' focusable clickable [{x},{y}][{},{}]\n", x + 90, y + 90)
        };
        let reference = |text: &str| text.parse().unwrap();
        let seen = seen.iter().map(|(from, direction, to)| ((reference(from), *direction), reference(to))).collect();
        plan(&screen(&(0..6).map(tile).collect::<String>()), reference(from), reference(to), &seen)
    }

    #[test]
    fn the_shortest_way_through_a_grid_is_found() {
        assert_eq!(route("e1", "e6", &[]).unwrap(), [Down, Right, Right]);
        assert_eq!(route("e6", "e2", &[]).unwrap(), [Up, Left]);
    }

    #[test]
    fn presses_seen_to_stick_are_avoided() {
        assert_eq!(route("e1", "e4", &[("e1", Down, "e1")]).unwrap(), [Right, Down, Left]);
        assert_eq!(route("e1", "e4", &[("e1", Down, "e1"), ("e1", Right, "e1")]), None);
    }
}
