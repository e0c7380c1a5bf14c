//! What the window manager knows: focus, size, rotation, the keyboard and the lock screen.

use serde::Serialize;

use super::{Bounds, Point};
use crate::{Device, Result, command};

const FLAG_SECURE: u32 = 0x2000;
/// Window types, by name and, as Android 8 and earlier print them, by number.
const ACTIVITY: &[&str] = &["BASE_APPLICATION", "1", "APPLICATION_STARTING", "3"];
const KEYBOARD: &[&str] = &["INPUT_METHOD", "2011"];
const BARS: &[&str] = &["STATUS_BAR", "2000", "NAVIGATION_BAR", "2019"];
const SHADE: &[&str] = &["NOTIFICATION_SHADE"];

/// The state of the main display's windows. What the device did not say is `None`.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct WindowState {
    /// The window that keys go to. There is none during a transition.
    pub focus: Option<Window>,
    /// The activity in front, as `package/class`. A system dialog may lie over it.
    pub activity: Option<String>,
    /// Width and height in the current rotation: the space of taps.
    pub size: Option<(u32, u32)>,
    /// Quarter turns from the natural orientation.
    pub rotation: Option<u8>,
    /// What the keyboard covers, while it is up.
    pub keyboard: Option<Bounds>,
    /// Whether the lock screen is showing.
    pub locked: Option<bool>,
    /// Whether a visible window forbids screenshots.
    pub protected: bool,
    #[serde(skip)]
    pub(crate) bars: Vec<Bounds>,
}

/// One window.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Window {
    /// `package/class` for an activity and its dialogs, else a name such as `NotificationShade`.
    pub title: String,
    /// The app that owns it.
    pub package: Option<String>,
    /// Whether it is a dialog or a menu.
    pub is_dialog: bool,
    #[serde(skip)]
    token: String,
}

impl Window {
    /// The package in its title, if it belongs to an activity.
    pub fn app(&self) -> Option<&str> {
        self.title.split_once('/').map(|(package, _)| package).filter(|package| !package.contains([' ', ':']))
    }

    /// Its title, with the class relative to the package.
    pub fn short_title(&self) -> String {
        match self.app() {
            Some(app) => self.title.replacen(&format!("/{app}."), "/.", 1),
            None => self.title.clone(),
        }
    }
}

impl Device {
    /// Reads the state of the main display's windows.
    pub async fn window_state(&self) -> Result<WindowState> {
        Ok(WindowState::parse(&self.query(command!("dumpsys", "window")).await?))
    }
}

impl WindowState {
    /// Whether a touch at `point` would go to the keyboard.
    pub fn keyboard_covers(&self, point: Point) -> bool {
        self.keyboard.is_some_and(|keyboard| keyboard.contains(point))
    }

    /// Names the focused window. An activity keeps its name when it is made anew, but each dialog has its own.
    pub(crate) fn scope(&self) -> String {
        let name = |focus: &Window| format!("{} {}", focus.title, if focus.is_dialog { &focus.token } else { "" });
        self.focus.as_ref().map(name).unwrap_or_default()
    }

    pub(crate) fn parse(dump: &str) -> Self {
        // The dump begins with a copy of itself from the time of the last ANR.
        let dump = &dump[dump.rfind("WINDOW MANAGER POLICY STATE").unwrap_or(0)..];
        let mut state = Self::default();
        let mut on_main_display = true;
        for line in dump.lines().map(str::trim) {
            if line.starts_with("WINDOW MANAGER ") || line.starts_with("Display: mDisplayId=") {
                on_main_display = field(line, "mDisplayId=").is_none_or(|id| id == "0");
            } else if on_main_display {
                state.read_line(line);
            }
        }
        for block in dump.split("\n  Window #").skip(1) {
            let block = &block[..block.find("mGlobalConfiguration=").unwrap_or(block.len())];
            if field(block, "mDisplayId=").is_none_or(|id| id == "0") {
                state.read_window(block);
            }
        }
        state
    }

