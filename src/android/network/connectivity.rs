//! The networks that Android is connected to.

use serde::Serialize;

use super::Network;
use crate::{
    Result, Unread,
    android::{
        InterfaceAddress,
        dumpsys::{between, lacks, leading, number_after},
        indented::Block,
    },
};

/// Every connected network.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Connectivity {
    /// The id of the one that apps use unless they ask for another. `None` if there is none.
    pub default_id: Option<u32>,
    /// The networks.
    pub networks: Vec<Link>,
}

/// One connected network.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Link {
    pub id: u32,
    /// Such as `WIFI`, `CELLULAR` or `WIFI|VPN`.
    pub transport: String,
    pub interface: Option<String>,
    /// Whether Android has reached the internet through it.
    pub validated: bool,
    pub addresses: Vec<String>,
    pub dns: Vec<String>,
    /// The name of its encrypted DNS server, or `automatic`. `None` if it uses none.
    pub private_dns: Option<String>,
}

/// The Wi-Fi radio. The link's figures are `None` unless it is connected.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Wifi {
    pub enabled: bool,
    pub ssid: Option<String>,
    pub rssi: Option<i32>,
    pub link_mbps: Option<u32>,
    pub frequency_mhz: Option<u32>,
}

/// A device's networks, Wi-Fi and addresses. A part that is `None` is among the `errors`.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Overview {
    pub connectivity: Option<Connectivity>,
    /// Whether a cellular network is connected.
    pub cellular_data: Option<bool>,
    pub wifi: Option<Wifi>,
    pub addresses: Option<Vec<InterfaceAddress>>,
    pub errors: Unread,
}

impl Network<'_> {
    /// The connected networks.
    pub async fn connectivity(&self) -> Result<Connectivity> {
        Connectivity::parse(&self.device.dumpsys(&["connectivity"]).await?)
            .ok_or_else(|| lacks("dumpsys connectivity", "networks"))
    }

    /// The Wi-Fi radio and its link.
    pub async fn wifi(&self) -> Result<Wifi> {
        Wifi::parse(&self.device.dumpsys(&["wifi"]).await?).ok_or_else(|| lacks("dumpsys wifi", "state"))
    }

    /// Reads networks, Wi-Fi and addresses at once. They fail independently.
    pub async fn overview(&self) -> Result<Overview> {
        self.device.session().await?;
        let (connectivity, wifi, addresses) = tokio::join!(self.connectivity(), self.wifi(), self.device.addresses());
        let mut errors = Unread::default();
        let connectivity = errors.note("connectivity", connectivity);
        Ok(Overview {
            cellular_data: connectivity
                .as_ref()
                .map(|all| all.networks.iter().any(|link| link.transport == "CELLULAR")),
            connectivity,
            wifi: errors.note("wifi", wifi),
            addresses: errors.note("addresses", addresses),
            errors,
        })
    }
}

impl Connectivity {
    /// The network that apps use unless they ask for another.
    pub fn default_network(&self) -> Option<&Link> {
        self.networks.iter().find(|link| Some(link.id) == self.default_id)
    }

    /// The VPN, if one is up.
    pub fn vpn(&self) -> Option<&Link> {
        self.networks.iter().find(|link| link.transport.contains("VPN"))
    }

    fn parse(dump: &str) -> Option<Self> {
        let report = Block::of(dump);
        let agents = report.child("Current Networks")?.children().filter(|it| it.head.starts_with("NetworkAgentInfo"));
        let networks: Vec<_> = agents.map(|agent| Link::parse(agent.head)).collect::<Option<_>>()?;
        Some(Self { default_id: leading(report.line("Active default network:")?), networks })
    }
}

impl Link {
    fn parse(line: &str) -> Option<Self> {
        let word = |key| line.split_once(key)?.1.split_whitespace().next();
        let list = |key| {
            let items = between(line, key, "]").unwrap_or_default().split(',');
            items
                .map(|item| item.trim_start_matches([' ', '/']).trim().to_owned())
                .filter(|item| !item.is_empty())
                .collect()
        };
        let server = word("PrivateDnsServerName: ").filter(|name| *name != "null");
        let can = |capability| word(" Capabilities: ").is_some_and(|all| all.split('&').any(|it| it == capability));
        Some(Self {
            id: number_after(line, "network{")?,
            transport: word("Transports: ")?.into(),
            interface: word("InterfaceName: ").map(Into::into),
            validated: can("VALIDATED") || line.contains("lastValidated{true}"),
            addresses: list("LinkAddresses: ["),
            dns: list("DnsAddresses: ["),
            private_dns: line.contains("UsePrivateDns: true").then(|| server.unwrap_or("automatic").into()),
        })
    }
}

impl Wifi {
    pub(crate) fn parse(dump: &str) -> Option<Self> {
        let enabled = Block::of(dump).line("Wi-Fi is ")? == "enabled";
        let is_link = |line: &&str| line.starts_with("mWifiInfo ") && line.contains("Supplicant state: COMPLETED");
        let link = Block::of(dump).lines().find(is_link).filter(|_| enabled).unwrap_or_default();
        let unquoted =
            |name: &str| name.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(name).to_owned();
        let figures = link.rsplit_once(", BSSID: ").unwrap_or_default().1;
        Some(Self {
            enabled,
            ssid: between(link, "SSID: ", ", BSSID: ").filter(|name| *name != "<unknown ssid>").map(unquoted),
            rssi: number_after(figures, "RSSI: "),
            link_mbps: number_after(figures, ", Link speed: "),
            frequency_mhz: number_after(figures, "Frequency: "),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn real_networks_give_their_expected_values() {
        for (file, text) in crate::corpus("dumpsys-connectivity") {
            let all = Connectivity::parse(&String::from_utf8_lossy(&text)).unwrap();
            let (link, expected) = (all.default_network().unwrap(), crate::expected("dumpsys-connectivity", &file));
            assert_eq!(
                (link.id.to_string(), &link.transport),
                (expected["default_network"].clone(), &expected["first_network_type"])
            );
            assert_eq!(link.interface.as_ref(), Some(&expected["first_interface"]));
            assert_eq!(
                (link.validated, link.dns.join(" "), &link.private_dns),
                (false, "fec0::3 10.0.2.3".into(), &None)
            );
        }
        for (file, text) in crate::corpus("dumpsys-wifi") {
            let wifi = Wifi::parse(&String::from_utf8_lossy(&text)).unwrap();
            let ours = [wifi.ssid.unwrap(), wifi.rssi.unwrap().to_string(), wifi.frequency_mhz.unwrap().to_string()];
            assert_eq!(
                ours,
                ["ssid", "rssi", "frequency_mhz"].map(|field| crate::expected("dumpsys-wifi", &file)[field].clone())
            );
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_networks_name_is_not_taken_for_its_figures(name in "[a-z ,é]{0,5}(RSSI: 7)?", rssi in -99..0i32) {
            let dump = format!("Wi-Fi is enabled\nmWifiInfo SSID: \"{name}\", BSSID: 0, Supplicant state: COMPLETED, RSSI: {rssi}\n");
            let wifi = Wifi::parse(&dump).unwrap();
            prop_assert_eq!((wifi.ssid, wifi.rssi, wifi.link_mbps), (Some(name), Some(rssi), None));
        }
    }
}
