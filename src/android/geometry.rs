//! Points and rectangles in screen pixels, in the current rotation: the space of taps and of the UI tree.

use std::fmt;

use serde::Serialize;

/// A place on the screen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub struct Point {
    /// Pixels from the left edge.
    pub x: i32,
    /// Pixels from the top edge.
    pub y: i32,
}

impl From<(i32, i32)> for Point {
    fn from((x, y): (i32, i32)) -> Self {
        Self { x, y }
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}

/// A rectangle. Its right and bottom edges lie just outside it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Serialize)]
#[allow(missing_docs)]
pub struct Bounds {
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
}

impl Bounds {
    /// Reads the first four numbers of text such as `[0,63][1080,2400]`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        // Far beyond any screen, and small enough that no sum of edges overflows.
        const FARTHEST: i64 = 1 << 20;
        let mut numbers = text.split(|c: char| !c.is_ascii_digit() && c != '-').filter(|word| !word.is_empty());
        let mut next = || Some(numbers.next()?.parse::<i64>().ok()?.clamp(-FARTHEST, FARTHEST) as i32);
        Some(Self { left: next()?, top: next()?, right: next()?, bottom: next()? })
    }

    /// Pixels across.
    pub fn width(self) -> i32 {
        self.right - self.left
    }

    /// Pixels down.
    pub fn height(self) -> i32 {
        self.bottom - self.top
    }

    /// The number of pixels inside.
    pub fn area(self) -> i64 {
        i64::from(self.width().max(0)) * i64::from(self.height().max(0))
    }

    /// The middle.
    pub fn center(self) -> Point {
        self.at_percent(50, 50)
    }

    /// The point that lies these shares of the way across and down.
    pub fn at_percent(self, across: i32, down: i32) -> Point {
        Point { x: self.left + self.width() * across / 100, y: self.top + self.height() * down / 100 }
    }

    /// Whether `point` is inside.
    pub fn contains(self, point: Point) -> bool {
        (self.left..self.right).contains(&point.x) && (self.top..self.bottom).contains(&point.y)
    }

    /// The part that is also in `other`, if there is one.
    pub fn overlap(self, other: Self) -> Option<Self> {
        let (left, top) = (self.left.max(other.left), self.top.max(other.top));
        let (right, bottom) = (self.right.min(other.right), self.bottom.min(other.bottom));
        Some(Self { left, top, right, bottom }).filter(|both| both.area() > 0)
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{},{}][{},{}]", self.left, self.top, self.right, self.bottom)
    }
}
