//! The clipboard, for which stock Android has no shell command.

use super::Input;
use crate::{Code, Error, Result, command};

/// The pairs of verbs that builds with a `cmd clipboard` may offer. Only a pair that its help names is used.
const VERBS: [[&str; 2]; 3] = [["get-primary-clip", "set-primary-clip"], ["get-text", "set-text"], ["get", "set"]];
const CLIPPER: &str = "ca.zgrs.clipper";

impl Input<'_> {
    /// The clipboard's text. Needs a build with `cmd clipboard`, or the Clipper app.
    pub async fn clipboard(&self) -> Result<String> {
        self.read_clipboard(self.clipboard_verbs().await?).await
    }

    /// Sets the clipboard and reads it back. Needs what [`clipboard`](Self::clipboard) needs.
    pub async fn set_clipboard(&self, text: &str) -> Result<()> {
        let verbs = self.clipboard_verbs().await?;
        let write = match verbs {
            Some([_, set]) => command!("cmd", "clipboard", set, text),
            None => command!("am", "broadcast", "-a", "clipper.set", "-p", CLIPPER, "--es", "text", text),
        };
        self.device.run(write).await?;
        if self.read_clipboard(verbs).await? == text {
            return Ok(());
        }
        Err(Error::new(Code::VerifyFailed, "the clipboard does not hold the text that was written")
            .with_hint("from Android 10 only the app in front may read it: unlock the device and open Clipper"))
    }

    async fn clipboard_verbs(&self) -> Result<Option<[&'static str; 2]>> {
        let help = self.device.run(command!("cmd", "clipboard", "help")).await?;
        let offers = |verb: &&str| help.text().lines().any(|line| line.split_whitespace().next() == Some(verb));
        Ok(VERBS.into_iter().find(|pair| pair.iter().all(offers)))
    }

    async fn read_clipboard(&self, verbs: Option<[&str; 2]>) -> Result<String> {
        if let Some([get, _]) = verbs {
            let text = self.device.query(command!("cmd", "clipboard", get)).await?;
            return Ok(text.strip_suffix('\n').unwrap_or(&text).into());
        }
        let answer = self.device.query(command!("am", "broadcast", "-a", "clipper.get", "-p", CLIPPER)).await?;
        let data =
            answer.split_once("Broadcast completed: result=-1, data=\"").and_then(|(_, rest)| rest.rsplit_once('"'));
        data.map(|(text, _)| text.into()).ok_or_else(|| {
            Error::new(Code::Unsupported, "this device has no clipboard command, and the Clipper app gave no text")
                .with_hint("to fill a field, type into it. Or install Clipper (github.com/majido/clipper) and open it")
        })
    }
}
