//! Typing into a field, and reading the field back.

use std::fmt;

use serde::Serialize;

use super::{Node, Snapshot, Target, Ui, target::with_screen, tree::MASK};
use crate::{
    Code, Error, Result,
    android::input::{Key, Route},
    quoted::Quoted,
};

/// How much is deleted from a field that cannot be read, before Android 13.
const ASSUMED_LENGTH: usize = 250;
const FIELD_LEFT: &str = "the field left the screen";

/// What to type, and where. See [`Ui::type_text`].
#[derive(Clone)]
#[must_use]
pub struct Typing {
    text: String,
    secret: bool,
    field: Option<Target>,
    clear: bool,
    submit: bool,
    read_back: bool,
}

impl Typing {
    /// Types `text` into the focused field.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), secret: false, field: None, clear: false, submit: false, read_back: true }
    }

    /// Types `secret`, but only into a password field, and keeps it out of every result and error.
    pub fn secret(secret: impl Into<String>) -> Self {
        Self { secret: true, ..Self::text(secret) }
    }

    /// Taps this field first.
    pub fn into_field(self, field: impl Into<Target>) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    /// Whether to empty the field first.
    pub fn clear(self, clear: bool) -> Self {
        Self { clear, ..self }
    }

    /// Whether to press Enter afterwards.
    pub fn submit(self, submit: bool) -> Self {
        Self { submit, ..self }
    }

    /// Whether to read the field back, as is done by default.
    pub fn read_back(self, read_back: bool) -> Self {
        Self { read_back, ..self }
    }

    /// The text and whether to submit it, unless it takes the UI tree to type it.
    pub(crate) fn as_plain(&self) -> Option<(&str, bool)> {
        (!self.secret && !self.clear && self.field.is_none()).then_some((&self.text, self.submit))
    }
}

impl fmt::Debug for Typing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Typing").field("field", &self.field).finish_non_exhaustive()
    }
}

/// What reading a field back showed. Content that differs is an error instead.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum ReadBack {
    /// The field holds the text.
    Verified,
    /// The field is masked, and has the right length.
    VerifiedLength,
    /// It could not be checked, for this reason.
    Unchecked(String),
}

/// Text that was typed.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Typed {
    /// Whether it arrived.
    pub read_back: ReadBack,
    /// Whether the field lost the first letters, and was typed again.
    pub retyped: bool,
    /// Whether Enter was pressed afterwards.
    pub submitted: bool,
}

impl fmt::Display for Typed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.retyped { "Typed again after the first letters were lost" } else { "Typed" })?;
        match &self.read_back {
            ReadBack::Verified => f.write_str(", verified")?,
            ReadBack::VerifiedLength => f.write_str(", verified by length")?,
            ReadBack::Unchecked(reason) => write!(f, ", could not check ({reason})")?,
        }
        f.write_str(if self.submitted { "; pressed Enter." } else { "." })
    }
}

