//! scrcpy, which mirrors a device's screen in a window and can record it.

use std::{path::PathBuf, time::Duration};

use serde::Serialize;

use super::{Program, Running};
use crate::{Client, Device, Result};

const HOW_TO_GET: &str = "install scrcpy: see https://github.com/Genymobile/scrcpy#get-the-app";
/// It may buffer its output, so a start that has not failed by then has worked.
const START_UP: Duration = Duration::from_secs(4);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Options {
    pub headless: bool,
    pub max_fps: u32,
    pub bitrate: String,
    pub max_size: u32,
    pub record: Option<PathBuf>,
    pub stay_awake: bool,
    pub turn_screen_off: bool,
}

/// Its path and version.
pub(crate) async fn installed() -> Result<(PathBuf, Option<String>)> {
    let program = Program::find("scrcpy", HOW_TO_GET)?;
    let (path, said) = (program.path().into(), program.arg("--version").run(START_UP * 4).await?);
    let words = said.stdout()? + &said.tail;
    Ok((path, words.split_whitespace().skip_while(|word| *word != "scrcpy").nth(1).map(crate::printable)))
}

pub(crate) async fn start(client: &Client, device: &Device, options: &mut Options) -> Result<Running> {
    let mut program = Program::find("scrcpy", HOW_TO_GET)?;
    // Old versions print their help on stderr.
    let (lines, help) = std::sync::mpsc::channel();
    program.again().arg("--help").on_line(move |line| drop(lines.send(line.to_owned()))).query().await?;
    let help: Vec<String> = help.try_iter().collect();

    // Stock adb has not heard of an address that we dialled ourselves.
    let is_only_ours = device.serial().contains(':') && device.session().await?.channel.server().is_none();
    if std::env::var_os("ADB").is_none()
        && (is_only_ours || Program::find("adb", "").is_err())
        && let Ok(ourselves) = std::env::current_exe()
    {
        program = program.env("ADB", ourselves).env("ADBWIRE_DATA_DIR", client.data_dir());
        program = program.env("ADBWIRE_DEVICE", device.serial());
    }
    let running = program.args(["--serial", device.serial()]).args(options.arguments(&help.join("\n"))).start()?;
    let started = tokio::time::timeout(START_UP, running.prints(&["Texture:", "texture:", "Recording started"]));
    drop(running.survives(started).await?);
    Ok(running)
}

impl Options {
    /// Options were renamed in 2.0 and 2.1, and one was added in 2.5. The help says which this version has.
    /// What it cannot do is cleared.
    fn arguments(&mut self, help: &str) -> Vec<std::ffi::OsString> {
        let has = |option: &str| help.split([' ', '\n', '=', ',']).any(|word| word == option);
        let bit_rate = if has("--video-bit-rate") { "--video-bit-rate" } else { "--bit-rate" };
        let mut words = vec![format!("--max-fps={}", self.max_fps), format!("{bit_rate}={}", self.bitrate)];
        words.extend((self.max_size > 0).then(|| format!("--max-size={}", self.max_size)));
        if self.headless {
            words.push(if has("--no-playback") { "--no-playback" } else { "--no-display" }.into());
            // In some versions, no window means no control, and they then refuse the options that need it.
            let loses_control =
                help.split_whitespace().collect::<String>().contains("--no-video-playbackand--no-control");
            let is_windowless = has("--no-window") && !(loses_control && self.turn_screen_off);
            words.extend(is_windowless.then(|| "--no-window".into()));
            self.stay_awake &= !(loses_control && is_windowless);
        }
        words.extend(self.stay_awake.then(|| "--stay-awake".into()));
        words.extend(self.turn_screen_off.then(|| "--turn-screen-off".into()));
        let record = self.record.iter().flat_map(|file| ["--record".into(), file.into()]);
        words.into_iter().map(Into::into).chain(record).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_have_the_names_of_the_installed_version() {
        let (bitrate, record) = ("4M".into(), Some("a.mp4".into()));
        let mut options = Options {
            headless: true,
            max_fps: 30,
            bitrate,
            max_size: 0,
            record,
            stay_awake: false,
            turn_screen_off: false,
        };
        for (help, expected) in [
            ("-b, --bit-rate=value\n-N, --no-display", "--bit-rate=4M --no-display"),
            ("-b, --video-bit-rate=value\n-N, --no-playback", "--video-bit-rate=4M --no-playback"),
            ("--video-bit-rate=value\n--no-playback\n--no-window\n", "--video-bit-rate=4M --no-playback --no-window"),
        ] {
            assert_eq!(options.arguments(help).join(" ".as_ref()), *format!("--max-fps=30 {expected} --record a.mp4"));
        }
        for (implied, turn_screen_off, expected) in [
            (".", false, "--no-window --stay-awake"),
            (" and\n        --no-control.", false, "--no-window"),
            (" and --no-control.", true, "--stay-awake --turn-screen-off"),
        ] {
            options = Options { stay_awake: true, turn_screen_off, record: None, ..options };
            let words = options.arguments(&format!("--no-window\n  Implies --no-video-playback{implied}"));
            assert_eq!(words[3..].join(" ".as_ref()), expected);
            assert_eq!(options.stay_awake, expected.contains("awake"));
        }
    }
}
