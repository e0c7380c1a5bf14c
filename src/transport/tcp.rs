//! Links over TCP, in clear or inside TLS as the device asks.

use std::{
    fmt,
    io::{self, IoSlice},
    net::{IpAddr, Ipv6Addr},
    str::FromStr,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use adb_proto::{
    handshake::{Handshake, Step},
    packet::Packet,
};
use bytes::BytesMut;
use futures_util::future::BoxFuture;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::TcpStream,
    time::timeout,
};

use super::{
    Channel, Route,
    keys::Keys,
    link::{
        Link, PacketSink, PacketSource,
        handshake::{self, LARGE_PAYLOADS, Outcome, PATIENCE, SMALL_PAYLOADS},
    },
    tls,
};
use crate::{Code, Error, Result};

/// A host name or IP address, and a port. It reads and displays as `host:port`, with IPv6 in brackets.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Address {
    /// A name or an IP address, without brackets.
    pub host: String,
    /// 5555 unless given.
    pub port: u16,
}

impl Address {
    /// Reads `host`, `host:port`, an IPv6 address, or `[IPv6]:port`.
    pub fn parse(text: &str, default_port: u16) -> Result<Self> {
        let invalid = || {
            Error::invalid(format!("{text:?} is not an address"))
                .with_hint("write it as HOST or HOST:PORT, with an IPv6 address in brackets")
        };
        let is_ipv6 = |host: &str| host.split('%').next().is_some_and(|ip| ip.parse::<Ipv6Addr>().is_ok());
        let text = text.trim();
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !text.ends_with(']') && !is_ipv6(text) => {
                (host, port.parse().map_err(|_| invalid())?)
            }
            _ => (text, default_port),
        };
        let host = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
        let is_name = !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
        if port != 0 && (is_name || is_ipv6(host)) { Ok(Self { host: host.into(), port }) } else { Err(invalid()) }
    }

    /// Whether the host is this computer.
    pub fn is_loopback(&self) -> bool {
        self.host.eq_ignore_ascii_case("localhost") || self.host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }

    /// Whether the host is this computer or a literal address of a private network. A name may lead anywhere.
    pub fn is_private(&self) -> bool {
        self.is_loopback()
            || self.host.parse().is_ok_and(|ip| match ip {
                IpAddr::V4(ip) => ip.is_private(),
                IpAddr::V6(ip) => ip.is_unique_local(),
            })
    }

    /// Whether adbd answers there. No key is offered, so the device shows no prompt.
    pub(crate) async fn speaks_adb(&self) -> Result<bool> {
        let (reader, writer) = self.dial().await?.into_split();
        let (mut source, mut sink) = (SocketSource::new(reader), SocketSink(writer));
        let handshake = Handshake::new(SMALL_PAYLOADS);
        sink.send(&[handshake.hello()]).await?;
        loop {
            if let Some(packet) = source.receive().await? {
                // An echo service would return our own banner.
                let is_echo = packet.payload.starts_with(b"host::");
                return Ok(!is_echo && !matches!(handshake.handle(packet)?, Step::Skip));
            }
        }
    }

    fn dial_error(&self, error: &io::Error, is_macos: bool) -> Error {
        let hint = match error.kind() {
            io::ErrorKind::ConnectionRefused => {
                "nothing listens there. Switch on wireless debugging and read the port off the device; it changes"
            }
            io::ErrorKind::HostUnreachable if is_macos && self.is_private() => {
                "allow the app that started adbwire under Privacy & Security > Local Network"
            }
            _ => "check the address, and that the device is awake and on the same network",
        };
        Error::new(Code::ConnectFailed, format!("cannot connect to {self}: {error}")).with_hint(hint)
    }

    /// Opens a socket to the address, with an error that names the likely cause.
    pub(crate) async fn dial(&self) -> Result<TcpStream> {
        let connected = timeout(PATIENCE, TcpStream::connect((&*self.host, self.port))).await;
        let connected = connected.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()));
        let socket = connected.map_err(|error| self.dial_error(&error, cfg!(target_os = "macos")))?;
        socket.set_nodelay(true)?;
        Ok(socket)
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text, 5555)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

/// A device at a TCP address.
#[derive(Debug)]
pub(crate) struct TcpRoute {
    address: Address,
    keys: Arc<Keys>,
    large_payloads: AtomicBool,
}

impl TcpRoute {
    pub(crate) fn new(address: Address, keys: Arc<Keys>) -> Self {
        Self { address, keys, large_payloads: false.into() }
    }

