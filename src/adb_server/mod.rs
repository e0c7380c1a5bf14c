//! The ADB server's side of its protocol, so that adb, scrcpy and other adbwire processes work through our links.

mod connection;
mod requests;

use std::time::Duration;

use futures_util::future::join_all;
use tokio::{sync::mpsc, task::JoinSet};

use crate::{Client, Device, HostSocket, Result, Stream, transport::socket::Listener};

/// How often a port that is taken is tried again.
const SHARE_INTERVAL: Duration = Duration::from_secs(1);

/// Serves a client's devices on its [`server_socket`](Client::server_socket), to anyone on this computer.
pub struct AdbServer {
    client: Serving,
    listener: Listener,
}

/// A client that does not ask the server for devices, since it is the server.
struct Serving(Client);

impl Drop for Serving {
    fn drop(&mut self) {
        self.0.set_serving(false);
    }
}

impl AdbServer {
    /// Takes the socket, which must be free and on this computer.
    pub async fn bind(client: &Client) -> Result<Self> {
        // Every app on the phone can reach loopback.
        client.ensure_not_on_device("ADB server")?;
        let listener = client.server_socket().listen().await?;
        client.set_serving(true);
        Ok(Self { client: Serving(client.clone()), listener })
    }

    /// Where it listens.
    pub fn socket(&self) -> &HostSocket {
        &self.listener.socket
    }

    /// Serves until a client sends `host:kill`, and then frees the socket and every USB interface.
    pub async fn run(self) {
        let Self { client, listener } = self;
        let (kill, mut killed) = mpsc::channel::<Stream>(1);
        let mut connections = JoinSet::new();
        let killer = loop {
            tokio::select! {
                stream = listener.accept() => drop(connections.spawn(connection::serve(client.0.clone(), stream, kill.clone()))),
                Some(_) = connections.join_next() => {}
                killer = killed.recv() => break killer,
            }
        };
        drop(listener);
        connections.shutdown().await;
        join_all(client.0.held_on_usb().iter().map(Device::disconnect)).await;
        // It takes the end of its connection to mean that all is free.
        drop(killer);
    }

    /// Serves whenever `client` holds a USB interface and the socket is free, so that other programs can still use
    /// the device. It never returns.
    pub async fn share_usb(client: Client) {
        loop {
            client.usb_claimed().await;
            loop {
                match Self::bind(&client).await {
                    Ok(server) => {
                        tracing::info!("sharing USB devices as the ADB server at {}", server.socket());
                        break server.run().await;
                    }
                    Err(_) => tokio::time::sleep(SHARE_INTERVAL).await,
                }
                if client.held_on_usb().is_empty() {
                    break;
                }
            }
        }
    }
}
