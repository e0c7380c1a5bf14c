//! Which devices exist, and the [`Client`] that keeps a link to each.

mod builder;
mod checkup;
mod client;
mod emulators;
mod listing;
mod mdns;
mod network;
mod pairing;
mod remembered;
mod router;
mod scan;
mod selection;
mod servers;

pub use self::{
    builder::{ClientBuilder, Transport},
    checkup::Check,
    client::Client,
    listing::{DeviceInfo, LinkKind},
    mdns::{Advertised, Service},
    pairing::{Paired, QrPairing},
    scan::{IpRange, Scan},
};
