//! Zipped bug reports, from Android 7.

use std::time::Duration;

use crate::{Code, Device, Error, Event, Progress, Result, command};

/// Version 1.0 is silent until it is done.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);
const LONGEST_LINE: usize = 4096;

impl Device {
    /// Makes a zipped bug report, which takes minutes, and returns its path on the device for a [`pull`](Self::pull).
    ///
    /// `observer` gets the device's own estimate, which can go backwards. Before Android 7 this is `Unsupported`.
    pub async fn bugreport(&self, mut observer: impl FnMut(Progress)) -> Result<String> {
        let version = self.run(command!("bugreportz", "-v")).await?;
        if version.exit != 0 {
            let error = Error::new(Code::Unsupported, "this device cannot make zipped bug reports");
            return Err(error.with_hint("capture the text that `bugreport` prints in a shell"));
        }
        let reports_progress = version.error_text().trim() != "1.0";
        let mut process = self.spawn(command!("bugreportz").args(reports_progress.then_some("-p"))).await?;
        let (patient, mut text) = (self.with_timeout_of_at_least(LONGEST_SILENCE), Vec::new());
        while let Some(event) = patient.within_timeout("the bug report", process.next()).await? {
            match event {
                Event::Stdout(data) => text.extend_from_slice(&data),
                Event::Stderr(_) => {}
                Event::Exit(_) => text.push(b'\n'),
            }
            let whole = memchr::memrchr(b'\n', &text).map_or(0, |at| at + 1);
            for line in String::from_utf8_lossy(&text[..whole]).lines() {
                match line.trim().split_once(':') {
                    Some(("OK", path)) => return Ok(path.into()),
                    Some(("FAIL", why)) => return Err(failed(why)),
                    Some(("PROGRESS", fraction)) => progress(fraction).into_iter().for_each(&mut observer),
                    _ => {}
                }
            }
            text.drain(..whole);
            text.truncate(LONGEST_LINE);
        }
        Err(failed("`bugreportz` ended without naming a file"))
    }
}

fn progress(fraction: &str) -> Option<Progress> {
    let (done, total) = fraction.split_once('/')?;
    Some(Progress { done: done.parse().ok()?, total: total.parse().ok()? })
}

fn failed(why: &str) -> Error {
    Error::new(Code::CommandFailed, format!("the device made no bug report: {}", crate::printable(why)))
}
