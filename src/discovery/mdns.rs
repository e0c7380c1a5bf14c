//! What devices advertise on the local network.

use std::time::Duration;

use futures_util::{StreamExt, stream::BoxStream};
use mdns_sd::{ServiceDaemon, ServiceEvent};
use tokio::time::{Instant, timeout_at};

use super::Client;
use crate::{Address, Code, Error, Result};

/// Covers the first three queries, which go out at once and after 1 and 3 s.
pub(super) const PATIENCE: Duration = Duration::from_secs(4);

/// The kinds of port that a device advertises.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Service {
    /// ADB in clear, after `tcpip`.
    Plain,
    /// Wireless debugging.
    Connect,
    /// Open while the device shows its pairing screen.
    Pairing,
}

impl Service {
    /// Its mDNS service type, such as `_adb._tcp`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "_adb._tcp",
            Self::Connect => "_adb-tls-connect._tcp",
            Self::Pairing => "_adb-tls-pairing._tcp",
        }
    }
}

/// A port that a device advertises.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Advertised {
    /// The instance name, which holds the device's serial number.
    pub name: String,
    /// What the port is for.
    pub service: Service,
    /// Where it is.
    pub address: Address,
}

impl Advertised {
    /// A clash of names adds a suffix such as ` (2)`.
    pub(super) fn is_called(&self, name: &str) -> bool {
        self.name.strip_prefix(name).is_some_and(|suffix| suffix.is_empty() || suffix.starts_with(" ("))
    }
}

/// A search that lasts until it is dropped.
pub(super) struct Browser {
    daemon: ServiceDaemon,
    found: BoxStream<'static, Advertised>,
    began: Instant,
}

impl Browser {
    pub fn start(enabled: bool, services: &[Service]) -> Result<Self> {
        let unavailable = |cause: String| {
            Error::new(Code::Unsupported, format!("cannot look for devices by mDNS: {cause}"))
                .with_hint("give the address that the device shows")
        };
        if !enabled {
            return Err(unavailable("it is switched off".into()));
        }
        let daemon = ServiceDaemon::new().map_err(|error| unavailable(error.to_string()))?;
        let mut browser = Self { daemon, found: futures_util::stream::empty().boxed(), began: Instant::now() };
        let browse = |&service: &Service| {
            let events = browser.daemon.browse(&format!("{}.local.", service.name()));
            let events = events.map_err(|error| unavailable(error.to_string()))?.into_stream();
            Ok(events.flat_map(move |event| futures_util::stream::iter(advertised(service, event))).boxed())
        };
        browser.found =
            futures_util::stream::select_all(services.iter().map(browse).collect::<Result<Vec<_>>>()?).boxed();
        Ok(browser)
    }

    /// The next result, until the search is `limit` old. One device may give several.
    pub async fn next_within(&mut self, limit: Duration) -> Option<Advertised> {
        timeout_at(self.began + limit, self.found.next()).await.ok()?
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        drop(self.daemon.shutdown());
    }
}

/// One result for each address, IPv4 first.
fn advertised(service: Service, event: ServiceEvent) -> Vec<Advertised> {
    let ServiceEvent::ServiceResolved(resolved) = event else { return Vec::new() };
    let name = crate::printable(&mdns_sd::instance_name_unescaped(&resolved.fullname));
    let mut hosts: Vec<_> = resolved.addresses.iter().map(|ip| (ip.is_ipv6(), ip.to_string())).collect();
    hosts.sort();
    let at = |(_, host)| Advertised { name: name.clone(), service, address: Address { host, port: resolved.port } };
    hosts.into_iter().map(at).collect()
}

pub(super) fn no_connect_port() -> Error {
    Error::new(Code::ConnectFailed, "the device's connect port was not found by mDNS").with_hint(
        "connect to the \"IP address & Port\" on its Wireless debugging screen, which is not the pairing port",
    )
}

impl Client {
    /// The ports that are advertised within `duration`, with one address for each.
    pub async fn advertised(&self, duration: Duration) -> Result<Vec<Advertised>> {
        const MAX_RESULTS: usize = 1024;
        let mut browser = Browser::start(self.ways.mdns, &[Service::Plain, Service::Connect, Service::Pairing])?;
        let mut all: Vec<Advertised> = Vec::new();
        while all.len() < MAX_RESULTS
            && let Some(found) = browser.next_within(duration).await
        {
            match all.iter_mut().find(|known| (&known.name, known.service) == (&found.name, found.service)) {
                Some(known) if known.address.host.contains(':') => *known = found,
                Some(_) => {}
                None => all.push(found),
            }
        }
        Ok(all)
    }
}
