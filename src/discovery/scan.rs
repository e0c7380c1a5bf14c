//! Looking for ADB listeners on a private network.

use std::{collections::BTreeSet, net::Ipv4Addr, str::FromStr, time::Duration};

use futures_util::{StreamExt, future::join_all};

use super::{Client, Service};
use crate::{Address, Error, Result};

const HOSTS_AT_ONCE: usize = 20;

/// Up to 256 private addresses, written `a.b.c.x-y` or as one address.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct IpRange {
    first: Ipv4Addr,
    last: u8,
}

impl FromStr for IpRange {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (first, last) = text.split_once('-').map_or((text, None), |(first, last)| (first, Some(last)));
            let first: Ipv4Addr = first.trim().parse().ok()?;
            let last = last.map_or(Some(first.octets()[3]), |last| last.trim().parse().ok())?;
            (last >= first.octets()[3]).then_some(Self { first, last })
        };
        match parse() {
            Some(range) if range.first.is_private() || range.first.is_loopback() => Ok(range),
            Some(_) => Err(Error::invalid(format!("{text} is not on a private network"))
                .with_hint("only 10.x, 172.16-31.x, 192.168.x and loopback are scanned; connect to others by address")),
            None => Err(Error::invalid(format!("{text:?} is not a range of addresses"))
                .with_hint("give one IPv4 address, or up to 256 like 192.168.1.10-50")),
        }
    }
}

impl IpRange {
    /// Each address in turn.
    pub fn addresses(self) -> impl Iterator<Item = Ipv4Addr> {
        let [a, b, c, first] = self.first.octets();
        (first..=self.last).map(move |d| Ipv4Addr::new(a, b, c, d))
    }
}

/// What a scan found.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Scan {
    /// The addresses that answered an ADB handshake.
    pub listeners: Vec<Address>,
    /// How many hosts were tried.
    pub hosts: usize,
    /// Why mDNS was not asked, if it was not.
    pub mdns_problem: Option<Error>,
}

impl Client {
    /// Tries `ports` on each of `hosts`, and the ports that mDNS names. Hosts that are not private are left out.
    pub async fn scan(&self, hosts: impl IntoIterator<Item = Ipv4Addr>, ports: &[u16], patience: Duration) -> Scan {
        let on = |host: Ipv4Addr| ports.iter().map(|&port| Address { host: host.to_string(), port }).collect();
        let given: Vec<Vec<_>> = hosts.into_iter().collect::<BTreeSet<_>>().into_iter().map(on).collect();
        let by_mdns = async {
            let found = self.advertised(patience).await?.into_iter().filter(|it| it.service != Service::Pairing);
            Ok::<_, Error>(probe(found.map(|it| vec![it.address]).collect(), patience).await)
        };
        let (mut tried, by_mdns) = tokio::join!(probe(given, patience), by_mdns);
        let mut scan = Scan { mdns_problem: by_mdns.map(|more| tried.extend(more)).err(), ..Scan::default() };
        scan.hosts = tried.iter().map(|(address, _)| &address.host).collect::<BTreeSet<_>>().len();
        for (address, answered) in tried {
            if answered && !scan.listeners.contains(&address) {
                scan.listeners.push(address);
            }
        }
        scan
    }
}

/// Each private address, and whether adbd answered there.
async fn probe(hosts: Vec<Vec<Address>>, patience: Duration) -> Vec<(Address, bool)> {
    let one = move |address: Address| async move {
        let answered = matches!(tokio::time::timeout(patience, address.speaks_adb()).await, Ok(Ok(true)));
        (address, answered)
    };
    let hosts: Vec<_> =
        hosts.into_iter().map(|ports| join_all(ports.into_iter().filter(Address::is_private).map(one))).collect();
    futures_util::stream::iter(hosts).buffered(HOSTS_AT_ONCE).concat().await
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_literal_private_ranges_are_taken() {
        assert_eq!("192.168.1.0-255".parse::<IpRange>().unwrap().addresses().count(), 256);
        assert_eq!(
            "10.0.0.7".parse::<IpRange>().unwrap().addresses().collect::<Vec<_>>(),
            [Ipv4Addr::new(10, 0, 0, 7)]
        );
        for text in
            ["tv.local", "169.254.1.1", "203.0.113.1-9", "10.0.0.9-1", "10.0.0.1-256", "10.0.0.0/8", "010.0.0.1"]
        {
            assert!(text.parse::<IpRange>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_range_leaves_the_private_networks(text in "(10|172|192|169)\\.(1[5-6]|3[12]|168|254)\\.[0-9]\\.[0-9]{1,3}(-[0-9]{1,3})?") {
            prop_assert!(text.parse::<IpRange>().into_iter().flat_map(IpRange::addresses).all(|ip| ip.is_private()));
        }
    }
}
