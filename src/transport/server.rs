//! The client's side of the ADB server protocol, and channels through such a server.

use std::{sync::Arc, time::Duration};

use adb_proto::{
    ProtocolError,
    banner::{Banner, Features},
    smart_socket::{self, FAIL, Listed, MappingRequest, OKAY, Request, State, Target},
};
use futures_util::future::BoxFuture;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    time::{Instant, timeout},
};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{
    Channel, HostSocket, Stream,
    link::handshake::{self, PATIENCE},
};
use crate::{Address, Code, Error, Result};

/// Windows takes seconds to refuse a closed loopback port; an open one answers at once.
pub(crate) const LOOPBACK_PATIENCE: Duration = Duration::from_millis(if cfg!(windows) { 100 } else { 2000 });
/// Stock adb allows a device 10 s to connect.
const QUERY_PATIENCE: Duration = Duration::from_secs(20);
const CONNECT_RETRIES: usize = 7;

/// An ADB server, ours or another program's, which may or may not be running.
#[derive(Debug, Clone)]
pub(crate) struct Server(pub(crate) HostSocket);

impl Server {
    /// The server that adb's variables name.
    pub(crate) fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let variable = |name| variable(name).filter(|value| !value.is_empty());
        if let Some(socket) = variable("ADB_SERVER_SOCKET") {
            return socket.parse().map(Self).map_err(|error: Error| error.context("ADB_SERVER_SOCKET"));
        }
        let port = variable("ANDROID_ADB_SERVER_PORT").map_or(Ok(smart_socket::DEFAULT_PORT), |port| {
            let number = port.trim().parse().ok().filter(|&number| number != 0);
            number.ok_or_else(|| Error::invalid(format!("ANDROID_ADB_SERVER_PORT: {port:?} is not a port")))
        })?;
        let host = variable("ANDROID_ADB_SERVER_ADDRESS").map(|host| Address::parse(&host, port)).transpose();
        let host = host.map_err(|error| error.context("ANDROID_ADB_SERVER_ADDRESS"))?;
        Ok(Self(host.map_or(HostSocket::Port(port), HostSocket::Remote)))
    }

    /// Whether it would run on this computer.
    pub(crate) fn is_local(&self) -> bool {
        !matches!(&self.0, HostSocket::Remote(address) if !address.is_loopback())
    }

    /// Sends a request and returns the connection once it is accepted. `ConnectFailed` means that none is running.
    pub(crate) async fn request(&self, target: &Target, request: &Request) -> Result<Stream> {
        let patience = if self.is_local() { LOOPBACK_PATIENCE } else { PATIENCE };
        let connected = timeout(patience, self.0.connect()).await;
        let mut stream = connected.unwrap_or_else(|_| Err(std::io::ErrorKind::TimedOut.into())).map_err(|error| {
            Error::new(Code::ConnectFailed, format!("no ADB server answers at {}: {error}", self.0))
                .with_hint("start one with `adbwire start-server`, or check ADB_SERVER_SOCKET")
        })?;
        ask(&mut stream, request.encode(target).as_bytes()).await?.map_err(refusal)?;
        Ok(stream)
    }

    /// The text that answers a request.
    pub(crate) async fn query(&self, target: &Target, request: &Request) -> Result<String> {
        let quick = matches!(request, Request::Version | Request::Devices { .. } | Request::Features);
        let patience = if quick { PATIENCE * 2 } else { QUERY_PATIENCE };
        let answer = async { read_text(&mut self.request(target, request).await?).await };
        crate::within(patience, &format!("a request to the server at {}", self.0), answer).await
    }

    pub(crate) async fn devices(&self) -> Result<Vec<Listed>> {
        Ok(Listed::parse_list(&self.query(&Target::Any, &Request::Devices { long: true, track: false }).await?))
    }

    /// Adds or removes forwards, and returns the port of a new one.
    pub(crate) async fn change_forwards(&self, target: &Target, request: MappingRequest) -> Result<Option<String>> {
        let change = async {
            let mut reply = self.request(target, &Request::Forward(request)).await?;
            read_status(&mut reply).await?.map_err(refusal)?;
            Ok(read_text(&mut reply).await.ok())
        };
        crate::within(QUERY_PATIENCE, "changing a forward", change).await
    }

    /// Has the server connect to a device. It says `OKAY` whatever happened.
    pub(crate) async fn connect_device(&self, address: &str) -> Result<()> {
        let request = Request::Connect(address.into());
        let began = Instant::now();
        let mut said = self.query(&Target::Any, &request).await?;
        // Stock adb can begin TLS before it has sent the packet that announces it, and then fails without a reason.
        for _ in 0..CONNECT_RETRIES {
            if said != format!("failed to connect to {address}") || began.elapsed() > PATIENCE {
                break;
            }
            said = self.query(&Target::Any, &request).await?;
        }
        match said.trim_start_matches("already ") {
            said if said.starts_with("connected to") => Ok(()),
            said if said.starts_with("failed to authenticate") => Err(handshake::unauthorized()),
            said => Err(Error::new(Code::ConnectFailed, crate::printable(said))
                .with_hint("check the address, and that the server's computer can reach it")),
        }
    }

    /// A channel to a device that the server has listed.
    pub(crate) async fn channel(&self, listed: &Listed) -> Result<Arc<dyn Channel>> {
        problem(listed.state).map_or(Ok(()), Err)?;
        // An id names one link, so a device that restarts is never taken for the one whose facts we have kept.
        let target = listed.transport_id.map_or_else(|| Target::Serial(listed.serial.clone()), Target::Id);
        let features = Features::new(self.query(&target, &Request::Features).await?);
        let Listed { product, model, device, .. } = listed.clone();
        let [product, model, device] = [product, model, device].map(Option::unwrap_or_default);
        let banner = Banner { mode: listed.state.word().into(), product, model, device, features };
        let ended = CancellationToken::new();
        tokio::spawn(self.clone().watch(listed.clone(), ended.clone()));
        let _in_use = ended.clone().drop_guard();
        Ok(Arc::new(ServerChannel { server: self.clone(), target, banner, ended, _in_use }))
    }

    /// Cancels `ended` when the server loses the device, or stops.
    async fn watch(self, ours: Listed, ended: CancellationToken) {
        let is_ours =
            |it: &Listed| (&it.serial, it.transport_id, it.state) == (&ours.serial, ours.transport_id, ours.state);
        let watch = async {
            let mut lists = self.request(&Target::Any, &Request::Devices { long: true, track: true }).await?;
            while Listed::parse_list(&read_text(&mut lists).await?).iter().any(is_ours) {}
            Ok::<_, Error>(())
        };
        ended.run_until_cancelled(watch).await;
        ended.cancel();
    }
}

