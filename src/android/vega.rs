//! Amazon's Vega OS, which speaks ADB but has none of Android's commands.

use std::{collections::VecDeque, time::Duration};

use super::{
    Platform,
    input::Key,
    logs::{Needle, Priority},
    screen::Frame,
    ui::{Action, Batch, Spot},
};
use crate::{Code, Command, Device, Error, Output, Result, command};

/// Android's names, and Linux's.
const KEYS: [(&str, &str); 19] = [
    ("DPAD_UP", "KEY_UP"),
    ("DPAD_DOWN", "KEY_DOWN"),
    ("DPAD_LEFT", "KEY_LEFT"),
    ("DPAD_RIGHT", "KEY_RIGHT"),
    ("DPAD_CENTER", "KEY_ENTER"),
    ("ENTER", "KEY_ENTER"),
    ("BACK", "KEY_BACK"),
    ("MENU", "KEY_MENU"),
    // KEY_HOME does nothing.
    ("HOME", "KEY_HOMEPAGE"),
    ("DEL", "KEY_BACKSPACE"),
    ("SPACE", "KEY_SPACE"),
    ("MEDIA_PLAY_PAUSE", "KEY_PLAYPAUSE"),
    ("MEDIA_REWIND", "KEY_REWIND"),
    ("MEDIA_FAST_FORWARD", "KEY_FASTFORWARD"),
    ("MEDIA_NEXT", "KEY_NEXTSONG"),
    ("MEDIA_PREVIOUS", "KEY_PREVIOUSSONG"),
    ("VOLUME_UP", "KEY_VOLUMEUP"),
    ("VOLUME_DOWN", "KEY_VOLUMEDOWN"),
    ("VOLUME_MUTE", "KEY_MUTE"),
];
/// What every developer command answers while developer mode is off.
pub(super) const NO_DEVELOPER_SHELL: &str = "com.amazon.dev.shell.service";
/// When it fails, it hangs.
const CAPTURE_PATIENCE: Duration = Duration::from_secs(20);
const LARGEST_PICTURE: u64 = 64 << 20;
const LONGEST_LINE: usize = 16 << 10;

/// A device that runs Vega. See [`Device::vega`].
#[derive(Debug, Clone, Copy)]
pub struct Vega<'a> {
    device: &'a Device,
}

/// Which lines of the log to keep.
#[derive(Debug, Clone, Default)]
pub struct LogQuery {
    /// Only this app's.
    pub package: Option<super::PackageName>,
    /// The least priority.
    pub priority: Priority,
    /// Only this process's.
    pub pid: Option<u32>,
    /// Texts that a line must all hold.
    pub texts: Vec<Needle>,
    /// How many of the newest to keep.
    pub limit: usize,
}

impl Device {
    /// What can be done on Vega, if that is what the device runs.
    pub async fn vega(&self) -> Result<Option<Vega<'_>>> {
        Ok((self.capabilities().await?.platform == Platform::Vega).then_some(Vega { device: self }))
    }
}

impl Vega<'_> {
    /// Does each action, then pauses for the time beside it. Nothing is done if Vega has no way to do one.
    pub async fn perform_all(&self, steps: &[(Action, Duration)], stop_on_error: bool) -> Result<Batch> {
        let plans = steps.iter().map(|(action, _)| plan(action)).collect::<Result<Vec<_>>>()?;
        let mut done = Vec::new();
        for ((commands, said), (action, pause)) in plans.into_iter().zip(steps) {
            let perform = async {
                for command in commands {
                    self.run(command).await?;
                }
                Ok(said)
            };
            if let Action::Sleep(time) = action {
                tokio::time::sleep(*time).await;
            }
            done.push(perform.await);
            if done.len() == steps.len() || stop_on_error && done.iter().any(Result::is_err) {
                break;
            }
            tokio::time::sleep(*pause).await;
        }
        Ok(Batch { skipped: steps.len() - done.len(), steps: done })
    }

    /// The newest lines that match, and how many do in all.
    pub async fn log(&self, query: &LogQuery) -> Result<(Vec<String>, usize)> {
        let of_app = query.package.iter().flat_map(|package| ["-v", package]);
        let read = async {
            let mut process =
                self.device.spawn(command!("loggingctl", "log", "-o", "short_precise").args(of_app)).await?;
            let (mut kept, mut total, mut rest) = (VecDeque::new(), 0, Output::default());
            while let Some(event) = process.next().await? {
                let has_ended = rest.absorb(event)?;
                let whole = match memchr::memrchr(b'\n', &rest.stdout) {
                    _ if has_ended || rest.stdout.len() > LONGEST_LINE && !rest.stdout.contains(&b'\n') => {
                        rest.stdout.len()
                    }
                    end => end.map_or(0, |end| end + 1),
                };
                let text = String::from_utf8_lossy(rest.stdout.drain(..whole).as_slice()).into_owned();
                refuse_without_developer_mode(&text)?;
                for line in text.lines().filter(|line| query.admits(line)) {
                    total += 1;
                    kept.push_back(crate::printable(line));
                    kept.drain(..kept.len().saturating_sub(query.limit));
                }
            }
            refuse_without_developer_mode(&rest.error_text())?;
            rest.checked("loggingctl").map(|_| (kept.into(), total))
        };
        self.device.within_timeout("reading the log", read).await
    }

    /// A picture of the screen, and the name of what took it.
    pub async fn capture(&self) -> Result<(Frame, &'static str)> {
        // On the Vega Virtual Device the screenshooter hangs or crashes, but it has the Android emulator's console.
        if Device::console_port(self.device.serial()).is_some() {
            return Ok((self.capture_by_console().await?, "the emulator console"));
        }
        let file = format!("/tmp/adbwire-{:016x}.png", crate::random());
        let capture = async {
            let device = &self.device.with_timeout(CAPTURE_PATIENCE);
            Vega { device }.run(command!("gwsi-tool-screenshooter", file)).await?;
            Frame::from_png(&self.device.read_file(&file, LARGEST_PICTURE).await?)
        };
        let frame = capture.await;
        drop(self.run(command!("rm", "-f", file)).await);
        Ok((frame?, "gwsi-tool-screenshooter"))
    }

    async fn capture_by_console(&self) -> Result<Frame> {
        let local = |error| Error::local(&std::env::temp_dir(), error);
        let folder = tempfile::tempdir().map_err(local)?;
        self.device.emulator_console(&format!("screenrecord screenshot {}", folder.path().display())).await?;
        let file = folder.path().read_dir().map_err(local)?.flatten().next();
        let file = file.ok_or_else(|| Error::new(Code::CommandFailed, "the emulator console made no picture"))?;
        Frame::from_png(&tokio::fs::read(file.path()).await.map_err(local)?)
    }

    /// Each command gets a shell of its own, as with Amazon's `vda shell`.
    async fn run(&self, command: Command) -> Result<()> {
        let output = self.device.own_shell(&command)?.await?;
        let words = output.text() + output.error_text();
        refuse_without_developer_mode(&words)?;
        let complains = |line: &str| ["Error", "Unrecognized", "Usage", "usage"].iter().any(|it| line.starts_with(it));
        if output.exit != 0 || words.lines().any(complains) { Err(output.failure(&command.program())) } else { Ok(()) }
    }
}

