//! adbd: the device's side of the wire protocol.

mod auth;
mod link;
mod services;
mod shell;
mod stream;
mod sync;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::device::Device;
use link::Link;
pub use stream::Socket;

/// Banner features, by the API level that brought them.
const FEATURES: &[(u32, &[&str])] = &[
    (24, &["shell_v2", "cmd"]),
    (26, &["stat_v2"]),
    (29, &["fixed_push_mkdir", "abb", "abb_exec"]),
    (30, &["ls_v2", "sendrecv_v2"]),
    (31, &["sendrecv_v2_lz4", "sendrecv_v2_zstd", "sendrecv_v2_dry_run_send"]),
    (34, &["delayed_ack"]),
];

type SocketServer = Arc<dyn Fn(Socket) + Send + Sync>;

/// What adbd keeps across links.
pub(crate) struct Daemon {
    features: Vec<&'static str>,
    /// None if no key is asked for.
    trusted_keys: Option<Mutex<Vec<String>>>,
    links: Mutex<Vec<Weak<Link>>>,
    pub sockets: Mutex<BTreeMap<String, SocketServer>>,
    pub opened: Mutex<Vec<String>>,
    pub connections: AtomicUsize,
}

impl Daemon {
    pub fn new(api: u32, missing_features: &[String], trusted_keys: Option<Vec<String>>) -> Self {
        let features = FEATURES.iter().filter(|(since, _)| api >= *since).flat_map(|(_, names)| *names);
        Self {
            features: features.copied().filter(|name| !missing_features.iter().any(|it| it == name)).collect(),
            trusted_keys: trusted_keys.map(Mutex::new),
            links: Mutex::default(),
            sockets: Mutex::default(),
            opened: Mutex::default(),
            connections: AtomicUsize::new(0),
        }
    }

    fn has(&self, feature: &str) -> bool {
        self.features.contains(&feature)
    }

    pub fn links(&self) -> Vec<Arc<Link>> {
        self.links.lock().iter().filter_map(Weak::upgrade).filter(|link| !link.is_cut()).collect()
    }

    pub fn cut_links(&self) {
        self.links().iter().for_each(|link| link.cut());
    }
}

/// Accepts hosts until the device stops.
pub(crate) fn serve(device: &Arc<Device>, listener: &TcpListener) {
    for socket in listener.incoming().take_while(|_| !device.stopped.load(Ordering::SeqCst)).flatten() {
        device.daemon.connections.fetch_add(1, Ordering::Relaxed);
        if !device.faults.lock().offline {
            let link = Link::new(device, socket);
            device.daemon.links.lock().push(Arc::downgrade(&link));
            std::thread::spawn(move || link.run());
        }
    }
}
