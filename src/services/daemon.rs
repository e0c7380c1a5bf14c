//! Restarting adbd in another mode, and rebooting.

use std::{num::NonZeroU16, str::FromStr, time::Duration};

use tokio::time::{sleep, timeout};

use crate::{Code, Device, Error, Result, command, transport::Session};

const MAX_REPLY: usize = 4096;
/// Over a network nothing says that adbd has gone, and the link takes this long to notice.
const EXIT_PATIENCE: Duration = Duration::from_secs(10);
const RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// What to boot into, such as `bootloader` or `recovery`. The default is Android.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RebootTarget(String);

impl FromStr for RebootTarget {
    type Err = Error;

    /// adbd passes the target to a shell unquoted.
    fn from_str(text: &str) -> Result<Self> {
        if !text.starts_with('-') && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_,".contains(c)) {
            return Ok(Self(text.into()));
        }
        Err(Error::invalid(format!("{text:?} is not a reboot target"))
            .with_hint("leave it out, or give one such as bootloader, recovery, fastboot or sideload"))
    }
}

impl Device {
    /// Restarts adbd as root and waits until it is back. Returns its words. Production builds refuse.
    pub async fn root(&self) -> Result<String> {
        self.switch_user("root:", "already running as root", true).await
    }

    /// Restarts adbd as the shell user and waits until it is back. Returns its words.
    pub async fn unroot(&self) -> Result<String> {
        self.switch_user("unroot:", "not running as root", false).await
    }

    /// Restarts adbd listening on a TCP port, open to the device's whole network. Returns its words.
    pub async fn tcpip(&self, port: NonZeroU16) -> Result<String> {
        let said = self.control(&format!("tcpip:{port}")).await?;
        if said.starts_with("restarting") { Ok(said) } else { Err(refused(&said)) }
    }

    /// Reboots, and returns once the device has dropped the link.
    pub async fn reboot(&self, target: &RebootTarget) -> Result<()> {
        self.within_timeout("rebooting", async {
            let session = self.session().await?;
            match say(&session, &format!("reboot:{}", target.0)).await {
                Ok(said) if !said.is_empty() => return Err(refused(&said)),
                // The link can go before the request is even acknowledged.
                Err(error) if error.code() != Code::ConnectionLost => return Err(error),
                _ => session.channel.ended().await,
            }
            Ok(())
        })
        .await
    }

    async fn switch_user(&self, service: &str, already: &str, to_root: bool) -> Result<String> {
        let said = self.control(service).await?;
        if !said.starts_with("restarting") {
            return if said.contains(already) { Ok(said) } else { Err(refused(&said)) };
        }
        let user = self.within_timeout("waiting for adbd to restart", async {
            loop {
                match self.query(command!("id")).await {
                    Ok(user) => return Ok(user),
                    Err(error) => tracing::debug!("adbd is not back yet: {}", error.message()),
                }
                sleep(RETRY_INTERVAL).await;
            }
        });
        match user.await? {
            user if user.starts_with("uid=0(") == to_root => Ok(said),
            user => Err(Error::new(Code::VerifyFailed, format!("adbd came back as {}", crate::printable(user.trim())))),
        }
    }

    /// Asks adbd for something. If it restarts, waits for the old link to end, which must come before a new one.
    async fn control(&self, service: &str) -> Result<String> {
        // A dead link is found by a request that is safe to repeat.
        self.query(command!("true")).await?;
        let session = self.session().await?;
        let said = self.within_timeout("asking adbd", say(&session, service)).await?;
        if said.starts_with("restarting") && timeout(EXIT_PATIENCE, session.channel.ended()).await.is_err() {
            self.disconnect().await;
        }
        Ok(said)
    }
}

/// The one line that a control service answers with.
async fn say(session: &Session, service: &str) -> Result<String> {
    let (mut stream, mut said) = (session.open(service.as_bytes(), 0).await?, Vec::new());
    while !said.ends_with(b"\n")
        && said.len() < MAX_REPLY
        && let Some(bytes) = stream.reader.next().await?
    {
        said.extend(bytes);
    }
    Ok(crate::printable(String::from_utf8_lossy(&said).trim()))
}

fn refused(said: &str) -> Error {
    match said {
        "" => Error::new(Code::CommandFailed, "adbd gave no answer"),
        said if said.contains("production builds") => Error::new(Code::Unsupported, said)
            .with_hint("use a userdebug build or an emulator image without Google Play, or `run-as` for your own app"),
        said => Error::new(Code::CommandFailed, said),
    }
}
