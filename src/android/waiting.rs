//! Waiting for something to be true of a device, through disconnects and reboots.

use std::time::{Duration, Instant};

use serde::Serialize;

use super::logs::{Filter, LogEvent, LogStream, Needle, Start};
use crate::{Code, Device, Result, command};

/// A look that begins near the end, or with no time at all, is given this long.
const SHORTEST_LOOK: Duration = Duration::from_secs(1);
/// The same for the log, where a look never ends by itself.
const SHORTEST_LISTEN: Duration = Duration::from_millis(250);

/// What to wait for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Condition {
    /// The link is up.
    Online,
    /// `sys.boot_completed` is 1.
    Booted,
    /// A process's name holds this text.
    Process(String),
    /// A log entry's tag or message holds this text, in any case.
    Logged {
        /// The text.
        pattern: String,
        /// Whether entries from before the wait count.
        existing: bool,
    },
}

/// How a wait ended.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Waited {
    pub matched: bool,
    pub waited_ms: u64,
    pub attempts: u32,
    /// What matched, or what stood in the way last.
    pub reason: String,
}

impl Condition {
    /// Tries every `interval` until it holds, and once more at `limit`. `device` is asked each time, so it may come late.
    pub async fn wait<F: Future<Output = Result<Device>>>(
        &self,
        device: impl Fn() -> F,
        limit: Duration,
        interval: Duration,
    ) -> Result<Waited> {
        let (began, mut attempts, mut reason) = (Instant::now(), 0, "the device has not answered".to_owned());
        let left = || limit.saturating_sub(began.elapsed());
        let shortest = if matches!(self, Self::Logged { .. }) { SHORTEST_LISTEN } else { SHORTEST_LOOK };
        let matched = loop {
            attempts += 1;
            let attempt = async { self.look(&device().await?, attempts, began.elapsed(), &mut reason).await };
            match tokio::time::timeout(left().max(shortest), attempt).await {
                Ok(Ok(true)) => break true,
                Ok(Ok(false)) | Err(_) => {}
                Ok(Err(error))
                    if error.is_outage() || matches!(error.code(), Code::DeviceUnauthorized | Code::CommandFailed) =>
                {
                    reason = format!("{}: {}", error.code(), error.message());
                }
                Ok(Err(error)) => return Err(error),
            }
            if left().is_zero() {
                break false;
            }
            tokio::time::sleep(interval.min(left())).await;
        };
        Ok(Waited { matched, waited_ms: began.elapsed().as_millis() as u64, attempts, reason })
    }

    async fn look(&self, device: &Device, attempt: u32, waited: Duration, reason: &mut String) -> Result<bool> {
        let (found, otherwise) = match self {
            Self::Online => {
                (device.run(command!("true")).await.map(|_| Some(format!("{} is online", device.serial())))?, "")
            }
            Self::Booted => {
                let has_booted = device.query(command!("getprop", "sys.boot_completed")).await?.trim() == "1";
                (has_booted.then(|| "it has booted".into()), "it is online, but has not finished booting")
            }
            Self::Process(pattern) => {
                let process = device.processes().await?.into_iter().find(|process| process.name.contains(pattern));
                (process.map(|it| format!("{} runs as pid {}", it.name, it.pid)), "no such process runs")
            }
            Self::Logged { pattern, existing } => {
                let logs = device.logs();
                let start = match (existing, attempt) {
                    (true, _) => Start::Oldest,
                    (false, 1) => Start::Now,
                    // What it logged while it was away counts too.
                    (false, _) => {
                        logs.clock().await.map(|now| Start::Since(now.at(now.unix.saturating_sub(waited))))?
                    }
                };
                let stream = logs
                    .follow()
                    .filter(Filter { text: Some(Needle::new(pattern)), ..Filter::default() })
                    .start(start)
                    .await?;
                *reason = "no such line was logged".into();
                (first_entry(stream).await?, "the log ended")
            }
        };
        let matched = found.is_some();
        *reason = found.unwrap_or(otherwise.into());
        Ok(matched)
    }
}

async fn first_entry(mut stream: LogStream) -> Result<Option<String>> {
    while let Some(event) = stream.next().await {
        if let LogEvent::Entry(entry) = event? {
            return Ok(Some(format!("{} {}: {}", entry.time, entry.tag, entry.message)));
        }
    }
    Ok(None)
}
