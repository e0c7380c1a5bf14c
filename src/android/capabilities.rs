//! What kind of system a device runs, and which of Android's commands it has.

use std::collections::BTreeMap;

use serde::Serialize;
use tokio::sync::OnceCell;

use crate::{Device, Result};

const PROBE: &str = "for c in getprop dumpsys uiautomator logcat input screencap inputd-cli loggingctl vsm; \
    do command -v $c >/dev/null && echo \"+$c\"; done; true";
/// Amazon documents no name that its system gives itself, but these commands are on no other.
const VEGA_COMMANDS: [&str; 3] = ["inputd-cli", "loggingctl", "vsm"];
const COMMANDS: [&str; 5] = ["dumpsys", "uiautomator", "logcat", "input", "screencap"];

/// The system behind adbd.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Platform {
    /// It has Android's property service.
    Android,
    /// Amazon's Vega, also called Kepler.
    Vega,
    /// Anything else, such as an embedded Linux.
    Unknown,
}

/// What a device can do.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Capabilities {
    /// Its system.
    pub platform: Platform,
    /// Whether it has each of `dumpsys`, `uiautomator`, `logcat`, `input` and `screencap`.
    pub commands: BTreeMap<&'static str, bool>,
}

impl Capabilities {
    fn parse(text: &str) -> Self {
        let has = |command| text.lines().any(|line| line.trim().strip_prefix('+') == Some(command));
        let platform = if VEGA_COMMANDS.into_iter().any(has) || text.contains(super::vega::NO_DEVELOPER_SHELL) {
            Platform::Vega
        } else if has("getprop") {
            Platform::Android
        } else {
            Platform::Unknown
        };
        Self { platform, commands: COMMANDS.map(|command| (command, has(command))).into() }
    }

    /// The commands that it lacks.
    pub fn missing(&self) -> Vec<&'static str> {
        self.commands.iter().filter(|(_, exists)| !**exists).map(|(command, _)| *command).collect()
    }
}

impl Device {
    /// What the device can do. It is asked once for each link.
    pub async fn capabilities(&self) -> Result<Capabilities> {
        self.repeat_if_lost(|| async {
            // In a shell of its own, since nothing is known yet of how this system's shell takes to being kept.
            let probe = async || {
                let output = self.shell(PROBE).await?;
                Ok(Capabilities::parse(&(output.text() + output.error_text())))
            };
            self.session().await?.state::<OnceCell<Capabilities>>().get_or_try_init(probe).await.cloned()
        })
        .await
    }
}