struct ServerChannel {
    server: Server,
    target: Target,
    banner: Banner,
    ended: CancellationToken,
    _in_use: DropGuard,
}

impl Channel for ServerChannel {
    fn open<'a>(&'a self, service: &'a [u8], _: usize) -> BoxFuture<'a, Result<Option<Stream>>> {
        Box::pin(async move {
            // A stock server aborts on a request that does not fit the device's packets.
            let limit = if self.banner.features == Features::default() { 4095 } else { u16::MAX.into() };
            if service.len() > limit {
                let message = format!("the request is {} bytes long and the ADB server takes {limit}", service.len());
                return Err(Error::new(Code::LimitReached, message));
            }
            let selected = self.server.request(&self.target, &Request::Select { with_id: false }).await;
            let mut stream = selected.map_err(|error| {
                self.ended.cancel();
                Error::lost(error.message())
            })?;
            match ask(&mut stream, service).await? {
                Ok(()) => Ok(Some(stream)),
                Err(reason) if reason == "closed" => Ok(None),
                Err(reason) => Err(Error::lost(crate::printable(&reason))),
            }
        })
    }

    fn banner(&self) -> &Banner {
        &self.banner
    }

    fn rate(&self) -> Option<f64> {
        None
    }

    fn ended(&self) -> BoxFuture<'_, ()> {
        Box::pin(self.ended.cancelled())
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        self.ended.cancel();
        self.ended()
    }

    fn server(&self) -> Option<&Server> {
        Some(&self.server)
    }
}

