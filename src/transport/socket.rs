//! Sockets on this computer, named as adb names them, and the copying that joins one to a device's stream.

use std::{fmt, io, net::Ipv4Addr, path::PathBuf, str::FromStr, time::Duration};

use futures_util::StreamExt;
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};
use tokio_util::io::ReaderStream;

use super::stream::{Reader, Stream, Writer};
use crate::{Address, Code, Error, Result};

const READ_SIZE: usize = 64 << 10;
/// Closing a socket with unread input resets it, which can lose the last bytes sent.
const LINGER: Duration = Duration::from_secs(1);
const LAST_WORDS: Duration = Duration::from_secs(30);

/// A socket on this computer's side: `tcp:PORT`, `tcp:HOST:PORT`, `localfilesystem:PATH` or `localabstract:NAME`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum HostSocket {
    /// A loopback port. To listen on 0 is to be given a free one.
    Port(u16),
    /// A port on a named host.
    Remote(Address),
    /// A Unix socket.
    Path(PathBuf),
    /// A socket in Linux's abstract namespace.
    Abstract(String),
}

impl FromStr for HostSocket {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let socket = match text.split_once(':').filter(|(_, name)| !name.is_empty() && !name.contains([';', '\0'])) {
            Some(("tcp", port)) => match port.strip_prefix("localhost:").unwrap_or(port) {
                address if address.contains(':') => address.parse().ok().map(Self::Remote),
                port => port.parse().ok().map(Self::Port),
            },
            Some(("localfilesystem" | "local", path)) => Some(Self::Path(path.into())),
            Some(("localabstract", name)) => Some(Self::Abstract(name.into())),
            _ => None,
        };
        socket.ok_or_else(|| {
            Error::invalid(format!("{text:?} is not a socket on this computer"))
                .with_hint("write it as tcp:PORT, localfilesystem:PATH or localabstract:NAME")
        })
    }
}

impl fmt::Display for HostSocket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Port(port) => write!(f, "tcp:{port}"),
            Self::Remote(address) => write!(f, "tcp:{address}"),
            Self::Path(path) => write!(f, "localfilesystem:{}", path.display()),
            Self::Abstract(name) => write!(f, "localabstract:{name}"),
        }
    }
}

impl HostSocket {
    /// The port, if it is one on this computer's loopback interface.
    pub fn loopback_port(&self) -> Option<u16> {
        match self {
            Self::Port(port) => Some(*port),
            Self::Remote(address) => address.is_loopback().then_some(address.port),
            _ => None,
        }
    }

