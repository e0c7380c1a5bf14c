//! What touches and keys do.

use super::{Model, View};

const HOME: u32 = 3;
const BACK: u32 = 4;
const UP: u32 = 19;
const DOWN: u32 = 20;
const LEFT: u32 = 21;
const RIGHT: u32 = 22;
const CENTER: u32 = 23;
const POWER: u32 = 26;
const A: u32 = 29;
const TAB: u32 = 61;
const SPACE: u32 = 62;
const ENTER: u32 = 66;
const DEL: u32 = 67;
const ESCAPE: u32 = 111;
const CTRL: u32 = 113;
const SLEEP: u32 = 223;
const WAKEUP: u32 = 224;

#[rustfmt::skip]
const KEY_NAMES: &[(&str, u32)] = &[
    ("HOME", HOME), ("BACK", BACK), ("DPAD_UP", UP), ("DPAD_DOWN", DOWN), ("DPAD_LEFT", LEFT), ("DPAD_RIGHT", RIGHT),
    ("DPAD_CENTER", CENTER), ("VOLUME_UP", 24), ("VOLUME_DOWN", 25), ("POWER", POWER), ("TAB", TAB), ("SPACE", SPACE),
    ("ENTER", ENTER), ("DEL", DEL), ("MENU", 82), ("SEARCH", 84), ("MEDIA_PLAY_PAUSE", 85), ("ESCAPE", ESCAPE),
    ("FORWARD_DEL", 112), ("CTRL_LEFT", CTRL), ("MOVE_HOME", 122), ("MOVE_END", 123), ("APP_SWITCH", 187),
    ("SLEEP", SLEEP), ("WAKEUP", WAKEUP), ("CUT", 277), ("COPY", 278), ("PASTE", 279),
];

/// The code of a key given by number or name. An unknown name is 0, as on Android.
pub(crate) fn key_code(key: &str) -> u32 {
    let name = key.trim_start_matches("KEYCODE_");
    key.parse().unwrap_or_else(|_| match name.as_bytes() {
        [digit @ b'0'..=b'9'] => 7 + u32::from(digit - b'0'),
        [letter @ b'A'..=b'Z'] => A + u32::from(letter - b'A'),
        _ => KEY_NAMES.iter().find(|(known, _)| *known == name).map_or(0, |(_, code)| *code),
    })
}

/// A touch, and what it landed on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tap {
    pub at: (i32, i32),
    pub long: bool,
    /// The key of the view that took it, `keyboard`, or empty if nothing did.
    pub key: String,
    /// The first text on that view or inside it.
    pub caption: String,
}

impl Model {
    /// The frontmost view under a point for which `takes` holds.
    fn view_at(&self, at: (i32, i32), takes: impl Fn(&View) -> bool) -> Option<View> {
        let touchable = self.awake && !self.locked && !self.tv;
        self.tree().all().into_iter().rfind(|view| touchable && view.bounds.contains(at) && takes(view)).cloned()
    }

    fn focused_view(&self) -> Option<View> {
        self.tree().all().into_iter().find(|view| view.focused).cloned()
    }

    pub fn touch(&mut self, at: (i32, i32), long: bool) {
        let mut tap = Tap { at, long, key: String::new(), caption: String::new() };
        if self.keyboard().is_some_and(|keyboard| keyboard.contains(at)) {
            self.taps.push(Tap { key: "keyboard".into(), ..tap });
            return self.commit_text("g");
        }
        let view = self.view_at(at, |view| view.on_click.is_some() || view.on_long_click.is_some());
        if let Some(view) = &view {
            (tap.key, tap.caption) = (view.key.clone(), view.caption().unwrap_or_default().into());
        }
        self.taps.push(tap);
        view.inspect(|view| self.click(view, long));
    }

    fn click(&mut self, view: &View, long: bool) {
        if view.disabled {
            return;
        }
        if view.is_field() {
            self.focus = Some(view.key.clone());
            self.all_selected = false;
            let has_keys = self.setting("secure/default_input_method") != crate::ADB_KEYBOARD;
            if has_keys && !std::mem::replace(&mut self.keyboard_shown, true) {
                self.start_transition();
            }
        }
        if let Some(action) = view.on_long_click.as_ref().filter(|_| long).or(view.on_click.as_ref()) {
            action(self);
        }
    }

