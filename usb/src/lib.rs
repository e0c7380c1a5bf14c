//! ADB packets over USB, on Linux, macOS and Windows.
//!
//! [`list`] finds devices, [`Attached::claim`] takes one's ADB interface, and the [`Reader`] and
//! [`Writer`] that it returns carry packets. Programs that talk to devices want the `adbwire` crate.
#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod attached;
mod error;
mod framing;
mod hotplug;
mod pipes;

pub use attached::{Attached, list};
pub use error::Error;
pub use hotplug::Hotplug;
pub use pipes::{Reader, Writer};
