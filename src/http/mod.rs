//! What is served over HTTP. Every route is behind the [`Guard`].

#[cfg(feature = "graphql")]
mod graphql;
mod guard;
pub(crate) mod mjpeg;
mod panel;
mod serve;
mod sse;
mod streamable;
mod websocket;

use std::net::SocketAddr;

use tokio::net::TcpListener;

pub(crate) use self::{guard::Guard, serve::HttpSettings};
use crate::{Code, Error, Result};

/// Reads `IP:PORT`, or `localhost:PORT`, `:PORT` or `PORT` for loopback.
pub(crate) fn parse_address(text: &str) -> Result<SocketAddr, String> {
    match text.trim_start_matches("localhost").trim_start_matches(':').parse::<u16>() {
        Ok(port) => Ok(([127, 0, 0, 1], port).into()),
        Err(_) => text.parse().map_err(|_| "give a port, or IP:PORT".into()),
    }
}

/// Listens, and returns the address with the port that was chosen.
pub(crate) async fn bind(address: SocketAddr) -> Result<(TcpListener, SocketAddr)> {
    let bound = TcpListener::bind(address).await.and_then(|listener| Ok((listener.local_addr()?, listener)));
    let (address, listener) = bound.map_err(|error| {
        Error::new(Code::LocalIoFailed, format!("cannot listen on {address}: {error}"))
            .with_hint("choose another port, or 0 for any that is free")
    })?;
    if !address.ip().is_loopback() {
        tracing::warn!("{address} is open to the network, and nothing on it is encrypted");
    }
    Ok((listener, address))
}