    pub fn swipe(&mut self, from: (i32, i32), to: (i32, i32), milliseconds: u32) {
        if (from.0 - to.0).abs().max((from.1 - to.1).abs()) < 20 {
            self.touch(from, milliseconds >= 500);
        } else if self.keyboard().is_some_and(|keyboard| keyboard.contains(from)) {
            self.commit_text("glide");
        } else if let Some(scroll) = self.view_at(from, |view| view.on_scroll.is_some()).and_then(|it| it.on_scroll) {
            scroll(self, from.1 - to.1);
        }
    }

    /// Changes the text of the focused field, if there is one. A selection is deleted first.
    pub(crate) fn edit(&mut self, change: impl FnOnce(&mut String)) {
        if let Some(view) = self.focused_view().filter(View::is_field) {
            let text = self.fields.entry(view.key).or_default();
            if std::mem::take(&mut self.all_selected) {
                text.clear();
            }
            change(text);
        }
    }

    /// Adds text at the cursor, which is always at the end.
    pub fn commit_text(&mut self, text: &str) {
        self.edit(|field| field.push_str(text));
    }

    /// Presses keys together. Modifiers count only from API 33.
    pub fn press_together(&mut self, codes: &[u32]) {
        if codes == [CTRL, A] && self.api >= 33 {
            self.keys.extend(codes);
            self.all_selected = true;
        } else {
            codes.iter().for_each(|code| self.press(*code));
        }
    }

    pub fn press(&mut self, code: u32) {
        self.keys.push(code);
        match code {
            POWER | SLEEP | WAKEUP => self.awake = code == WAKEUP || code == POWER && !self.awake,
            _ if !self.awake || self.locked => {}
            HOME => self.go_home(),
            BACK | ESCAPE if self.keyboard_shown => {
                self.keyboard_shown = false;
                self.start_transition();
            }
            BACK => self.close(),
            UP => self.move_focus((0, -1)),
            DOWN => self.move_focus((0, 1)),
            LEFT => self.move_focus((-1, 0)),
            RIGHT => self.move_focus((1, 0)),
            TAB => self.focus_next(),
            CENTER | ENTER => match self.focused_view() {
                Some(View { on_enter: Some(action), .. }) if code == ENTER => action(self),
                Some(view) if view.is_field() && code == ENTER => self.focus_next(),
                Some(view) => self.click(&view, false),
                None => {}
            },
            DEL => self.edit(|text| text.truncate(text.char_indices().next_back().map_or(0, |(at, _)| at))),
            SPACE => self.commit_text(" "),
            7..=16 => self.commit_text(&(code - 7).to_string()),
            A..=54 => self.commit_text(&char::from(b'a' + (code - A) as u8).to_string()),
            _ => {}
        }
    }

    fn focus_next(&mut self) {
        let tree = self.tree();
        let stops: Vec<_> = tree.all().into_iter().filter(|view| view.focusable).collect();
        let next = stops.iter().position(|view| view.focused).map_or(0, |at| (at + 1) % stops.len());
        self.focus = stops.get(next).map(|view| view.key.clone());
    }

    /// Moves to the nearest view in a direction, preferring one in line.
    fn move_focus(&mut self, (right, down): (i32, i32)) {
        let Some((x, y)) = self.focused_view().map(|view| view.bounds.centre()) else { return self.focus_next() };
        let tree = self.tree();
        let ahead = tree.all().into_iter().filter(|view| view.focusable).filter_map(|view| {
            let (dx, dy) = (view.bounds.centre().0 - x, view.bounds.centre().1 - y);
            let (along, across) = (dx * right + dy * down, (dx * down + dy * right).abs());
            (along > 0).then_some((along + 4 * across, &view.key))
        });
        if let Some((_, key)) = ahead.min() {
            self.focus = Some(key.clone());
        }
    }
}