    pub(crate) async fn connect(&self) -> io::Result<Stream> {
        match self {
            Self::Port(port) => match TcpStream::connect((Ipv4Addr::LOCALHOST, *port)).await {
                Ok(socket) => tcp_stream(socket),
                // Development servers that bind "localhost" often get only the IPv6 address.
                Err(error) => tcp_stream(TcpStream::connect(("::1", *port)).await.map_err(|_| error)?),
            },
            Self::Remote(Address { host, port }) => tcp_stream(TcpStream::connect((&**host, *port)).await?),
            #[cfg(unix)]
            _ => Ok(stream(tokio::net::UnixStream::connect(self.unix_path()).await?)),
            #[cfg(not(unix))]
            _ => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    /// Listens, on loopback only: whoever connects is asked for no credential.
    pub(crate) async fn listen(&self) -> Result<Listener> {
        let failed = |error: io::Error| {
            Error::new(Code::ConnectFailed, format!("cannot listen on {self}: {error}"))
                .with_hint("choose another socket, or stop what holds this one")
        };
        match (self, self.loopback_port()) {
            (_, Some(port)) => {
                let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
                let socket = Self::Port(listener.local_addr().map_err(failed)?.port());
                Ok(Listener { socket, kind: Listening::Tcp(listener) })
            }
            (Self::Remote(_), _) => Err(Error::invalid(format!("cannot listen on {self}, which is not loopback"))),
            #[cfg(unix)]
            _ => {
                let listener = tokio::net::UnixListener::bind(self.unix_path()).map_err(failed)?;
                Ok(Listener { socket: self.clone(), kind: Listening::Unix(listener) })
            }
            #[cfg(not(unix))]
            _ => Err(failed(io::ErrorKind::Unsupported.into())),
        }
    }

    #[cfg(unix)]
    fn unix_path(&self) -> PathBuf {
        match self {
            Self::Path(path) => path.clone(),
            Self::Abstract(name) => format!("\0{name}").into(),
            Self::Port(_) | Self::Remote(_) => unreachable!("callers handle TCP first"),
        }
    }
}

/// A listening [`HostSocket`]. Dropping it removes its file, if it has one.
pub(crate) struct Listener {
    /// With the port that was given in place of 0.
    pub(crate) socket: HostSocket,
    kind: Listening,
}

enum Listening {
    Tcp(TcpListener),
    #[cfg(unix)]
    Unix(tokio::net::UnixListener),
}

impl Listener {
    /// The next connection. Cancel safe.
    pub(crate) async fn accept(&self) -> Stream {
        loop {
            let accepted = match &self.kind {
                Listening::Tcp(listener) => listener.accept().await.and_then(|(socket, _)| tcp_stream(socket)),
                #[cfg(unix)]
                Listening::Unix(listener) => listener.accept().await.map(|(socket, _)| stream(socket)),
            };
            match accepted {
                Ok(stream) => return stream,
                // Running out of file descriptors passes once other connections end.
                Err(error) => tracing::warn!("cannot accept a connection on {}: {error}", self.socket),
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let HostSocket::Path(path) = &self.socket {
            drop(std::fs::remove_file(path));
        }
    }
}

fn tcp_stream(socket: TcpStream) -> io::Result<Stream> {
    socket.set_nodelay(true)?;
    Ok(stream(socket))
}

fn stream(socket: impl AsyncRead + AsyncWrite + Send + Sync + 'static) -> Stream {
    // Not `into_split`, whose dropped writer half-closes: an ADB server takes that as the end of both directions.
    let (reader, writer) = tokio::io::split(socket);
    Stream { reader: Reader::new(ReaderStream::with_capacity(reader, READ_SIZE).boxed()), writer: Box::pin(writer) }
}

/// Copies both ways until either side ends, since ADB has no half-close. What that side sent is delivered first.
pub(crate) async fn splice(mut host: Stream, mut device: Stream) {
    let device_ended = tokio::select! {
        () = carry(&mut host.reader, &mut device.writer) => false,
        () = carry(&mut device.reader, &mut host.writer) => true,
    };
    drop(device);
    if device_ended && host.shutdown().await.is_ok() {
        drop(tokio::time::timeout(LINGER, tokio::io::copy(&mut host, &mut tokio::io::sink())).await);
    }
}

/// Returns when `from` ends. If `to` has closed instead, the other direction ends once its last bytes are through.
async fn carry(from: &mut Reader, to: &mut Writer) {
    while let Ok(Some(bytes)) = from.next().await {
        if to.write_all(&bytes).await.is_err() {
            // In case the other direction is stuck too, behind a peer that writes and never reads.
            return tokio::time::sleep(LAST_WORDS).await;
        }
    }
    drop(to.flush().await);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sockets_read_as_adb_writes_them() {
        for text in ["tcp:0", "tcp:10.0.0.2:5037", "tcp:[::1]:5", "localfilesystem:/tmp/a b", "localabstract:x"] {
            assert_eq!(text.parse::<HostSocket>().unwrap().to_string(), text);
        }
        for text in ["tcp:localhost:7", "tcp:127.0.0.1:7", "tcp:[::1]:7", "tcp:+07"] {
            assert_eq!(text.parse::<HostSocket>().unwrap().loopback_port(), Some(7));
        }
        for text in ["", "8080", "tcp:", "tcp:70000", "tcp:a", "jdwp:1", "localabstract:a;tcp:1"] {
            assert_eq!(text.parse::<HostSocket>().unwrap_err().code(), Code::ArgsInvalid, "{text}");
        }
    }
}
