//! An action written as a type and a line of arguments.

use std::{ops::RangeInclusive, time::Duration};

use crate::{
    android::{
        Point,
        input::{Key, Pinch},
        ui::{Action, Spot, Typing},
    },
    tools::{prelude::*, secrets},
};

const FARTHEST: u32 = 10_000;
const LONGEST_MS: u32 = 10_000;
const LONGEST_TEXT: usize = 5000;
const MOST_KEYS: usize = 200;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Tap,
    Text,
    Secret,
    Keyevent,
    Back,
    Home,
    Swipe,
    Fling,
    LongPress,
    DoubleTap,
    Drag,
    Pinch,
    Sleep,
}

impl Kind {
    /// Reads the arguments. Text is read back if `read_back`.
    pub fn parse(self, args: &str, read_back: bool) -> Result<Action> {
        let words: Vec<&str> = args.split([' ', ',', '\t', '\n']).filter(|word| !word.is_empty()).collect();
        let wrong = |form: &str| Error::invalid(format!("`args` must be {form}, so nothing was done"));
        let at_spot = || wrong("\"x y\" with numbers 0..10000, or a ref");
        let stroke = |make: fn(Point, Point, Duration) -> Action, usual_ms| {
            let ([x1, y1, x2, y2], lasts) =
                timed(&words, usual_ms).ok_or_else(|| wrong("\"x1 y1 x2 y2 [ms]\" with numbers 0..10000"))?;
            Ok(make(point(x1, y1), point(x2, y2), lasts))
        };
        match self {
            Self::Tap => spot(&words).map(Action::Tap).ok_or_else(at_spot),
            Self::DoubleTap => spot(&words).map(|spot| Action::DoubleTap(spot, millis(80))).ok_or_else(at_spot),
            Self::LongPress => {
                let for_a_time = || {
                    let (last, rest) = words.split_last()?;
                    spot(rest).zip(number(last, 1..=LONGEST_MS))
                };
                let held = spot(&words).map(|spot| (spot, 1500)).or_else(for_a_time);
                held.map(|(spot, ms)| Action::LongPress(spot, millis(ms)))
                    .ok_or_else(|| wrong("\"x y [ms]\" with numbers 0..10000, or \"ref [ms]\""))
            }
            Self::Swipe => stroke(Action::Swipe, 300),
            Self::Fling => stroke(Action::Swipe, 50),
            Self::Drag => stroke(Action::Drag, 1000),
            Self::Pinch => {
                let ([x, y, from, to], duration) =
                    timed(&words, 500).ok_or_else(|| wrong("\"cx cy r1 r2 [ms]\" with numbers 0..10000"))?;
                Ok(Action::Pinch(Pinch { duration, ..Pinch::new(point(x, y), from, to) }))
            }
            Self::Keyevent if !(1..=MOST_KEYS).contains(&words.len()) => Err(wrong("1 to 200 keys, such as BACK")),
            Self::Keyevent => words.iter().map(|word| word.parse()).collect::<Result<_>>().map(Action::Keys),
            Self::Back | Self::Home if !words.is_empty() => Err(wrong("left out")),
            Self::Back => Ok(Action::Keys(vec![Key::BACK])),
            Self::Home => Ok(Action::Keys(vec![Key::HOME])),
            Self::Text if !(1..=LONGEST_TEXT).contains(&args.chars().count()) => Err(wrong("1 to 5000 characters")),
            Self::Text => Ok(Action::Type(Typing::text(args).read_back(read_back))),
            Self::Secret => Ok(Action::Type(Typing::secret(secrets::named(args)?).read_back(read_back))),
            Self::Sleep => number(args.trim(), 0..=LONGEST_MS)
                .map(|ms| Action::Sleep(millis(ms)))
                .ok_or_else(|| wrong("milliseconds, 0..10000")),
        }
    }

    /// The tool whose work `action`, which is of this kind, does.
    pub fn tool(self, action: &Action) -> Option<&'static str> {
        Some(match self {
            Self::Tap if matches!(action, Action::Tap(Spot::Node(_))) => "adb_tap_element",
            Self::Tap | Self::Swipe | Self::Keyevent | Self::Back | Self::Home => "adb_input",
            Self::Text | Self::Secret => "adb_input_text",
            Self::Fling => "adb_input_fling",
            Self::LongPress => "adb_input_long_press",
            Self::DoubleTap => "adb_input_double_tap",
            Self::Drag => "adb_input_drag",
            Self::Pinch => "adb_input_pinch",
            Self::Sleep => return None,
        })
    }
}

pub fn point(x: u32, y: u32) -> Point {
    Point { x: x as i32, y: y as i32 }
}

pub fn millis(count: u32) -> Duration {
    Duration::from_millis(count.into())
}

/// Models often give the centre of a box, which may end in .5.
fn number(word: &str, range: RangeInclusive<u32>) -> Option<u32> {
    word.parse::<f64>().ok().filter(|it| *it >= 0.0).map(|it| it.round() as u32).filter(|it| range.contains(it))
}

fn spot(words: &[&str]) -> Option<Spot> {
    match words {
        [reference] => reference.parse().ok().map(Spot::Node),
        [x, y] => Some(Spot::At(point(number(x, 0..=FARTHEST)?, number(y, 0..=FARTHEST)?))),
        _ => None,
    }
}

/// Four numbers, and perhaps a time.
fn timed(words: &[&str], usual_ms: u32) -> Option<([u32; 4], Duration)> {
    let ([a, b, c, d], rest) =
        words.split_first_chunk().map(|(four, rest)| (four.map(|it| number(it, 0..=FARTHEST)), rest))?;
    let ms = match rest {
        [] => usual_ms,
        [ms] => number(ms, 1..=LONGEST_MS)?,
        _ => return None,
    };
    Some(([a?, b?, c?, d?], millis(ms)))
}
