//! Android's key codes. `input` takes an unknown name for no key at all, so names are checked here.

use std::{fmt, str::FromStr};

use serde::{Serialize, Serializer};

use crate::{Error, Result};

/// The names of `android.view.KeyEvent`, in the order of their codes.
const NAMES: &str = "\
    UNKNOWN SOFT_LEFT SOFT_RIGHT HOME BACK CALL ENDCALL 0 1 2 3 4 5 6 7 8 9 STAR POUND DPAD_UP DPAD_DOWN DPAD_LEFT \
    DPAD_RIGHT DPAD_CENTER VOLUME_UP VOLUME_DOWN POWER CAMERA CLEAR A B C D E F G H I J K L M N O P Q R S T U V W X \
    Y Z COMMA PERIOD ALT_LEFT ALT_RIGHT SHIFT_LEFT SHIFT_RIGHT TAB SPACE SYM EXPLORER ENVELOPE ENTER DEL GRAVE MINUS \
    EQUALS LEFT_BRACKET RIGHT_BRACKET BACKSLASH SEMICOLON APOSTROPHE SLASH AT NUM HEADSETHOOK FOCUS PLUS MENU \
    NOTIFICATION SEARCH MEDIA_PLAY_PAUSE MEDIA_STOP MEDIA_NEXT MEDIA_PREVIOUS MEDIA_REWIND MEDIA_FAST_FORWARD MUTE \
    PAGE_UP PAGE_DOWN PICTSYMBOLS SWITCH_CHARSET BUTTON_A BUTTON_B BUTTON_C BUTTON_X BUTTON_Y BUTTON_Z BUTTON_L1 \
    BUTTON_R1 BUTTON_L2 BUTTON_R2 BUTTON_THUMBL BUTTON_THUMBR BUTTON_START BUTTON_SELECT BUTTON_MODE ESCAPE \
    FORWARD_DEL CTRL_LEFT CTRL_RIGHT CAPS_LOCK SCROLL_LOCK META_LEFT META_RIGHT FUNCTION SYSRQ BREAK MOVE_HOME \
    MOVE_END INSERT FORWARD MEDIA_PLAY MEDIA_PAUSE MEDIA_CLOSE MEDIA_EJECT MEDIA_RECORD F1 F2 F3 F4 F5 F6 F7 F8 F9 \
    F10 F11 F12 NUM_LOCK NUMPAD_0 NUMPAD_1 NUMPAD_2 NUMPAD_3 NUMPAD_4 NUMPAD_5 NUMPAD_6 NUMPAD_7 NUMPAD_8 NUMPAD_9 \
    NUMPAD_DIVIDE NUMPAD_MULTIPLY NUMPAD_SUBTRACT NUMPAD_ADD NUMPAD_DOT NUMPAD_COMMA NUMPAD_ENTER NUMPAD_EQUALS \
    NUMPAD_LEFT_PAREN NUMPAD_RIGHT_PAREN VOLUME_MUTE INFO CHANNEL_UP CHANNEL_DOWN ZOOM_IN ZOOM_OUT TV WINDOW GUIDE \
    DVR BOOKMARK CAPTIONS SETTINGS TV_POWER TV_INPUT STB_POWER STB_INPUT AVR_POWER AVR_INPUT PROG_RED PROG_GREEN \
    PROG_YELLOW PROG_BLUE APP_SWITCH BUTTON_1 BUTTON_2 BUTTON_3 BUTTON_4 BUTTON_5 BUTTON_6 BUTTON_7 BUTTON_8 \
    BUTTON_9 BUTTON_10 BUTTON_11 BUTTON_12 BUTTON_13 BUTTON_14 BUTTON_15 BUTTON_16 LANGUAGE_SWITCH MANNER_MODE \
    3D_MODE CONTACTS CALENDAR MUSIC CALCULATOR ZENKAKU_HANKAKU EISU MUHENKAN HENKAN KATAKANA_HIRAGANA YEN RO KANA \
    ASSIST BRIGHTNESS_DOWN BRIGHTNESS_UP MEDIA_AUDIO_TRACK SLEEP WAKEUP PAIRING MEDIA_TOP_MENU 11 12 LAST_CHANNEL \
    TV_DATA_SERVICE VOICE_ASSIST TV_RADIO_SERVICE TV_TELETEXT TV_NUMBER_ENTRY TV_TERRESTRIAL_ANALOG \
    TV_TERRESTRIAL_DIGITAL TV_SATELLITE TV_SATELLITE_BS TV_SATELLITE_CS TV_SATELLITE_SERVICE TV_NETWORK \
    TV_ANTENNA_CABLE TV_INPUT_HDMI_1 TV_INPUT_HDMI_2 TV_INPUT_HDMI_3 TV_INPUT_HDMI_4 TV_INPUT_COMPOSITE_1 \
    TV_INPUT_COMPOSITE_2 TV_INPUT_COMPONENT_1 TV_INPUT_COMPONENT_2 TV_INPUT_VGA_1 TV_AUDIO_DESCRIPTION \
    TV_AUDIO_DESCRIPTION_MIX_UP TV_AUDIO_DESCRIPTION_MIX_DOWN TV_ZOOM_MODE TV_CONTENTS_MENU TV_MEDIA_CONTEXT_MENU \
    TV_TIMER_PROGRAMMING HELP NAVIGATE_PREVIOUS NAVIGATE_NEXT NAVIGATE_IN NAVIGATE_OUT STEM_PRIMARY STEM_1 STEM_2 \
    STEM_3 DPAD_UP_LEFT DPAD_DOWN_LEFT DPAD_UP_RIGHT DPAD_DOWN_RIGHT MEDIA_SKIP_FORWARD MEDIA_SKIP_BACKWARD \
    MEDIA_STEP_FORWARD MEDIA_STEP_BACKWARD SOFT_SLEEP CUT COPY PASTE SYSTEM_NAVIGATION_UP SYSTEM_NAVIGATION_DOWN \
    SYSTEM_NAVIGATION_LEFT SYSTEM_NAVIGATION_RIGHT ALL_APPS REFRESH THUMBS_UP THUMBS_DOWN PROFILE_SWITCH VIDEO_APP_1 \
    VIDEO_APP_2 VIDEO_APP_3 VIDEO_APP_4 VIDEO_APP_5 VIDEO_APP_6 VIDEO_APP_7 VIDEO_APP_8 FEATURED_APP_1 \
    FEATURED_APP_2 FEATURED_APP_3 FEATURED_APP_4 DEMO_APP_1 DEMO_APP_2 DEMO_APP_3 DEMO_APP_4 KEYBOARD_BACKLIGHT_DOWN \
    KEYBOARD_BACKLIGHT_UP KEYBOARD_BACKLIGHT_TOGGLE STYLUS_BUTTON_PRIMARY STYLUS_BUTTON_SECONDARY \
    STYLUS_BUTTON_TERTIARY STYLUS_BUTTON_TAIL RECENT_APPS MACRO_1 MACRO_2 MACRO_3 MACRO_4 EMOJI_PICKER SCREENSHOT";

