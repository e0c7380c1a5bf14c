//! Recording the screen as an MP4, with Android's `screenrecord`.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    time::Duration,
};

use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use serde::Serialize;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use crate::{Code, Command, Device, Error, Output, Result, command};

/// It finds out in less than this whether it has an encoder and a display.
const START_UP: Duration = Duration::from_millis(700);
const POLL: Duration = Duration::from_millis(100);

/// A recording under way, or one that has ended and is still on the device. See [`Device::record_screen`].
///
/// Dropping it stops the recording and leaves its file on the device.
pub struct Recording {
    device: Device,
    pid: u32,
    remote: String,
    exit: Shared<BoxFuture<'static, Result<Output>>>,
    /// A second signal would end `screenrecord` before it has written the file's index.
    is_signalled: bool,
}

/// A recording on this computer.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Video {
    /// Its file.
    pub path: PathBuf,
    /// Its size.
    pub bytes: u64,
    /// How long it plays. A still screen adds no frames, so this may be less than the time that passed.
    #[serde(rename = "durationMs", serialize_with = "crate::serialize_millis")]
    pub duration: Duration,
    /// It had ended before it was stopped, at its time limit or with its link. What came after is not in it.
    pub ended_early: bool,
}

impl Device {
    /// Starts recording the screen for at most `limit`, which before Android 14 is at most three minutes.
    pub async fn record_screen(&self, limit: Duration) -> Result<Recording> {
        let remote = crate::services::shell::temporary_file("mp4");
        let record = command!("screenrecord", "--time-limit", limit.as_secs().max(1), remote);
        let mut process = self.own_shell(&Command::script("echo $$;").with("exec", record))?.spawn().await?;
        let (pid, mut early) = self.within_timeout("starting the recording", process.leading_pid()).await?;
        let watching = AbortOnDropHandle::new(tokio::spawn(async move {
            while let Some(event) = process.next().await? {
                early.absorb(event)?;
            }
            Ok(early)
        }));
        let exit = watching.map(|joined| joined.unwrap_or_else(|_| Err(Error::panicked()))).boxed().shared();
        let recording = Recording { device: self.clone(), pid, remote, exit, is_signalled: false };
        match timeout(START_UP, recording.exit.clone()).await {
            Err(_still_running) => Ok(recording),
            Ok(exit) => {
                drop(recording.discard().await);
                Err(exit?.failure("screenrecord"))
            }
        }
    }
}

impl Recording {
    /// Resolves when the recording has reached its limit, or ended some other way.
    pub fn ended(&self) -> impl Future<Output = ()> + Send + use<> {
        self.exit.clone().map(drop)
    }

    /// Stops recording, moves the video to `path`, and checks that it is whole.
    ///
    /// After `INTEGRITY_FAILED` there is nothing left to save. After any other error it can be called again.
    pub async fn save(&mut self, path: &Path) -> Result<Video> {
        let said = self.device.clone().within_timeout("ending the recording", self.stop()).await?;
        let bytes = match self.device.pull(&self.remote, path).await {
            Err(error) if error.code() == Code::NotFound => 0,
            pulled => pulled?.bytes,
        };
        let file = path.to_owned();
        let duration = crate::offload(move || duration_of(&mut File::open(file)?)).await;
        drop(self.discard().await);
        duration.map(|duration| Video { path: path.into(), bytes, duration, ended_early: !self.is_signalled }).map_err(
            |_| {
                let what = if bytes == 0 {
                    drop(std::fs::remove_file(path));
                    "the recording is empty".into()
                } else {
                    format!("{} has no index, so it will not play", path.display())
                };
                Error::new(Code::IntegrityFailed, format!("{what}. {}", crate::printable(said.trim())).trim_end())
                    .with_hint("check that the screen is on and that the device has room")
            },
        )
    }

    /// Returns what `screenrecord` said.
    async fn stop(&mut self) -> Result<String> {
        if self.exit.clone().now_or_never().is_none() && !self.is_signalled {
            self.device.run(command!("kill", "-2", self.pid)).await?;
            self.is_signalled = true;
        }
        if let Ok(output) = self.exit.clone().await {
            return Ok((output.text() + output.error_text()).into());
        }
        // A lost link hangs it up, after which it finishes the file by itself.
        let is_running = command!("grep", "-qs", self.remote, format!("/proc/{}/cmdline", self.pid));
        while self.device.run(is_running.clone()).await?.exit == 0 {
            tokio::time::sleep(POLL).await;
        }
        Ok(String::new())
    }

    async fn discard(&self) -> Result<Output> {
        self.device.run(command!("rm", "-f", self.remote)).await
    }
}

/// The duration in an MP4's index, which is written last.
fn duration_of(file: &mut (impl Read + Seek)) -> io::Result<Duration> {
    fn number<const N: usize>(file: &mut impl Read) -> io::Result<u64> {
        let mut bytes = [0; 8];
        file.read_exact(&mut bytes[8 - N..]).map(|()| u64::from_be_bytes(bytes))
    }
    loop {
        let (start, size, kind) = (file.stream_position()?, number::<4>(file)?, number::<4>(file)? as u32);
        let size = if size == 1 { number::<8>(file)? } else { size };
        match &kind.to_be_bytes() {
            b"moov" => {}
            b"mvhd" => {
                let is_wide = number::<4>(file)? >> 24 == 1;
                file.seek(SeekFrom::Current(if is_wide { 16 } else { 8 }))?;
                let (scale, units) =
                    (number::<4>(file)?, if is_wide { number::<8>(file)? } else { number::<4>(file)? });
                return Duration::try_from_secs_f64(units as f64 / scale as f64).map_err(io::Error::other);
            }
            _ if size < 8 => return Err(io::ErrorKind::InvalidData.into()),
            _ => drop(file.seek(SeekFrom::Start(start.saturating_add(size)))?),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_file_gives_a_duration_or_an_error(kind in "moov|mvhd|mdat", size in 0u8..40, rest: Vec<u8>) {
            let file = [&[0, 0, 0, size], kind.as_bytes(), &rest].concat();
            let duration = super::duration_of(&mut std::io::Cursor::new(&file));
            prop_assert!(duration.is_err() || file.windows(4).any(|word| word == b"mvhd"));
        }
    }
}
