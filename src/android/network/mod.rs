//! The device's own networking: its networks, sockets and routes, and packet captures.

mod capture;
mod connectivity;
mod routes;
mod sockets;

pub use self::{
    capture::{Capture, Captured},
    connectivity::{Connectivity, Link, Overview, Wifi},
    routes::RouteContext,
    sockets::{Protocol, Socket},
};
use crate::Device;

/// The networking of one device. See [`Device::network`].
#[derive(Debug, Clone, Copy)]
pub struct Network<'a> {
    device: &'a Device,
}

impl Device {
    /// Diagnoses its networking.
    pub fn network(&self) -> Network<'_> {
        Network { device: self }
    }
}