impl Ui<'_> {
    /// Types, and reads the field back. If it differs the error is `VERIFY_FAILED`, and Enter is not pressed.
    pub async fn type_text(&self, typing: Typing) -> Result<Typed> {
        self.type_after_tap(None, typing).await
    }

    /// A field that has just been `tapped` needs no look to find it.
    pub(super) async fn type_after_tap(&self, tapped: Option<Node>, typing: Typing) -> Result<Typed> {
        let input = self.device.input();
        let route = self.route_for(&typing).await?;
        let field = match tapped.filter(|node| node.is_editable() && !typing.secret && typing.field.is_none()) {
            Some(field) => self.move_to_end(&field, &typing).await.map(|()| Some(field))?,
            None => self.enter_field(&typing).await?,
        };
        let before = field.as_ref().map(Node::value);
        if typing.clear {
            input.clear(before.filter(|text| !text.is_empty()).map_or(ASSUMED_LENGTH, units)).await?;
        }
        input.text_by(route, &typing.text).await?;

        let mut typed = Typed { read_back: unchecked("not asked to"), retyped: false, submitted: typing.submit };
        if typing.read_back {
            (typed.read_back, typed.retyped) = self.verify(&typing, field.as_ref(), route).await?;
        }
        // Enter would press whatever has the focus on the screen that came instead.
        if typing.submit && typed.read_back == unchecked(FIELD_LEFT) {
            (typed.read_back, typed.submitted) = (unchecked(&format!("{FIELD_LEFT}, so Enter was not pressed")), false);
        }
        if typed.submitted {
            input.press(&[Key::ENTER]).await?;
        }
        Ok(typed)
    }

    /// How the text can be typed, if all of it can.
    pub(super) async fn route_for(&self, typing: &Typing) -> Result<Route> {
        if typing.secret && typing.text.contains(['\n', '\r', '\t']) {
            let cause =
                "the secret holds a tab or a line end, which would leave the password field, so nothing was typed";
            return Err(Error::invalid(cause));
        }
        self.device.input().route_for(&typing.text).await
    }

    /// If the tap was ignored, as on a TV, clearing would empty another field.
    async fn ensure_no_other_field_has_focus(&self, field: &Node) -> Result<()> {
        let Ok(now) = self.glance().await else { return Ok(()) };
        let is_left_out = field.reference.and_then(|it| now.get(it)).is_some_and(|it| it.is_editable() && !it.focused);
        if is_left_out && now.focused().is_some_and(Node::is_editable) {
            let cause = format!("{} did not take the focus, so nothing was cleared or typed", field.title());
            return Err(Error::new(Code::VerifyFailed, cause).with_hint("on a TV, use adb_focus_element first"));
        }
        Ok(())
    }

    /// A tap leaves the caret where it landed.
    async fn move_to_end(&self, field: &Node, typing: &Typing) -> Result<()> {
        let appends = field.is_editable() && !field.value().is_empty() && !typing.clear;
        self.device.input().press(appends.then_some(Key::MOVE_END).as_slice()).await
    }

    /// Puts the caret in the field, and returns the field if it is known.
    async fn enter_field(&self, typing: &Typing) -> Result<Option<Node>> {
        if let Some(target) = &typing.field {
            let snapshot = self.snapshot_for(target).await?;
            let node = self.resolve(&snapshot, target)?.clone();
            if typing.secret && !node.password {
                return Err(not_for_secrets(&snapshot));
            }
            if !node.is_editable() && node.is_control() {
                let cause = format!("{} is not a text field, so nothing was done", node.title());
                return Err(Error::invalid(cause).with_hint("give the ref of a field, or tap this first and then type"));
            }
            if !node.focused {
                self.tap_in(snapshot, target).await?;
                if typing.clear {
                    self.ensure_no_other_field_has_focus(&node).await?;
                }
            }
            self.move_to_end(&node, typing).await?;
            if node.is_editable() && !typing.secret {
                return Ok(Some(node));
            }
        }
        if typing.secret {
            // Only a look after the tap shows where the keys will really go.
            let snapshot = self.snapshot().await?;
            let field = snapshot.focused().filter(|node| node.password && snapshot.other_app_in_front().is_none());
            return field.cloned().map(Some).ok_or_else(|| not_for_secrets(&snapshot));
        }
        if !typing.read_back && !typing.clear {
            return Ok(None);
        }
        let Ok(snapshot) = self.glance().await else { return Ok(None) };
        match snapshot.focused() {
            Some(node) if node.is_editable() => Ok(Some(node.clone())),
            _ if snapshot.nodes().iter().any(Node::is_editable) && snapshot.window().keyboard.is_none() => {
                Err(with_screen(Code::ElementNotFound, "no field has the focus", &snapshot).with_hint("give its ref"))
            }
            // Games and terminals take keys with no field.
            _ => Ok(None),
        }
    }

    async fn verify(&self, typing: &Typing, field: Option<&Node>, route: Route) -> Result<(ReadBack, bool)> {
        let Some(field) = field else { return Ok((unchecked("no field was seen to have the focus"), false)) };
        let mut before = if typing.clear { None } else { Some(field.value()) };
        let mut retyped = false;
        loop {
            let snapshot = match self.glance().await {
                Ok(snapshot) => snapshot,
                Err(error) => return Ok((unchecked(error.message()), retyped)),
            };
            let same_field = field.reference.and_then(|reference| snapshot.get(reference));
            let Some(now) = same_field.or_else(|| snapshot.focused().filter(|node| node.is_editable())) else {
                return Ok((unchecked(FIELD_LEFT), retyped));
            };
            match judge(before, &typing.text, now) {
                Verdict::Fine(read_back) => return Ok((read_back, retyped)),
                Verdict::Wrong if same_field.is_none() => return Ok((unchecked(FIELD_LEFT), retyped)),
                Verdict::StartLost if !retyped && now.focused && same_field.is_some() => {
                    self.device.input().clear(units(now.value())).await?;
                    self.device.input().text_by(route, &typing.text).await?;
                    (before, retyped) = (None, true);
                }
                _ => return Err(differs(typing, now)),
            }
        }
    }
}

