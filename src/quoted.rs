//! Text from a device, shown so that it cannot pass for our own words.

use std::fmt::{self, Write};

/// Prints text on one line between quotes, with quotes and control characters escaped.
pub(crate) struct Quoted<'a>(pub &'a str);

impl Quoted<'_> {
    /// The most characters shown of one text, so that a long one cannot crowd out the rest of an answer.
    pub const LONGEST: usize = 1000;
}

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = crate::secrets::cut(self.0, Self::LONGEST);
        f.write_char('"')?;
        for character in shown.chars() {
            if character.is_control() || matches!(character, '"' | '\\' | '\u{2028}' | '\u{2029}') {
                write!(f, "{}", character.escape_default())?;
            } else {
                f.write_char(character)?;
            }
        }
        match self.0[shown.len()..].chars().count() {
            0 => f.write_char('"'),
            left_out => write!(f, "\" (and {left_out} more characters)"),
        }
    }
}
