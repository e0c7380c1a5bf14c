//! Touches, keys and text. These calls return once the input is delivered; [`ui`](super::ui) checks what it did.

mod clipboard;
mod key;
mod pinch;
mod strokes;
mod text;

use std::{
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

pub use key::Key;
pub use pinch::{Pinch, PinchMethod};
pub(crate) use text::Route;

use super::Point;
use crate::{Code, Command, Device, Error, Output, Result, command};

/// Sends input to one device. See [`Device::input`].
#[derive(Debug, Clone, Copy)]
pub struct Input<'a> {
    device: &'a Device,
}

#[derive(Default)]
struct State {
    /// Android takes two gestures at once for one broken one.
    turn: tokio::sync::Mutex<()>,
    actions: AtomicU64,
}

impl Device {
    /// Touches the screen, presses keys and types.
    pub fn input(&self) -> Input<'_> {
        Input { device: self }
    }

    /// Grows with every action, so that what was seen before one is not trusted after it.
    pub(crate) fn action_count(&self) -> u64 {
        self.state::<State>().actions.load(Ordering::SeqCst)
    }

    pub(crate) fn count_action(&self) {
        self.state::<State>().actions.fetch_add(1, Ordering::SeqCst);
    }
}

impl Input<'_> {
    /// Taps a point.
    pub async fn tap(&self, at: impl Into<Point>) -> Result<()> {
        self.send(tap(at.into()), Duration::ZERO).await
    }

    /// Taps twice. The taps overlap in one command, since starting `input` can outlast the double-tap window.
    pub async fn double_tap(&self, at: impl Into<Point>, interval: Duration) -> Result<()> {
        let tap = tap(at.into());
        self.send(tap.clone().with("&", sleep(interval)).then(tap).and(Command::script("wait $!")), interval).await
    }

    /// Holds a finger on a point.
    pub async fn long_press(&self, at: impl Into<Point>, duration: Duration) -> Result<()> {
        let at = at.into();
        self.swipe(at, at, duration).await
    }

    /// Moves a finger in a straight line and lifts it while it moves, so a quick swipe flings.
    pub async fn swipe(&self, from: impl Into<Point>, to: impl Into<Point>, duration: Duration) -> Result<()> {
        self.send(stroke("swipe", from.into(), to.into(), duration), duration).await
    }

    /// Picks something up and drops it. Returns false if a slow swipe stood in, as it must before Android 8.
    pub async fn drag(&self, from: impl Into<Point>, to: impl Into<Point>, duration: Duration) -> Result<bool> {
        let holds_first = self.device.api_level().await? >= 26;
        let verb = if holds_first { "draganddrop" } else { "swipe" };
        self.send(stroke(verb, from.into(), to.into(), duration), duration).await.map(|()| holds_first)
    }

    /// Presses keys one after another.
    pub async fn press(&self, keys: &[Key]) -> Result<()> {
        if keys.is_empty() { Ok(()) } else { self.send(key_events(keys), Duration::ZERO).await }
    }

    /// Presses keys, each followed by its pause. The device does the timing, so the link's delay plays no part.
    pub async fn press_timed(&self, keys: &[(Key, Duration)]) -> Result<()> {
        let runs = keys.split_inclusive(|(_, pause)| !pause.is_zero()).map(|run| {
            let events = key_events(&run.iter().map(|(key, _)| *key).collect::<Vec<_>>());
            let pause = run[run.len() - 1].1;
            if pause.is_zero() { events } else { events.and(sleep(pause)) }
        });
        // Before Android 12 each `input` takes most of a second to start.
        let lasts = keys.iter().map(|(_, pause)| *pause + Duration::from_secs(1)).sum();
        match runs.reduce(Command::and) {
            Some(line) => self.send(line, lasts).await,
            None => Ok(()),
        }
    }

    /// Hides the keyboard and says whether it was up. If it was not, nothing is sent: Back would leave the screen.
    pub async fn hide_keyboard(&self) -> Result<bool> {
        let (window, service) =
            tokio::try_join!(self.device.window_state(), self.device.query(command!("dumpsys", "input_method")))?;
        let shown = window.keyboard.is_some() && is_input_shown(&service) != Some(false);
        if shown {
            self.press(&[Key::BACK]).await?;
        }
        Ok(shown)
    }

    /// Runs commands that are meant to take `lasts`, while no other input is sent.
    async fn run(&self, line: Command, lasts: Duration) -> Result<Output> {
        let state = self.device.state::<State>();
        let _turn = state.turn.lock().await;
        self.device.count_action();
        let output = self.device.with_timeout(self.device.timeout() + lasts).run(line).await;
        // A look that began meanwhile may have seen only part of it.
        self.device.count_action();
        output
    }

    /// Runs `input` commands, whose exit status alone proves nothing.
    async fn send(&self, line: Command, lasts: Duration) -> Result<()> {
        let output = self.run(line, lasts).await?;
        let words = output.text() + output.error_text();
        if words.contains("INJECT_EVENTS") {
            return Err(Error::new(
                Code::PermissionDenied,
                "the device forbids injected input, so nothing was pressed",
            )
            .with_hint("in Developer options, turn on \"USB debugging (Security settings)\"; a reboot may be needed"));
        }
        let complains =
            |line: &str| line.starts_with("Error") || line.contains("Exception") || line.starts_with("Killed");
        // MIUI prints this trace from every Java program, and carries on.
        let failed = words.lines().any(complains) && !words.contains("theme_compatibility.xml");
        if failed || output.exit != 0 { Err(output.failure("input")) } else { Ok(()) }
    }
}

/// Reads `dumpsys input_method`.
fn is_input_shown(dump: &str) -> Option<bool> {
    let said = dump.split_whitespace().filter_map(|word| word.strip_prefix("mInputShown=")?.parse().ok());
    said.reduce(|a, b| a && b)
}

fn tap(at: Point) -> Command {
    command!("input", "tap", at.x, at.y)
}

fn stroke(verb: &str, from: Point, to: Point, duration: Duration) -> Command {
    command!("input", verb, from.x, from.y, to.x, to.y, duration.as_millis())
}

fn key_events(keys: &[Key]) -> Command {
    command!("input", "keyevent").args(keys.iter().map(|key| key.code()))
}

fn sleep(duration: Duration) -> Command {
    command!("sleep", duration.as_secs_f64())
}

#[cfg(test)]
mod tests {
    #[test]
    fn real_dumps_say_whether_the_keyboard_is_shown() {
        for (file, dump) in crate::corpus("dumpsys-input_method") {
            let expected = crate::expected("dumpsys-input_method", &file)["input_shown"].parse().unwrap();
            assert_eq!(super::is_input_shown(&String::from_utf8_lossy(&dump)), Some(expected), "{file}");
        }
    }
}
