//! What kind of system a device runs, and which of Android's commands it has.

use std::collections::BTreeMap;

use serde::Serialize;
use tokio::sync::OnceCell;

use crate::{Command, Device, Result};

const PROBE: &str = "for c in getprop dumpsys uiautomator logcat input screencap; \
    do command -v $c >/dev/null && echo \"+$c\"; done; cat /etc/os-release 2>/dev/null; true";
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
        let platform = match text.to_lowercase() {
            release if release.contains("vega") || release.contains("kepler") => Platform::Vega,
            _ if has("getprop") => Platform::Android,
            _ => Platform::Unknown,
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
        let cache = self.session().await?.state::<OnceCell<Capabilities>>();
        cache
            .get_or_try_init(async || Ok(Capabilities::parse(&self.query(Command::script(PROBE)).await?)))
            .await
            .cloned()
    }
}
