//! A device's IPv4 addresses, and its neighbours'.

use std::net::Ipv4Addr;

use serde::Serialize;

use crate::{Device, Result, command};

/// An address of one of the device's interfaces.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct InterfaceAddress {
    /// Such as `wlan0`.
    pub interface: String,
    /// Its address.
    pub ip: Ipv4Addr,
}

impl InterfaceAddress {
    /// Whether the interface is Wi-Fi or Ethernet, where this computer may reach it, and not cellular or a tunnel.
    pub fn is_on_lan(&self) -> bool {
        self.rank() < 3
    }

    fn rank(&self) -> usize {
        let kinds: [&[&str]; 3] =
            [&["wlan", "wifi"], &["eth", "en"], &["swlan", "ap", "softap", "rndis", "usb", "ncm"]];
        kinds.iter().position(|names| names.iter().any(|name| self.interface.starts_with(name))).unwrap_or(3)
    }
}

impl Device {
    /// Its addresses apart from loopback: Wi-Fi first and cellular last.
    pub async fn addresses(&self) -> Result<Vec<InterfaceAddress>> {
        let mut found = Vec::new();
        for command in [command!("ip", "addr"), command!("ip", "route"), command!("ifconfig")] {
            found = parse(&self.repeat_if_lost(|| self.run(command.clone())).await?.text());
            if !found.is_empty() {
                break;
            }
        }
        if found.is_empty() {
            let leased = self.properties().await?.get("dhcp.wlan0.ipaddress").and_then(|ip| ip.parse().ok());
            found.extend(leased.map(|ip| InterfaceAddress { interface: "wlan0".into(), ip }));
        }
        found.sort_by_key(InterfaceAddress::rank);
        Ok(found)
    }

    /// The hosts that it has lately exchanged packets with, from `ip neigh`.
    pub async fn neighbours(&self) -> Result<Vec<Ipv4Addr>> {
        let table = self.query(command!("ip", "neigh")).await?;
        Ok(table
            .lines()
            .filter(|line| line.contains("lladdr"))
            .filter_map(|line| line.split(' ').next()?.parse().ok())
            .collect())
    }

    /// The port on which adbd is set to listen in clear, if there is one.
    pub async fn tcp_port(&self) -> Result<Option<u16>> {
        let properties = self.properties().await?;
        let port = properties.get("service.adb.tcp.port").or(properties.get("persist.adb.tcp.port"));
        Ok(port.and_then(|port| port.parse().ok()).filter(|&port| port != 0))
    }
}

/// Reads `ip addr`, `ip route` or `ifconfig`.
fn parse(text: &str) -> Vec<InterfaceAddress> {
    let (mut found, mut heading) = (Vec::new(), "");
    for line in text.lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        let after = |key| words.iter().position(|word| *word == key).and_then(|at| words.get(at + 1)).copied();
        if !line.starts_with([' ', '\t']) {
            heading = words.iter().find(|word| !word.starts_with(|c: char| c.is_ascii_digit())).unwrap_or(&"");
        }
        let interface = after("dev").unwrap_or(heading).split(['@', ':']).next().unwrap_or_default();
        let ip = after("inet")
            .or(after("src"))
            .and_then(|ip| ip.trim_start_matches("addr:").split('/').next()?.parse().ok());
        let address = ip.map(|ip| InterfaceAddress { interface: crate::printable(interface), ip });
        found.extend(address.filter(|address| !address.ip.is_loopback() && !found.contains(address)));
    }
    found
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(text: &str) -> Vec<String> {
        let mut found = parse(text);
        found.sort_by_key(InterfaceAddress::rank);
        found.iter().map(|it| format!("{} {}", it.interface, it.ip)).collect()
    }

    #[test]
    fn real_addresses_and_routes_agree() {
        for (file, text) in
            crate::corpus("ip").iter().filter(|(file, _)| file.contains("addr4") || file.contains("route-main"))
        {
            assert_eq!(read(&String::from_utf8_lossy(text)), ["wlan0 192.168.232.2", "radio0 192.168.200.2"], "{file}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn wifi_comes_before_cellular_in_ifconfig(last: u8) {
            let text = format!(
                "rmnet0    Link encap:UNSPEC\n          inet addr:10.1.2.3  Mask:255.0.0.0\n\n\
                 wlan0     Link encap:Ethernet\n          inet addr:192.168.1.{last}  Bcast:192.168.1.255\n"
            );
            prop_assert_eq!(read(&text), [format!("wlan0 192.168.1.{last}"), "rmnet0 10.1.2.3".into()]);
        }
    }
}
