//! Why a screenshot shows nothing.

use std::fmt;

use serde::Serialize;

use super::Screen;

/// The likely cause of a black frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Blank {
    /// The display is off.
    ScreenOff,
    /// A window forbids screenshots.
    Protected,
    /// The device names no cause.
    Unexplained,
}

impl Screen<'_> {
    /// Asks the device why a frame [is blank](super::Frame::is_blank) or could not be taken.
    pub async fn why_blank(self) -> Blank {
        match self.device.foreground().await {
            Ok(front) if matches!(front.wakefulness.as_deref(), Some("Asleep" | "Dozing")) => Blank::ScreenOff,
            Ok(front) if front.window.protected => Blank::Protected,
            _ => Blank::Unexplained,
        }
    }
}

impl Blank {
    /// What to do about it.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::ScreenOff => "press WAKEUP with adb_input",
            Self::Protected => "another screenshot will not help; adb_ui_dump still reads the window",
            Self::Unexplained => "adb_ui_dump tells whether anything is there",
        }
    }
}

impl fmt::Display for Blank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ScreenOff => "the screen is off",
            Self::Protected => "the window is protected (FLAG_SECURE)",
            Self::Unexplained => "the app draws black, or plays protected video",
        })
    }
}
