//! Whether a device is fit to run tests.

use std::fmt;

use serde::Serialize;

use super::names::checked_name;
use crate::{Device, Error, Result, command};

const FULLEST_PERCENT: u64 = 95;

checked_name!(
    /// A host's name or IP address.
    HostName,
    "a host name or an IP address",
    |text| {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || ".-:_".contains(c);
        (1..=253).contains(&text.len()) && !text.starts_with('-') && text.chars().all(is_allowed)
    }
);

/// The answer of [`Device::readiness`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Readiness {
    /// Whether every check passed.
    pub ready: bool,
    /// `booted`, `packageManager`, `screenAwake`, `network` and `storage`.
    pub checks: Vec<ReadinessCheck>,
}

/// One condition. One that could not be read has not passed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub struct ReadinessCheck {
    pub name: &'static str,
    pub passed: bool,
    pub detail: String,
}

type Verdict = Result<(bool, String)>;

impl Device {
    /// Makes five checks at once. The network is judged by one ping to `ping_target`, or else by Android's validation.
    pub async fn readiness(&self, ping_target: Option<&HostName>) -> Result<Readiness> {
        self.session().await?;
        let either = |holds: bool, yes: &str, no: &str| (holds, if holds { yes } else { no }.to_owned());
        let (booted, packages, screen, network, storage) = tokio::join!(
            async { Ok(either(self.has_booted().await?, "finished", "not finished")) },
            async { Ok(either(self.package_manager_answers().await?, "answers", "does not answer")) },
            self.screen_is_awake(),
            self.has_network(ping_target),
            self.has_room(),
        );
        let verdicts = [
            ("booted", booted),
            ("packageManager", packages),
            ("screenAwake", screen),
            ("network", network),
            ("storage", storage),
        ];
        let check = |(name, verdict): (_, Verdict)| {
            let (passed, detail) = verdict.unwrap_or_else(|error| (false, format!("not read: {}", error.message())));
            ReadinessCheck { name, passed, detail }
        };
        let checks = verdicts.map(check).to_vec();
        Ok(Readiness { ready: checks.iter().all(|check| check.passed), checks })
    }

    async fn screen_is_awake(&self) -> Verdict {
        let state = self.foreground().await?.wakefulness;
        let state = state.ok_or_else(|| Error::from_device("`dumpsys power` gives no wakefulness".into()))?;
        Ok((state == "Awake", state))
    }

    async fn has_network(&self, ping_target: Option<&HostName>) -> Verdict {
        if let Some(host) = ping_target {
            let program = if host.contains(':') { "ping6" } else { "ping" };
            let output = self.run(command!(program, "-c", 1, "-W", 3, host)).await?;
            return Ok(match output.exit == 0 && output.text().contains(" 1 received") {
                true => (true, format!("{host} answered a ping")),
                false => (false, format!("{host} did not answer a ping. {}", output.error_text()).trim().into()),
            });
        }
        let all = self.network().connectivity().await?;
        Ok(match all.networks.iter().find(|link| Some(link.id) == all.default_id) {
            Some(link) if link.validated => (true, format!("{} is validated", link.transport)),
            Some(link) => (false, format!("{} is connected, but Android has not reached the internet", link.transport)),
            None => (false, "there is no default network".into()),
        })
    }

    async fn has_room(&self) -> Verdict {
        let used = self.files().space("/data").await?.used_percent();
        Ok((used < FULLEST_PERCENT, format!("/data is {used}% full")))
    }
}

impl fmt::Display for Readiness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.ready { "Ready" } else { "Not ready" })?;
        self.checks.iter().try_for_each(|ReadinessCheck { name, passed, detail }| {
            write!(f, "\n{} {name}: {}", if *passed { "ok" } else { "FAILED" }, crate::printable(detail))
        })
    }
}
