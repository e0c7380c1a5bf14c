//! Emulators, which listen on odd loopback ports just above their consoles.

use futures_util::future::join_all;
use tokio::{net::TcpStream, time::timeout};

use super::Client;
use crate::transport::server::LOOPBACK_PATIENCE;

pub(super) const FIRST_PORT: u16 = 5555;
pub(super) const LAST_PORT: u16 = 5585;

impl Client {
    /// The serial of each port that accepts a connection. Only a handshake proves that it is a device.
    pub(super) async fn emulator_candidates(&self) -> Vec<String> {
        let probe = async |port: u16| {
            let serial = format!("emulator-{}", port - 1);
            let is_linked = self.entries.lock().get(&serial).is_some_and(|it| it.device.current_session().is_some());
            let connect = timeout(LOOPBACK_PATIENCE, TcpStream::connect(("127.0.0.1", port)));
            (is_linked || matches!(connect.await, Ok(Ok(_)))).then_some(serial)
        };
        let probes: Vec<_> = Self::emulator_ports().map(probe).collect();
        join_all(probes).await.into_iter().flatten().collect()
    }

    /// The ADB ports on which emulators are looked for.
    pub(crate) fn emulator_ports() -> impl Iterator<Item = u16> {
        (FIRST_PORT..=LAST_PORT).step_by(2)
    }

    /// The emulator on this ADB port, which is listed from now on whenever it answers.
    pub(crate) fn emulator_at(&self, port: u16) -> crate::Device {
        let entry = self.entry(&format!("emulator-{}", port - 1));
        entry.router.named.store(true, std::sync::atomic::Ordering::Relaxed);
        entry.device
    }

    /// Lists the emulator that has announced this ADB port, which may be beyond those that are probed.
    pub(crate) fn announce_emulator(&self, port: u16) {
        if self.ways.looks_directly() && port > 1 {
            self.emulator_at(port);
        }
    }
}