/// What people call keys that Android calls otherwise.
const ALIASES: [(&str, &str); 10] = [
    ("UP", "DPAD_UP"),
    ("DOWN", "DPAD_DOWN"),
    ("LEFT", "DPAD_LEFT"),
    ("RIGHT", "DPAD_RIGHT"),
    ("CENTER", "DPAD_CENTER"),
    ("SELECT", "DPAD_CENTER"),
    ("OK", "DPAD_CENTER"),
    ("BACKSPACE", "DEL"),
    ("ESC", "ESCAPE"),
    ("RECENTS", "APP_SWITCH"),
];

/// Room for the codes of later releases and of vendors.
const HIGHEST_CODE: u16 = 9999;

/// A key. It parses from a code or a name, with or without `KEYCODE_`; a bare number is always a code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key(u16);

impl Key {
    /// Goes to the launcher.
    pub const HOME: Self = Self(3);
    /// Goes back, or hides the keyboard if it is up.
    pub const BACK: Self = Self(4);
    /// Moves the focus up.
    pub const DPAD_UP: Self = Self(19);
    /// Moves the focus down.
    pub const DPAD_DOWN: Self = Self(20);
    /// Moves the focus left.
    pub const DPAD_LEFT: Self = Self(21);
    /// Moves the focus right.
    pub const DPAD_RIGHT: Self = Self(22);
    /// Selects what has the focus.
    pub const DPAD_CENTER: Self = Self(23);
    /// Moves to the next field.
    pub const TAB: Self = Self(61);
    /// Submits a field, or starts a line.
    pub const ENTER: Self = Self(66);
    /// Deletes the character before the caret.
    pub const DEL: Self = Self(67);
    /// Deletes the character after the caret.
    pub const FORWARD_DEL: Self = Self(112);
    /// Moves the caret to the end of the line.
    pub const MOVE_END: Self = Self(123);
    /// Turns the screen on or off.
    pub const POWER: Self = Self(26);
    /// Turns the screen off.
    pub const SLEEP: Self = Self(223);
    /// Turns the screen on.
    pub const WAKEUP: Self = Self(224);

