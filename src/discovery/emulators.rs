//! Emulators, which listen on odd loopback ports just above their consoles.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::{net::TcpStream, time::timeout};

use crate::Address;

const FIRST_PORT: u16 = 5555;
const LAST_PORT: u16 = 5585;
/// Windows takes seconds to refuse a closed loopback port; an open one answers at once.
const PATIENCE: Duration = Duration::from_millis(100);

/// The serial and address of each port that accepts a connection. Only a handshake proves that it is a device.
pub(super) async fn candidates() -> Vec<(String, Address)> {
    let probes = (FIRST_PORT..=LAST_PORT).step_by(2).map(async |port| {
        let listens = matches!(timeout(PATIENCE, TcpStream::connect(("127.0.0.1", port))).await, Ok(Ok(_)));
        listens.then(|| (format!("emulator-{}", port - 1), Address { host: "127.0.0.1".into(), port }))
    });
    join_all(probes.collect::<Vec<_>>()).await.into_iter().flatten().collect()
}

/// The address behind a serial such as `emulator-5554`.
pub(super) fn address_of(serial: &str) -> Option<Address> {
    let console: u16 = serial.strip_prefix("emulator-")?.parse().ok()?;
    Some(Address { host: "127.0.0.1".into(), port: console.checked_add(1)? })
}