/// The commands for an action, and what to say once they have run.
fn plan(action: &Action) -> Result<(Vec<Command>, String)> {
    let inputd = |verb: &str| command!("inputd-cli", verb);
    let lacks = |what: &str| Error::lacking(what, format!("Vega has no {what}, so nothing was done"));
    let press = |key: &Key| match KEYS.iter().find(|(android, _)| *android == key.to_string()) {
        Some((_, name)) => Ok(inputd("button_press").arg(name)),
        None => Err(lacks(&format!("{key} key")).with_hint(format!("use {}", KEYS.map(|(name, _)| name).join(" ")))),
    };
    Ok(match action {
        Action::Tap(Spot::At(at)) => (vec![inputd("touch").args([at.x, at.y])], format!("Tapped {at}.")),
        Action::Swipe(from, to, _) => {
            (vec![inputd("swipe").args([from.x, from.y, to.x, to.y])], format!("Swiped from {from} to {to}."))
        }
        Action::Keys(keys) => {
            (keys.iter().map(press).collect::<Result<_>>()?, format!("Pressed {}.", Key::describe(keys)))
        }
        Action::Sleep(time) => (Vec::new(), format!("Waited {} ms.", time.as_millis())),
        Action::Type(typing) => {
            let (text, submit) = typing.as_plain().ok_or_else(|| lacks("UI tree for a ref, `clear` or a secret"))?;
            // It would drop what follows a line break.
            if text.contains(char::is_control) {
                return Err(Error::invalid("on Vega, text cannot hold line breaks or other control characters"));
            }
            let commands = [inputd("send_text").arg(text)]
                .into_iter()
                .chain(submit.then(|| inputd("button_press").arg("KEY_ENTER")));
            (commands.collect(), "Typed, unverified: Vega cannot read a field back.".into())
        }
        Action::Tap(Spot::Node(_)) => return Err(lacks("UI tree").with_hint("move the focus with keys")),
        _ => return Err(lacks("such gesture").with_hint("use tap, swipe, keyevent and text")),
    })
}

fn refuse_without_developer_mode(said: &str) -> Result<()> {
    match said
        .trim_start()
        .lines()
        .next()
        .is_some_and(|line| line.starts_with("Error") && line.contains(NO_DEVELOPER_SHELL))
    {
        true => Err(Error::new(Code::PermissionDenied, "Vega's developer mode is off")
            .with_hint("run `vsm developer-mode enable` in the device's shell, or `vega devmode` for a Fire TV")),
        false => Ok(()),
    }
}

impl LogQuery {
    /// A line is `Jul 11 09:29:20.821184 HOST local0.info NAME[PID]: MESSAGE`.
    fn admits(&self, line: &str) -> bool {
        let mut header = line.split_whitespace().skip(4);
        let priority = match header.next().and_then(|word| word.split_once('.')).map(|(_, level)| level) {
            Some("debug") => Priority::Debug,
            Some("warn" | "warning") => Priority::Warn,
            Some("err" | "error") => Priority::Error,
            Some("crit" | "alert" | "emerg") => Priority::Fatal,
            _ => Priority::Info,
        };
        !line.trim().is_empty()
            && priority >= self.priority
            && self.pid.is_none_or(|pid| header.next().is_some_and(|name| name.ends_with(&format!("[{pid}]:"))))
            && self.texts.iter().all(|text| text.is_in(line.as_bytes()))
    }
}
