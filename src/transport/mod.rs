//! Links to devices, and the streams that they carry.
//!
//! A [`Route`] says how to reach a device and yields a [`Channel`], whose one operation is to open
//! a stream to a service. Everything above is built on that, so it works unchanged over every link.

mod device;
pub(crate) mod keys;
pub(crate) mod link;
#[cfg(unix)]
pub(crate) mod local;
pub(crate) mod server;
pub(crate) mod socket;
pub(crate) mod stream;
pub(crate) mod tcp;
pub(crate) mod tls;
pub(crate) mod usb;

use std::sync::Arc;

use adb_proto::banner::Banner;
use futures_util::future::BoxFuture;

pub(crate) use self::device::Session;
pub use self::{device::Device, socket::HostSocket, stream::Stream};
use crate::{Error, Output, Result};

/// The device that this program runs on, in on-device mode.
pub(crate) const LOCAL_SERIAL: &str = "local";

/// A way to reach one device.
pub(crate) trait Route: Send + Sync {
    /// Makes a new channel, calling `prompted` if the device starts asking its user for approval.
    fn connect<'a>(&'a self, prompted: &'a (dyn Fn() + Sync)) -> BoxFuture<'a, Result<Arc<dyn Channel>>>;
}

/// A device that is online.
pub(crate) trait Channel: Send + Sync {
    /// Opens a stream, or returns `None` if the device refuses. Up to `read_ahead` bytes may arrive unread.
    fn open<'a>(&'a self, service: &'a [u8], read_ahead: usize) -> BoxFuture<'a, Result<Option<Stream>>>;

    fn banner(&self) -> &Banner;

    /// Bytes a second, once enough has passed to tell.
    fn rate(&self) -> Option<f64>;

    /// Resolves when the channel is no longer usable.
    fn ended(&self) -> BoxFuture<'_, ()>;

    /// Closes every stream and then the channel.
    fn close(&self) -> BoxFuture<'_, ()>;

    /// What the device may open on this computer, if it is we who answer its requests.
    fn reverse_targets(&self) -> Option<&link::ReverseTargets> {
        None
    }

    /// Options of the shell service for one of our own commands, which may get more rights than a caller's text.
    fn own_shell(&self, _command: &[u8]) -> &'static str {
        ""
    }

    /// The error for a program of ours that failed only because the channel has fewer rights than adbd.
    fn lack_of_rights(&self, _program: &str, _output: &Output) -> Option<Error> {
        None
    }

    /// The ADB server that carries the channel, if one does.
    fn server(&self) -> Option<&server::Server> {
        None
    }
}
