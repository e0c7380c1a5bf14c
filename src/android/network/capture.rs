//! Packet captures with the device's `tcpdump`, as root.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use serde::Serialize;

use super::Network;
use crate::{Code, Command, Error, Process, Result, android::Actor, command};

const POLL: Duration = Duration::from_millis(100);
const SHELL_USER: u32 = 2000;

/// A capture on the device. End it with [`finish`](Self::finish) or [`discard`](Self::discard).
pub struct Capture {
    root: Actor,
    pid: u32,
    remote: String,
    began: Instant,
    lasted: Option<Duration>,
    _stream: Process,
}

/// A capture that was fetched.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Captured {
    pub path: String,
    pub bytes: u64,
    pub duration_ms: u64,
}

impl Network<'_> {
    /// Starts capturing, and returns once `tcpdump` says that it listens. `filter` is in pcap's language.
    pub async fn capture(&self, interface: &str, filter: Option<&str>, most_packets: Option<u32>) -> Result<Capture> {
        let root = self.device.as_root().await?;
        // Not in shared storage, where apps could read it.
        let remote = crate::services::shell::temporary_file("pcap");
        let tcpdump = command!("exec", "tcpdump", "-U", "-i", interface, "-w", remote)
            .args(most_packets.iter().flat_map(|count| ["-c".into(), count.to_string()]))
            .args(filter.iter().flat_map(|filter| ["--", filter]));
        let mut process = root.spawn(Command::script("umask 077; echo $$").then(tcpdump)).await?;
        let listening = async {
            let (pid, mut said) = process.leading_pid().await?;
            while ![said.text(), said.error_text()].iter().any(|it| it.contains("listening on")) {
                let event = process.next().await?.ok_or_else(|| said.failure("tcpdump"))?;
                said.absorb(event)?;
            }
            Ok(pid)
        };
        match self.device.within_timeout("starting tcpdump", listening).await {
            Ok(pid) => Ok(Capture { root, pid, remote, began: Instant::now(), lasted: None, _stream: process }),
            Err(error) => root.run(command!("rm", "-f", remote)).await.and(Err(error)),
        }
    }
}

impl Capture {
    /// Its process on the device.
    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Stops it, fetches the packets, and only then removes them from the device. After a failure, call it again.
    pub async fn finish(&mut self, local: &Path) -> Result<Captured> {
        self.stop().await?;
        let lasted = *self.lasted.get_or_insert(self.began.elapsed());
        self.root.run(command!("chown", SHELL_USER, self.remote)).await?.checked("chown")?;
        let pulled = self.root.device().pull(&self.remote, local).await?;
        if pulled.bytes == 0 {
            self.discard().await?;
            std::fs::remove_file(local).map_err(|error| Error::local(local, error))?;
            return Err(Error::new(Code::NotFound, "tcpdump wrote nothing, not even a header"));
        }
        self.remove().await?;
        Ok(Captured { path: pulled.destination, bytes: pulled.bytes, duration_ms: lasted.as_millis() as u64 })
    }

    /// Stops it and removes its file.
    pub async fn discard(&mut self) -> Result<()> {
        self.stop().await?;
        self.remove().await
    }

    async fn remove(&mut self) -> Result<()> {
        self.root.run(command!("rm", "-f", self.remote)).await?.checked("rm").map(drop)
    }

    async fn stop(&mut self) -> Result<()> {
        // It may have ended long ago, and its pid gone to another process.
        let (root, is_ours) =
            (&self.root, command!("grep", "-qsaF", self.remote, format!("/proc/{}/cmdline", self.pid)));
        root.run(is_ours.clone().and(command!("kill", "-2", self.pid))).await?;
        let ended = async move {
            while root.run(is_ours.clone()).await?.exit == 0 {
                tokio::time::sleep(POLL).await;
            }
            Ok(())
        };
        root.device().within_timeout("stopping tcpdump", ended).await
    }
}