#[derive(Debug, PartialEq)]
enum Verdict {
    Fine(ReadBack),
    /// The field holds the end of the text and nothing else, so emptying it loses nothing.
    StartLost,
    Wrong,
}

/// `before` is `None` for a field that was emptied. Otherwise it may be the field's hint, which typing replaces.
fn judge(before: Option<&str>, text: &str, field: &Node) -> Verdict {
    let now = field.value();
    let masked = now.contains(MASK) && field.password;
    let kept = before.filter(|before| !masked || before.contains(MASK)).unwrap_or_default();
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let inserted = || now.match_indices(text).any(|(at, _)| [&now[..at], &now[at + text.len()..]].concat() == kept);
    // A field may put spaces or dashes into a number.
    let formatted = || text.chars().all(|c| c.is_ascii_digit()) && letters(now) == text;
    match () {
        () if text.is_empty() && (now.is_empty() || before.is_some()) => Verdict::Fine(ReadBack::Verified),
        () if text.is_empty() => Verdict::Fine(unchecked("what the field shows may be its hint")),
        () if masked && units(now) == units(kept) + units(text) => Verdict::Fine(ReadBack::VerifiedLength),
        () if !masked && now != kept && (now == text || inserted() || formatted()) => Verdict::Fine(ReadBack::Verified),
        () if text.contains(['\n', '\r', '\t']) => Verdict::Fine(unchecked("Enter or Tab may have left the field")),
        () if field.password && now.is_empty() => Verdict::Fine(unchecked("the field hides its length")),
        () if masked && kept.is_empty() && units(now) < units(text) => Verdict::StartLost,
        () if !now.is_empty() && text.ends_with(now) && (kept.is_empty() || !now.contains(kept)) => Verdict::StartLost,
        () => Verdict::Wrong,
    }
}

/// Android counts text in UTF-16 units.
fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

fn unchecked(reason: &str) -> ReadBack {
    ReadBack::Unchecked(reason.into())
}

fn differs(typing: &Typing, field: &Node) -> Error {
    let content = match typing.secret || field.password {
        true => format!("{} characters", units(field.value())),
        false => Quoted(field.value()).to_string(),
    };
    let unsent = if typing.submit { ", so Enter was not pressed" } else { "" };
    Error::new(
        Code::VerifyFailed,
        format!("the text was typed, but {} differs: it holds {content}{unsent}", field.title()),
    )
    .with_hint("the field may limit or reformat text. To type again without doubling it, use clear")
}

fn not_for_secrets(snapshot: &Snapshot) -> Error {
    with_screen(Code::PolicyBlocked, "a secret is typed only into a focused password field", snapshot)
        .with_hint("give the ref of a node listed as password")
}

#[cfg(test)]
mod tests {
    use super::{ReadBack::*, Verdict::*, *};

    fn after(before: Option<&str>, text: &str, now: &str) -> Verdict {
        let password = now.contains(MASK);
        judge(before, text, &Node { text: now.into(), class_name: "EditText".into(), password, ..Node::default() })
    }

    #[test]
    fn text_may_replace_a_hint_join_other_text_or_be_spaced_out() {
        assert_eq!(after(Some("City"), "Oslo", "Oslo"), Fine(Verified));
        assert_eq!(after(Some("ad"), "bc", "abcd"), Fine(Verified));
        assert_eq!(after(None, "5551234", "555-1234"), Fine(Verified));
        assert_eq!(after(Some("Password"), "abc", "•••"), Fine(VerifiedLength));
    }

    #[test]
    fn a_field_that_did_not_take_the_text_is_wrong() {
        assert_eq!(after(Some("Oslo"), "Oslo", "Oslo"), Wrong);
        assert_eq!(after(None, "Oslo", "OsloOslo"), Wrong);
        assert_eq!(after(None, "weather", "Weather"), Wrong);
        assert_eq!(after(Some("••"), "abc", "•••"), Wrong);
    }

    #[test]
    fn retyping_is_only_for_a_field_that_holds_nothing_else() {
        assert_eq!(after(Some("Search"), "weather", "ather"), StartLost);
        assert_eq!(after(None, "abcd", "••"), StartLost);
        assert_eq!(after(Some("my "), "weather", "my ather"), Wrong);
        assert_eq!(after(Some("ather"), "weather", "ather"), Wrong);
    }
}
