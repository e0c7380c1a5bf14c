//! Scrolling until something shows.

use std::{fmt, time::Duration};

use serde::Serialize;

use super::{Direction, Node, Selector, Snapshot, Ui, wait::ensure_in_front};
use crate::{
    Code, Error, Result,
    android::{Bounds, Point},
};

/// Slow enough that the list coasts less than the part of a page that a swipe leaves in view.
const SWIPE: Duration = Duration::from_millis(800);

/// A node that scrolling brought into view.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scrolled {
    /// The best match.
    pub node: Node,
    /// The number of swipes.
    pub scrolls: u32,
    /// Where it was then tapped, if it was.
    pub tapped_at: Option<Point>,
}

impl fmt::Display for Scrolled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.tapped_at.is_some() { "Tapped" } else { "Found" };
        write!(f, "{verb} {} after {}.", self.node.title(), crate::counted(self.scrolls as usize, "scroll"))
    }
}

impl Ui<'_> {
    /// Scrolls the largest list towards `direction` until something matches, or the content stops moving.
    pub async fn scroll_to(&self, selector: &Selector, direction: Direction, most_scrolls: u32) -> Result<Scrolled> {
        selector.check()?;
        let mut snapshot = self.snapshot().await?;
        let (mut scrolls, mut stuck) = (0, false);
        loop {
            ensure_in_front(&snapshot)?;
            if let Some(node) = snapshot.find_best(selector).into_iter().find(|node| node.bounds.area() > 0) {
                return Ok(Scrolled { node: node.clone(), scrolls, tapped_at: None });
            }
            if stuck || scrolls == most_scrolls {
                let (end, hint) = match stuck {
                    true => ("the content moves no further", "try the other direction, or other words"),
                    false => ("there may be more", "call again to go on"),
                };
                let cause = format!("nothing matches {selector} after {scrolls} scrolls; {end}");
                return Err(Error::new(Code::ElementNotFound, cause).with_hint(hint));
            }
            // A swipe across the keyboard would type a word.
            if snapshot.window().keyboard.is_some() && self.device.input().hide_keyboard().await? {
                snapshot = self.dump().await?;
            }
            let (from, to) = swipe_within(scrolling_area(&snapshot, direction), direction);
            self.device.input().swipe(from, to, SWIPE).await?;
            let before = std::mem::replace(&mut snapshot, self.dump().await?);
            (scrolls, stuck) = (scrolls + 1, snapshot.looks_like(&before));
        }
    }
}

fn scrolling_area(snapshot: &Snapshot, direction: Direction) -> Bounds {
    let sideways = matches!(direction, Direction::Left | Direction::Right);
    let lists = snapshot.nodes().iter().filter(|node| node.scrollable);
    let along_the_axis = |node: &Node| match node.class_is(&["HorizontalScrollView", "HorizontalGridView", "ViewPager"])
    {
        true => sideways,
        false => !sideways || !node.class_is(&["ScrollView", "ListView", "VerticalGridView"]),
    };
    let area =
        lists.max_by_key(|node| (along_the_axis(node), node.bounds.area())).unwrap_or(&snapshot.nodes()[0]).bounds;
    let keyboard_top = snapshot.window().keyboard.map(|keyboard| keyboard.top).filter(|top| *top > area.top);
    Bounds { bottom: keyboard_top.map_or(area.bottom, |top| top.min(area.bottom)), ..area }
}

/// The finger moves against the direction, and keeps clear of the edges, where system gestures begin.
fn swipe_within(area: Bounds, direction: Direction) -> (Point, Point) {
    let (across, down) = [(0, -25), (0, 25), (-25, 0), (25, 0)][direction as usize];
    (area.at_percent(50 + across, 50 + down), area.at_percent(50 - across, 50 - down))
}