    fn read_line(&mut self, line: &str) {
        if let Some(rest) = line.strip_prefix("mCurrentFocus=") {
            let window = |(token, title): (&str, &str)| Window {
                title: title.into(),
                package: None,
                is_dialog: false,
                token: token.into(),
            };
            self.focus = token_and_title(rest).map(window);
        } else if line.starts_with("mFocusedApp=") {
            self.activity = activity_record(line).map(Into::into);
        } else if line.starts_with("init=") {
            let size = field(line, "cur=").and_then(|size| size.split_once('x'));
            let side = |text: &str| text.parse::<u16>().ok().filter(|side| *side > 0).map(u32::from);
            self.size = size.and_then(|(width, height)| side(width).zip(side(height)));
        } else if line.starts_with("mRotation=") {
            self.rotation = match field(line, "mRotation=").unwrap_or_default().strip_prefix("ROTATION_") {
                Some(degrees) => degrees.parse::<u16>().ok().map(|degrees| (degrees / 90 % 4) as u8),
                None => field(line, "mRotation=").and_then(|turns| turns.parse().ok()),
            };
        } else if line.starts_with("mIsShowing=") || line.starts_with("showing=") || line.starts_with("mShowingLock") {
            let showing = line.split([' ', '=']).nth(1).and_then(|value| value.parse().ok());
            self.locked = self.locked.or(showing);
        }
    }

    fn read_window(&mut self, block: &str) {
        let is = |types: &[&str]| field(block, "ty=").is_some_and(|kind| types.contains(&kind));
        let token = block.lines().next().and_then(token_and_title).map(|(token, _)| token);
        if let Some(focus) = self.focus.as_mut().filter(|focus| Some(&*focus.token) == token) {
            focus.package = field(block, "package=").map(Into::into);
            focus.is_dialog = field(block, "ty=").is_some() && ![ACTIVITY, BARS, SHADE].into_iter().any(is);
        }
        let drawn = || block.contains("mHasSurface=true") && !block.contains("mPolicyVisibility=false");
        if !field(block, "isVisible=").map_or_else(drawn, |visible| visible == "true") {
            return;
        }
        let frame = field(block, "mFrame=").or_else(|| field(block, "frame=")).and_then(Bounds::parse);
        if is(KEYBOARD) {
            const ANYWHERE: Bounds = Bounds { left: 0, top: 0, right: 1 << 20, bottom: 1 << 20 };
            self.keyboard = Some(touchable_region(block).or(frame).unwrap_or(ANYWHERE));
        } else if is(BARS) {
            // Before Android 11 the status bar's window grows to hold the notification shade.
            self.bars.extend(frame.filter(|bar| bar.width().max(bar.height()) >= 4 * bar.width().min(bar.height())));
        }
        self.protected |= match field(block, "fl=").and_then(|flags| flags.strip_prefix('#')) {
            Some(hex) => u32::from_str_radix(hex.trim_end_matches('}'), 16).is_ok_and(|flags| flags & FLAG_SECURE != 0),
            None => block
                .lines()
                .filter(|line| field(line, "fl=").is_some())
                .any(|line| line.split([' ', '=', '}', '\r']).any(|flag| flag == "SECURE")),
        };
    }
}

/// The value of the first word in `text` that starts with `key`.
fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.split_ascii_whitespace().find_map(|word| word.strip_prefix(key))
}

/// Reads `Window{1a2b u0 title}`.
fn token_and_title(text: &str) -> Option<(&str, &str)> {
    let (token, rest) = text.split_once("Window{")?.1.split_once(' ')?;
    Some((token, rest.split_once(' ')?.1.rsplit_once('}')?.0))
}

/// The component in `ActivityRecord{1a2b u0 package/class t12}`.
pub(crate) fn activity_record(text: &str) -> Option<&str> {
    Some(text.split_once("ActivityRecord{")?.1.split(' ').nth(2)?.trim_end_matches('}'))
}

