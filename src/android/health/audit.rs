//! What a device offers to the tools, item by item.

use futures_util::{FutureExt, future::join_all};
use serde::Serialize;

use super::Health;
use crate::{
    Code, Command, Result,
    android::{dumpsys::lacks, radio::Family},
    command, counted, printable,
};

const COMMANDS: [&str; 10] =
    ["am", "cmd", "dumpsys", "getenforce", "ip", "logcat", "pm", "settings", "sqlite3", "uiautomator"];

/// Whether something is there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Availability {
    /// It is.
    Available,
    /// It definitely is not.
    Unavailable,
    /// The probe failed or timed out.
    Inconclusive,
}

/// One item of an [`Audit`].
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs)]
pub struct Probe {
    pub name: &'static str,
    pub status: Availability,
    pub detail: Option<String>,
}

/// A readiness matrix.
#[derive(Debug, Clone, Serialize)]
pub struct Audit {
    /// `complete`, or `partial` if any probe failed.
    pub overall: &'static str,
    /// The probes that were inconclusive.
    pub failed: Vec<&'static str>,
    /// Every item.
    pub items: Vec<Probe>,
}

/// Whether it is available, and what was seen.
type Finding = Result<(bool, String)>;

impl Health<'_> {
    /// Probes everything at once. Only a device that cannot be reached is an error.
    pub async fn audit(&self) -> Result<Audit> {
        let (device, session) = (self.device, self.device.session().await?);
        let says = async |command| Ok((true, device.query(command).await?.trim().to_owned()));
        let booted =
            says(command!("getprop", "sys.boot_completed")).map(|said: Finding| Ok((said?.1 == "1", String::new())));
        let shell =
            says(command!("id")).map(|said: Finding| Ok((true, said?.1.split(' ').next().unwrap_or_default().into())));
        let storage = async {
            let space = device.files().space("/data").await?;
            Ok((space.available_kb > 0, format!("/data is {}% full", space.used_percent())))
        };
        let routes = async {
            let routes = device.query(command!("ip", "route", "show", "table", "all")).await?;
            let defaults =
                routes.lines().filter(|route| route.starts_with("default") && !route.contains("dummy")).count();
            Ok((defaults > 0, counted(defaults, "default route")))
        };
        let probes = [
            ("transport", async { Ok((true, format!("{} answers, on link {}", device.serial(), session.id))) }.boxed()),
            ("booted", booted.boxed()),
            ("shell", shell.boxed()),
            ("root", async { device.as_root().await.map(|_| (true, String::new())) }.boxed()),
            ("selinux", says(command!("getenforce")).boxed()),
            ("storage", storage.boxed()),
            ("battery", async { Ok((true, format!("{}%", device.battery_level().await?))) }.boxed()),
            ("ui-automation", async { Ok((true, counted(device.ui().count_nodes().await?, "node"))) }.boxed()),
            ("routes", routes.boxed()),
            ("sqlite-backend", async { Ok((cfg!(feature = "sqlite"), "on this computer".into())) }.boxed()),
            ("modem-nodes", self.modem_nodes().boxed()),
            ("play-services", async { Ok((self.has_play_services().await?, "this proves no pairing".into())) }.boxed()),
            ("watch", async { Ok((self.is_watch().await?, String::new())) }.boxed()),
        ];
        let (names, probes): (Vec<_>, Vec<_>) = probes.into_iter().unzip();
        let which = COMMANDS.iter().fold(Command::script("for c in"), Command::arg);
        let which = device.query(which.syntax("; do command -v $c >/dev/null && echo $c; done; true"));
        let (findings, present) = tokio::join!(join_all(probes), which);
        let has = |name| Ok((present.clone()?.lines().any(|line| line == name), String::new()));
        let findings = names.into_iter().zip(findings).chain(COMMANDS.map(|name| (name, has(name))));
        let items: Vec<_> = findings.map(|(name, finding)| Probe::of(name, finding)).collect();
        let failed: Vec<_> =
            items.iter().filter(|it| it.status == Availability::Inconclusive).map(|it| it.name).collect();
        Ok(Audit { overall: if failed.is_empty() { "complete" } else { "partial" }, failed, items })
    }

    async fn modem_nodes(&self) -> Finding {
        let output =
            self.device.repeat_if_lost(|| self.device.run(command!("ls", "-ld").args(Family::all_nodes()))).await?;
        let (listing, complaints) = (output.text(), output.error_text());
        let nodes: Vec<_> =
            listing.lines().filter(|line| line.starts_with('c')).filter_map(|line| line.rsplit(' ').next()).collect();
        let said = |words| listing.contains(words) || complaints.contains(words);
        match nodes.is_empty() {
            false => Ok((true, format!("{}; this proves no AT handshake", nodes.join(" ")))),
            true if said("Permission denied") || !said("No such file") => Err(lacks("ls", "view of the modem's nodes")),
            true => Ok((false, String::new())),
        }
    }
}

impl Probe {
    fn of(name: &'static str, finding: Finding) -> Self {
        let (status, detail) = match finding {
            Ok((true, seen)) => (Availability::Available, seen),
            Ok((false, _)) => (Availability::Unavailable, String::new()),
            Err(no) if matches!(no.code(), Code::Unsupported | Code::RootRequired) => {
                (Availability::Unavailable, no.message().into())
            }
            Err(error) => (Availability::Inconclusive, format!("{}: {}", error.code(), error.message())),
        };
        Self { name, status, detail: Some(printable(&detail)).filter(|it| !it.is_empty()) }
    }
}
