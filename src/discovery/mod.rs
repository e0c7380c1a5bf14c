//! Which devices exist, and the [`Client`] that keeps a link to each.

mod client;
mod emulators;

pub use self::client::{Client, ClientBuilder, DeviceInfo, LinkKind};