    /// Returns `None` if the device turned out to want large payloads.
    async fn attempt(&self, prompted: &(dyn Fn() + Sync)) -> Result<Option<Link>> {
        let large = self.large_payloads.load(Ordering::Relaxed);
        let mut handshake = Handshake::new(if large { LARGE_PAYLOADS } else { SMALL_PAYLOADS });
        let (reader, writer) = self.address.dial().await?.into_split();
        let (mut source, mut sink) = (SocketSource::new(reader), SocketSink(writer));
        sink.send(&[handshake.hello()]).await?;
        let outcome = handshake::complete(&mut handshake, (&mut source, &mut sink), &self.keys, prompted).await?;
        if let Outcome::Online { agreed, wants_large_payloads } = outcome {
            return Ok((!wants_large_payloads).then(|| Link::start(agreed, source, sink)));
        }

        let socket = tokio::io::join(io::Cursor::new(source.buffer).chain(source.socket), sink.0);
        let secured = timeout(PATIENCE, tls::connect(socket, self.keys.load().await?)).await;
        let (reader, writer) = tokio::io::split(secured.map_err(|_| handshake::no_answer())??);
        let (mut source, mut sink) = (SocketSource::new(reader), SocketSink(writer));
        match handshake::complete(&mut handshake, (&mut source, &mut sink), &self.keys, prompted).await {
            Ok(Outcome::Online { agreed, wants_large_payloads }) => {
                Ok((!wants_large_payloads).then(|| Link::start(agreed, source, sink)))
            }
            Err(error) if error.code() == Code::DeviceOffline => Err(error),
            refusal => {
                refusal.inspect_err(|error| tracing::debug!("inside TLS: {}", error.message())).ok();
                Err(Error::new(Code::DeviceUnauthorized, "the device is not paired with this computer").with_hint(
                    "open Wireless debugging > Pair device with pairing code, then use adb_pair or `adbwire pair`",
                ))
            }
        }
    }
}

impl Route for TcpRoute {
    fn connect<'a>(&'a self, prompted: &'a (dyn Fn() + Sync)) -> BoxFuture<'a, Result<Arc<dyn Channel>>> {
        Box::pin(async move {
            loop {
                match self.attempt(prompted).await {
                    Ok(Some(link)) => return Ok(Arc::new(link) as _),
                    Ok(None) => self.large_payloads.store(true, Ordering::Relaxed),
                    Err(error) if error.code() == Code::ConnectionLost => {
                        let message = format!("{} closed the connection during the ADB handshake", self.address);
                        let hint = "check that this is the device's ADB port, and not its pairing port";
                        return Err(Error::new(Code::ConnectFailed, message).with_hint(hint));
                    }
                    Err(error) => return Err(error),
                }
            }
        })
    }
}

struct SocketSource<R> {
    socket: R,
    buffer: BytesMut,
}

impl<R> SocketSource<R> {
    fn new(socket: R) -> Self {
        Self { socket, buffer: BytesMut::new() }
    }
}

impl<R: AsyncRead + Unpin + Send + 'static> PacketSource for SocketSource<R> {
    async fn receive(&mut self) -> Result<Option<Packet>> {
        if let Some(packet) = Packet::decode(&mut self.buffer)? {
            return Ok(Some(packet));
        }
        self.buffer.reserve(16 << 10);
        if self.socket.read_buf(&mut self.buffer).await? == 0 {
            return Err(Error::lost("the device closed the connection"));
        }
        Ok(Packet::decode(&mut self.buffer)?)
    }
}

struct SocketSink<W>(W);

impl<W: AsyncWrite + Unpin + Send + 'static> PacketSink for SocketSink<W> {
    async fn send(&mut self, packets: &[Packet]) -> Result<()> {
        let headers: Vec<_> = packets.iter().map(Packet::header).collect();
        let parts = headers.iter().zip(packets).flat_map(|(header, packet)| [&header[..], &packet.payload]);
        let mut slices: Vec<_> = parts.map(IoSlice::new).collect();
        let mut unsent = &mut slices[..];
        while !unsent.is_empty() {
            let sent = self.0.write_vectored(unsent).await?;
            IoSlice::advance_slices(&mut unsent, sent);
        }
        Ok(self.0.flush().await?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_route_to_a_private_address_names_the_permission_that_macos_wants() {
        let names_it = |address: &str, is_macos| {
            let error =
                address.parse::<Address>().unwrap().dial_error(&io::ErrorKind::HostUnreachable.into(), is_macos);
            error.hint().unwrap().contains("Privacy & Security > Local Network")
        };
        assert!(names_it("192.168.1.5", true) && !names_it("192.168.1.5", false) && !names_it("203.0.113.5", true));
    }

    #[test]
    fn addresses_read_as_people_write_them() {
        let cases = [
            (" 10.0.0.2 ", "10.0.0.2:5555"),
            ("tv.local:41000", "tv.local:41000"),
            ("::1", "[::1]:5555"),
            ("[fe80::1%3]", "[fe80::1%3]:5555"),
            ("[::1]:7", "[::1]:7"),
        ];
        for (text, address) in cases {
            assert_eq!(text.parse::<Address>().unwrap().to_string(), address);
        }
        for text in ["", "a:b", "a:0", "a:70000", "a b", "http://a:1", ":5555"] {
            assert_eq!(text.parse::<Address>().unwrap_err().code(), Code::ArgsInvalid, "{text}");
        }
    }
}
