//! Typing: ASCII through `input`, and anything else through the ADBKeyBoard input method.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{
    Input, Key,
    strokes::{Stroke, is_plain, strokes},
};
use crate::{Code, Command, Error, Result, command, services::shell::KeptShell};

const HELPER_PACKAGE: &str = "com.android.adbkeyboard";
const HELPER: &str = "com.android.adbkeyboard/.AdbIME";
/// A keyboard takes a moment to start and attach to the field, and nothing tells when it has.
const SWITCHING: Duration = Duration::from_millis(500);

/// How a text will reach the field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    Keys,
    HelperKeyboard,
}

impl Input<'_> {
    /// Types into whatever has the focus. Newline and tab are pressed as Enter and Tab.
    ///
    /// Text outside ASCII needs ADBKeyBoard on the device, and is refused whole without it.
    pub async fn text(&self, text: &str) -> Result<()> {
        self.text_by(self.route_for(text).await?, text).await
    }

    pub(crate) async fn route_for(&self, text: &str) -> Result<Route> {
        if text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\r' | '\t')) {
            return Err(Error::invalid("the text holds a control character, so nothing was typed"));
        }
        if is_plain(text) {
            return Ok(Route::Keys);
        }
        if self.device.query(command!("ime", "list", "-a", "-s")).await?.contains(HELPER) {
            return Ok(Route::HelperKeyboard);
        }
        Err(Error::new(Code::Unsupported, "Android can inject only ASCII text by itself, so nothing was typed")
            .with_hint("install ADBKeyBoard (github.com/senzhk/ADBKeyBoard); it is then used just for such text"))
    }

    pub(crate) async fn text_by(&self, route: Route, text: &str) -> Result<()> {
        match route {
            Route::Keys => self.each_stroke(text, |piece| command!("input", "text", piece)).await,
            Route::HelperKeyboard => self.through_helper(text).await,
        }
    }

    /// Empties the focused field, which holds at most `length` characters.
    pub(crate) async fn clear(&self, length: usize) -> Result<()> {
        const CTRL_A: [u16; 2] = [113, 29];
        if self.device.api_level().await? >= 33 {
            let select_all = command!("input", "keycombination").args(CTRL_A);
            return self.send(select_all.and(super::key_events(&[Key::DEL])), Duration::ZERO).await;
        }
        // The caret may be anywhere, on any line.
        for keys in [vec![Key::DEL; length], vec![Key::FORWARD_DEL; length]].concat().chunks(500) {
            self.press(keys).await?;
        }
        Ok(())
    }

    async fn each_stroke(&self, text: &str, typing: fn(&str) -> Command) -> Result<()> {
        for stroke in strokes(text) {
            match stroke {
                Stroke::Text(piece) => self.send(typing(piece), Duration::ZERO).await?,
                Stroke::Key(key) => self.press(&[key]).await?,
            }
        }
        Ok(())
    }

    async fn through_helper(&self, text: &str) -> Result<()> {
        // Naming the package keeps the text from any other app that listens.
        let broadcast = |piece: &str| {
            let encoded = BASE64_STANDARD.encode(piece);
            command!("am", "broadcast", "-a", "ADB_INPUT_B64", "-p", HELPER_PACKAGE, "--es", "msg", encoded)
        };
        let current = || self.device.query(command!("settings", "get", "secure", "default_input_method"));
        let (own, enabled) = tokio::try_join!(current(), self.device.query(command!("ime", "list", "-s")))?;
        let own = own.trim();
        if own == HELPER {
            return self.each_stroke(text, broadcast).await;
        }
        let mut restore = if own.contains('/') { command!("ime", "set", own) } else { command!("true") };
        if !enabled.contains(HELPER) {
            restore = restore.then(command!("ime", "disable", HELPER));
        }

        // This shell puts the keyboard back if the call is cancelled, or the link or this program dies.
        let mut guard = KeptShell::open(&*self.device.session().await?).await?;
        // Each trap does the work itself: an idle mksh that is hung up on never gets through its `EXIT` trap.
        let on_end = Command::script("trap '' HUP PIPE TERM; trap - EXIT; exec >/dev/null 2>&1");
        let on_end = on_end.then(restore.clone()).then(Command::script("exit 1"));
        let traps = command!("trap", on_end, "EXIT", "HUP", "PIPE", "TERM");
        let switch = traps.then(command!("ime", "enable", HELPER)).then(command!("ime", "set", HELPER));
        let typing = async {
            let switched = self.device.within_timeout("switching keyboards", guard.run_in_place(&switch)).await?;
            if current().await?.trim() != HELPER {
                return Err(switched.failure("ime").context("nothing was typed"));
            }
            tokio::time::sleep(SWITCHING).await;
            self.each_stroke(text, broadcast).await
        };
        let typed = typing.await;
        let restore = restore.then(Command::script("trap - EXIT HUP PIPE TERM"));
        let restored = self.device.within_timeout("restoring the keyboard", guard.run_in_place(&restore)).await;
        typed.and(restored)?;
        if own.contains('/') && current().await?.trim() != own {
            return Err(Error::new(
                Code::VerifyFailed,
                "the text was typed, but the device's keyboard did not come back",
            )
            .with_hint(format!("choose {own} again in the device's keyboard settings")));
        }
        Ok(())
    }
}
