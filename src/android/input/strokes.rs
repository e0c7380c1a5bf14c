//! Cutting text into the pieces that `input` types faithfully.

use super::Key;

/// Events of one command share a timestamp, and Android drops those that have waited 10 s.
const LONGEST_PIECE: usize = 200;

/// One `input` command's worth of typing.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Stroke<'a> {
    Text(&'a str),
    Key(Key),
}

/// Whether `input text` can type all of `text`.
pub(super) fn is_plain(text: &str) -> bool {
    text.chars().all(|c| matches!(c, ' '..='~' | '\n' | '\r' | '\t'))
}

/// The commands that type `text`. `input` turns `%s` into a space and has no escape, so pieces end between the two.
pub(super) fn strokes(mut text: &str) -> Vec<Stroke<'_>> {
    let mut strokes = Vec::new();
    while let Some(first) = text.bytes().next() {
        let (stroke, length) = match first {
            b'\r' | b'\n' => (Stroke::Key(Key::ENTER), if text.starts_with("\r\n") { 2 } else { 1 }),
            b'\t' => (Stroke::Key(Key::TAB), 1),
            _ => {
                let piece = &text[..text.floor_char_boundary(LONGEST_PIECE)];
                let piece = &piece[..piece.find(['\r', '\n', '\t']).unwrap_or(piece.len())];
                let piece = &piece[..piece.find("%s").map_or(piece.len(), |at| at + 1)];
                (Stroke::Text(piece), piece.len())
            }
        };
        strokes.push(stroke);
        text = &text[length..];
    }
    strokes
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_windows_line_end_is_one_press() {
        assert_eq!(strokes("a\r\nb"), [Stroke::Text("a"), Stroke::Key(Key::ENTER), Stroke::Text("b")]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn what_arrives_is_what_was_given(text in "[%s\t\né -~]{0,500}|[%s]{0,20}") {
            let arrives = |stroke: &Stroke| match stroke {
                Stroke::Text(piece) => piece.replace("%s", " "),
                Stroke::Key(key) => if *key == Key::TAB { "\t" } else { "\n" }.into(),
            };
            prop_assert_eq!(strokes(&text).iter().map(arrives).collect::<String>(), text);
        }
    }
}