/// The box around the rectangles of `SkRegion((l,t,r,b)(l,t,r,b))`.
fn touchable_region(block: &str) -> Option<Bounds> {
    field(block, "region=SkRegion(")?.split(')').filter_map(Bounds::parse).reduce(|a, b| Bounds {
        left: a.left.min(b.left),
        top: a.top.min(b.top),
        right: a.right.max(b.right),
        bottom: a.bottom.max(b.bottom),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const DUMP: &str = "WINDOW MANAGER LAST ANR (dumpsys window lastanr)
  Window #0 Window{9 u0 InputMethod}:
    mAttrs={ty=INPUT_METHOD fmt=TRANSPARENT}
    isVisible=true
  mCurrentFocus=Window{8 u0 old.app/old.app.Main}
WINDOW MANAGER POLICY STATE (dumpsys window policy)
      showing=false
WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)
  Display: mDisplayId=0 rootTasks=2
    init=1080x2400 420dpi cur=2400x1080 app=2400x1017
  mCurrentFocus=Window{1a u0 a.b/a.b.Login}
  mFocusedApp=ActivityRecord{2b u0 a.b/.Login} t12}
    mRotation=1 mDeferredRotationPauseCount=0
  Display: mDisplayId=2 rootTasks=1
    init=720x720 320dpi cur=720x720 app=720x720
  mCurrentFocus=null
WINDOW MANAGER WINDOWS (dumpsys window windows)
  Window #0 Window{3c u0 InputMethod}:
    mAttrs={(0,0)(fillxfill) ty=INPUT_METHOD fmt=TRANSPARENT
    touchable region=SkRegion((0,600,2400,900)(50,900,2000,1080))
    Frames: parent=[0,0][2400,1080] frame=[0,63][2400,1080]
    isVisible=true
  Window #1 Window{1a u0 a.b/a.b.Login}:
    mOwnerUid=10100 package=a.b appop=NONE
    mAttrs={(0,0)(wrapxwrap) ty=APPLICATION fmt=TRANSPARENT
      fl=DIM_BEHIND SECURE
    isVisible=true
";

    #[test]
    fn the_present_state_of_the_main_display_is_read() {
        for dump in [DUMP.into(), DUMP.replace('\n', "\r\n")] {
            let state = WindowState::parse(&dump);
            let focus = state.focus.as_ref().unwrap();
            assert_eq!((&*focus.short_title(), focus.is_dialog), ("a.b/.Login", true));
            assert_eq!(state.activity.as_deref(), Some("a.b/.Login"));
            assert_eq!((state.size, state.rotation, state.locked), (Some((2400, 1080)), Some(1), Some(false)));
            assert_eq!((state.keyboard, state.protected), (Bounds::parse("0,600,2400,1080"), true));
        }
    }

    #[test]
    fn real_captures_give_focus_and_bars_and_no_keyboard() {
        for (name, dump) in crate::corpus("dumpsys-window") {
            let dump = String::from_utf8_lossy(&dump);
            let state = WindowState::parse(&dump);
            let expected = crate::expected("dumpsys-window", &name);
            assert_eq!(state.focus.as_ref().map(|focus| &focus.title), expected.get("focused_window"), "{name}");
            assert!(
                state.focus.as_ref().is_none_or(|focus| focus.app() == focus.package.as_deref() && !focus.is_dialog)
            );
            assert!(state.keyboard.is_none() && !state.protected && !state.bars.is_empty(), "{name}: {state:?}");
            if name == "emulator-9.txt" {
                assert_eq!((state.size, state.rotation, state.locked), (Some((1080, 1920)), Some(0), Some(false)));
            }
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_cut_dump_invents_no_focus(end in DUMP.find("      showing").unwrap()..DUMP.len()) {
            prop_assert!(WindowState::parse(&DUMP[..end]).focus.is_none_or(|focus| focus.title == "a.b/a.b.Login"));
        }
    }
}