    /// Its number in `android.view.KeyEvent`.
    pub fn code(self) -> u16 {
        self.0
    }

    /// Names a series of presses, counting repeats.
    pub(crate) fn describe(keys: &[Self]) -> String {
        let run = |run: &[Self]| if run.len() == 1 { run[0].to_string() } else { format!("{} x{}", run[0], run.len()) };
        let runs: Vec<String> = keys.chunk_by(|a, b| a == b).map(run).collect();
        if runs.is_empty() { "no keys".into() } else { runs.join(", ") }
    }
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let upper = text.to_ascii_uppercase();
        let name = upper.strip_prefix("KEYCODE_").unwrap_or(&upper);
        let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, name)| name);
        let code = text.parse().ok().or_else(|| Some(NAMES.split(' ').position(|known| known == name)? as u16));
        code.filter(|code| (1..=HIGHEST_CODE).contains(code)).map(Self).ok_or_else(|| {
            let alike: Vec<&str> = NAMES.split(' ').filter(|known| known.contains(name)).take(8).collect();
            let examples = if alike.is_empty() { "BACK, HOME, ENTER, DPAD_DOWN".into() } else { alike.join(", ") };
            Error::invalid(format!("{text:?} is not a key"))
                .with_hint(format!("use a code or a name such as {examples}"))
        })
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match NAMES.split(' ').nth(self.0.into()) {
            Some(digits) if digits.parse::<u8>().is_ok() => write!(f, "KEYCODE_{digits}"),
            Some(name) => f.write_str(name),
            None => self.0.fmt(f),
        }
    }
}

impl Serialize for Key {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_codes_agree() {
        let known = [("back", 4), ("KEYCODE_5", 12), ("5", 5), ("up", 19), ("APP_SWITCH", 187), ("PASTE", 279)];
        for (text, code) in known {
            assert_eq!(text.parse::<Key>().unwrap().code(), code, "{text}");
        }
        for code in 1..400 {
            assert_eq!(Key(code).to_string().parse::<Key>().unwrap(), Key(code));
        }
    }

    #[test]
    fn an_unknown_name_is_refused_with_similar_ones() {
        assert!("volume".parse::<Key>().unwrap_err().hint().unwrap().contains("VOLUME_UP"));
        assert!(["", "0", "UNKNOWN", "4;reboot"].iter().all(|text| text.parse::<Key>().is_err()));
    }
}