/// Why a device that a server lists in this state cannot be used.
pub(crate) fn problem(state: State) -> Option<Error> {
    (!state.is_online()).then(|| match state {
        State::Unauthorized => handshake::unauthorized(),
        State::NoPermissions => Error::new(Code::UsbNoPermission, "the ADB server may not open this USB device")
            .with_hint("run `adbwire --transport direct doctor` on the server's computer for the udev rule"),
        state => Error::new(Code::DeviceOffline, format!("the ADB server lists the device as {state}"))
            .with_hint("wake the device, or plug it in again"),
    })
}

fn refusal(reason: String) -> Error {
    let code = match &*reason {
        text if text.starts_with("device unauthorized") => return handshake::unauthorized(),
        text if text.starts_with("device offline") || text.starts_with("device still") => Code::DeviceOffline,
        text if text.starts_with("device '") || text.starts_with("no device with") => Code::DeviceNotFound,
        text if text.starts_with("listener '") || text.starts_with("no such device") => Code::NotFound,
        _ => Code::CommandFailed,
    };
    Error::new(code, crate::printable(&reason))
}

async fn ask(stream: &mut Stream, request: &[u8]) -> Result<Result<(), String>> {
    stream.write_all(&smart_socket::frame(request)?).await?;
    read_status(stream).await
}

/// Reads `OKAY`, or `FAIL` and its reason.
pub(crate) async fn read_status(from: &mut (impl AsyncRead + Unpin)) -> Result<Result<(), String>> {
    match &read_word(from).await? {
        OKAY => Ok(Ok(())),
        FAIL => Ok(Err(String::from_utf8_lossy(&read_frame(from).await?).into())),
        other => Err(ProtocolError(format!("\"{}\" is no status of an ADB server", other.escape_ascii())).into()),
    }
}

/// Reads one frame of text. A stock server reports a failed pairing where that text should be.
pub(crate) async fn read_text(from: &mut (impl AsyncRead + Unpin)) -> Result<String> {
    let word = read_word(from).await?;
    let text = if &word == FAIL { read_frame(from).await? } else { read_frame(&mut (&word[..]).chain(from)).await? };
    let text = String::from_utf8_lossy(&text).into_owned();
    if &word == FAIL { Err(refusal(text)) } else { Ok(text) }
}

pub(crate) async fn read_frame(from: &mut (impl AsyncRead + Unpin)) -> Result<Vec<u8>> {
    let mut text = vec![0; smart_socket::frame_len(&read_word(from).await?)?];
    from.read_exact(&mut text).await?;
    Ok(text)
}

async fn read_word(from: &mut (impl AsyncRead + Unpin)) -> Result<[u8; 4]> {
    Ok(from.read_u32().await?.to_be_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(variables: &[(&str, &str)]) -> Result<String> {
        let variable = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
        Server::from_variables(variable).map(|server| server.0.to_string())
    }

    #[test]
    fn the_variables_have_the_priority_that_adb_gives_them() {
        let all = [
            ("ADB_SERVER_SOCKET", "tcp:172.20.0.1:5037"),
            ("ANDROID_ADB_SERVER_ADDRESS", "host.docker.internal"),
            ("ANDROID_ADB_SERVER_PORT", "6000"),
        ];
        let sockets = [0, 1, 2, 3].map(|first| named(&all[first..]).unwrap());
        assert_eq!(sockets, ["tcp:172.20.0.1:5037", "tcp:host.docker.internal:6000", "tcp:6000", "tcp:5037"]);
        assert!(named(&[("ANDROID_ADB_SERVER_PORT", "x")]).unwrap_err().message().contains("SERVER_PORT"));
    }
}
