//! Whether this computer is set up to reach devices, with the remedy for whatever is not.

use std::fmt;

use adb_proto::smart_socket::{Request, Target};
use serde::Serialize;

use super::Client;
use crate::{Code, Error, Result, Transport, transport::usb};

/// One finding of [`Client::checkup`] or [`Device::self_test`](crate::Device::self_test).
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// What was checked.
    pub name: String,
    /// Whether it works.
    pub passed: bool,
    /// What was found.
    pub detail: String,
    /// What to do about a failure.
    pub remedy: Option<String>,
}

impl Check {
    pub(crate) fn of(name: impl Into<String>, outcome: Result<String>) -> Self {
        let (name, remedy) = (name.into(), outcome.as_ref().err().and_then(Error::hint).map(String::from));
        let passed = outcome.is_ok();
        Self {
            name,
            passed,
            detail: outcome.unwrap_or_else(|error| format!("{}: {}", error.code(), error.message())),
            remedy,
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: {}", if self.passed { "ok  " } else { "FAIL" }, self.name, self.detail)?;
        self.remedy.iter().try_for_each(|remedy| write!(f, "\n     Next: {remedy}"))
    }
}

impl Client {
    /// Checks the key, the remembered devices, USB, the ADB server and each device.
    pub async fn checkup(&self) -> Vec<Check> {
        let ways = &self.ways;
        let (keys, server, devices) = tokio::join!(ways.keys.load(), self.check_server(), self.devices());
        let remembered = ways.remembered.all().map(|all| crate::counted(all.len(), "device"));
        let usb = match ways.looks_directly() {
            // Containers have no bus, and lose nothing by it.
            true => usb::list().await.map_or_else(
                |error| format!("no bus ({})", error.message()),
                |all| format!("{} with ADB", crate::counted(all.len(), "device")),
            ),
            false => "not looked at".into(),
        };
        let mut checks = vec![
            Check::of("key", keys.map(|keys| format!("{} ({} in all)", self.key_file().display(), keys.len()))),
            Check::of("remembered", remembered),
            Check::of("USB", Ok(usb)),
            Check::of("ADB server", server),
        ];
        let none = || Error::new(Code::NoDevices, "none found").with_hint(self.where_it_looked());
        match devices.and_then(|devices| if devices.is_empty() { Err(none()) } else { Ok(devices) }) {
            Err(error) => checks.push(Check::of("devices", Err(error))),
            Ok(devices) => checks.extend(devices.into_iter().map(|info| {
                let through = if info.through_server { " through the server" } else { "" };
                let found = format!("{} over {}{through}, {}", info.state, info.kind, info.model);
                Check::of(info.serial, info.problem.map_or(Ok(found.trim_end_matches(", ").into()), Err))
            })),
        }
        checks
    }

    async fn check_server(&self) -> Result<String> {
        let Some(server) = self.server() else { return Ok("not asked".into()) };
        match server.query(&Target::Any, &Request::Version).await {
            Ok(_) => Ok(format!("running at {}", server.0)),
            Err(error)
                if error.code() == Code::ConnectFailed && server.is_local() && self.transport() == Transport::Auto =>
            {
                Ok(format!("none at {}, and none is needed", server.0))
            }
            Err(error) => Err(error),
        }
    }
}
