//! Open sockets, from `ss`, `netstat` or the kernel's tables.

use std::net::{IpAddr, SocketAddr};

use serde::{Deserialize, Serialize};

use super::Network;
use crate::{Result, android::dumpsys::number_after, command};

/// The kernel's states, from 1.
const STATES: [&str; 11] = [
    "ESTABLISHED",
    "SYN_SENT",
    "SYN_RECV",
    "FIN_WAIT1",
    "FIN_WAIT2",
    "TIME_WAIT",
    "CLOSE",
    "CLOSE_WAIT",
    "LAST_ACK",
    "LISTEN",
    "CLOSING",
];

/// A transport protocol, over either version of IP.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Protocol {
    Tcp,
    Udp,
}

/// One socket.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub struct Socket {
    pub protocol: Protocol,
    pub local: String,
    pub remote: String,
    /// Such as `LISTEN`. A UDP socket with no peer has none.
    pub state: Option<String>,
    /// Its owner, where the device says.
    pub uid: Option<u32>,
}

impl Network<'_> {
    /// Every TCP and UDP socket, or those of one protocol.
    pub async fn sockets(&self, only: Option<Protocol>) -> Result<Vec<Socket>> {
        let mut sockets = self.all_sockets().await?;
        sockets.retain(|socket| only.is_none_or(|protocol| socket.protocol == protocol));
        Ok(sockets)
    }

    async fn all_sockets(&self) -> Result<Vec<Socket>> {
        // Where they are denied the kernel's answer, both print their heading and exit 0.
        for program in ["ss", "netstat"] {
            let output = self.device.repeat_if_lost(|| self.device.run(command!(program, "-tuane"))).await?;
            let sockets: Vec<_> = output.text().lines().filter_map(Socket::listed).collect();
            if !sockets.is_empty() {
                return Ok(sockets);
            }
        }
        let table = async |protocol, name: &str| {
            let table = self.device.query(command!("cat", format!("/proc/net/{name}"))).await?;
            Ok::<_, crate::Error>(table.lines().filter_map(|row| Socket::in_table(protocol, row)).collect::<Vec<_>>())
        };
        let (tcp, udp) = (Protocol::Tcp, Protocol::Udp);
        let (tcp4, udp4, tcp6, udp6) =
            tokio::join!(table(tcp, "tcp"), table(udp, "udp"), table(tcp, "tcp6"), table(udp, "udp6"));
        // A kernel without IPv6 has no such tables.
        let if_any = |table: Result<_>| {
            table.or_else(|error| if error.code() == crate::Code::NotFound { Ok(Vec::new()) } else { Err(error) })
        };
        Ok([tcp4?, if_any(tcp6)?, udp4?, if_any(udp6)?].concat())
    }
}

impl Socket {
    /// A row of `ss`, whose second word is the state, or of `netstat`, whose second word is a number.
    fn listed(row: &str) -> Option<Self> {
        let words: Vec<_> = row.split_whitespace().collect();
        let protocol = match *words.first()? {
            "tcp" | "tcp6" => Protocol::Tcp,
            "udp" | "udp6" => Protocol::Udp,
            _ => return None,
        };
        let is_number = |word: &str| word.parse::<u64>().is_ok();
        let (local, remote, state, uid) = match words[1..] {
            [queue, _, local, remote, ref rest @ ..] if is_number(queue) => {
                let state = rest.first().copied().filter(|word| !is_number(word));
                (local, remote, state, rest.get(state.iter().count()).and_then(|uid| uid.parse().ok()))
            }
            // It leaves out a uid of 0.
            [state, _, _, local, remote, ..] => {
                (local, remote, Some(state), number_after(row, " uid:").or(row.contains(" ino:").then_some(0)))
            }
            _ => return None,
        };
        Some(Self::new(protocol, local.into(), remote.into(), state, uid))
    }

    fn in_table(protocol: Protocol, row: &str) -> Option<Self> {
        let [_, local, remote, state, _, _, _, uid, ..] = row.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        let state = STATES.get(usize::from_str_radix(state, 16).ok()?.checked_sub(1)?).copied();
        Some(Self::new(protocol, decode(local)?.to_string(), decode(remote)?.to_string(), state, uid.parse().ok()))
    }

    fn new(protocol: Protocol, local: String, remote: String, state: Option<&str>, uid: Option<u32>) -> Self {
        let state = state.filter(|state| protocol == Protocol::Tcp || state.starts_with("ESTAB"));
        let state = state.map(|state| if state == "ESTAB" { STATES[0].into() } else { state.replace('-', "_") });
        Self { protocol, local, remote, state, uid }
    }
}

/// `0100007F:13AD`, where each 32 bits of the address are little-endian.
fn decode(hex: &str) -> Option<SocketAddr> {
    let (address, port) = hex.split_once(':')?;
    let word = |at| Some(u32::from_str_radix(address.get(at..at + 8)?, 16).ok()?.to_le_bytes());
    let bytes = (0..address.len()).step_by(8).map(word).collect::<Option<Vec<_>>>()?.concat();
    let ip =
        <[u8; 4]>::try_from(&*bytes).map(IpAddr::from).or_else(|_| <[u8; 16]>::try_from(&*bytes).map(IpAddr::from));
    Some(SocketAddr::new(ip.ok()?.to_canonical(), u16::from_str_radix(port, 16).ok()?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn real_output_gives_its_expected_counts() {
        for (file, text) in crate::corpus("netstat") {
            let sockets: Vec<_> = String::from_utf8_lossy(&text).lines().filter_map(Socket::listed).collect();
            for (protocol, field) in [(Protocol::Tcp, "tcp_row_count"), (Protocol::Udp, "udp_row_count")] {
                let count = sockets.iter().filter(|socket| socket.protocol == protocol).count();
                assert_eq!(count.to_string(), crate::expected("netstat", &file)[field]);
            }
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn addresses_are_decoded(ip: IpAddr, port: u16) {
            let bytes = match ip { IpAddr::V4(ip) => ip.octets().to_vec(), IpAddr::V6(ip) => ip.octets().to_vec() };
            let hex: String = bytes.chunks(4).flat_map(|word| word.iter().rev()).map(|byte| format!("{byte:02X}")).collect();
            prop_assert_eq!(decode(&format!("{hex}:{port:04X}")), Some(SocketAddr::new(ip.to_canonical(), port)));
        }
    }
}
