//! Forwards and reverses.

use adb_proto::smart_socket::DEFAULT_PORT;
use futures_util::future::join_all;

use crate::{Device, HostSocket, Mapping, counted, tools::prelude::*};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Forward,
    Reverse,
}

impl Direction {
    pub(super) async fn open(self, call: &Call, local: &str, remote: &str) -> Result<Mapping> {
        if call.is_from_operator() {
            return Err(Error::new(Code::Unsupported, "a tool's mapping ends with its process, which is this command")
                .with_hint("use `adbwire forward` or `adbwire reverse`"));
        }
        let (local, device) = (permitted(call, local)?, call.device().await?);
        match self {
            Self::Forward => device.forward(&local, remote).await,
            Self::Reverse if local == HostSocket::Port(0) => {
                Err(Error::invalid("a reverse needs a real port on the host"))
            }
            // Abstract sockets have no permissions, and the display server and the message bus listen on them.
            Self::Reverse if matches!(local, HostSocket::Abstract(_)) => {
                Err(Error::new(Code::PolicyBlocked, "a tool gives a device no way to this computer's abstract sockets"))
            }
            Self::Reverse => device.reverse(remote, &local).await,
        }
    }

    pub(super) async fn list(self, device: &Device) -> Result<Vec<Mapping>> {
        if self == Self::Forward { device.forwards().await } else { device.reverses().await }
    }

    pub(super) async fn remove(self, device: &Device, listening: &str) -> Result<()> {
        match self {
            Self::Forward => device.remove_forward(&listening.parse()?).await,
            Self::Reverse => device.remove_reverse(listening).await,
        }
    }

    /// The end that names a mapping.
    pub(super) fn listening(self, mapping: &Mapping) -> &str {
        if self == Self::Forward { &mapping.local } else { &mapping.remote }
    }

    pub(super) fn describe(self, Mapping { local, remote }: &Mapping) -> String {
        crate::printable(&match self {
            Self::Forward => format!("host {local} -> device {remote}"),
            Self::Reverse => format!("device {remote} -> host {local}"),
        })
    }

    /// One by one, since removing all at once would also take those of a server's other devices.
    async fn remove_some(self, call: &Call, which: &str) -> Result<Reply> {
        let device = call.device().await?;
        let sockets: Vec<String> = match which {
            "all" => self.list(device).await?.iter().map(|mapping| self.listening(mapping).into()).collect(),
            _ => vec![which.into()],
        };
        for (done, socket) in sockets.iter().enumerate() {
            let removed = self.remove(device, socket).await;
            removed.map_err(|error| if done > 0 { error.context(format!("after removing {done}")) } else { error })?;
        }
        let text =
            if sockets.is_empty() { "There were none".into() } else { format!("Removed {}", sockets.join(", ")) };
        Ok(Reply::new(crate::printable(&text), json!({"removed": sockets})))
    }
}

/// The host's end, if a tool may use it. Our own ports would give a device control of every other.
fn permitted(call: &Call, spec: &str) -> Result<HostSocket> {
    let socket = match spec.parse()? {
        HostSocket::Path(path) => HostSocket::Path(call.paths().writable(path)?),
        HostSocket::Remote(_) => {
            return Err(Error::invalid("the host's end is on this computer: write it as tcp:PORT"));
        }
        socket => socket,
    };
    let server = call.client().server_socket();
    let own_ports = call.toolbox().own_ports.lock().clone();
    let is_ours = |port| port == DEFAULT_PORT || server.loopback_port() == Some(port) || own_ports.contains(&port);
    if socket == *server || socket.loopback_port().is_some_and(is_ours) {
        let error = Error::new(Code::PolicyBlocked, format!("{socket} belongs to adbwire or the ADB server"));
        return Err(error.with_hint("use another port"));
    }
    Ok(socket)
}

/// Forward a host socket to the device, until the link or this server ends.
#[derive(Deserialize, JsonSchema)]
pub struct Forward {
    /// On the host, such as tcp:8080. tcp:0 picks a free port
    local: String,
    /// On the device: tcp:N, localabstract:, localreserved:, localfilesystem:, dev: or jdwp:PID
    remote: String,
}

impl Tool for Forward {
    const SPEC: Spec = Spec::new("adb_forward", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        let mapping = Direction::Forward.open(call, &self.local, &self.remote).await?;
        Ok(Reply::new(format!("Forwarding {}", Direction::Forward.describe(&mapping)), mapping))
    }
}

/// Let every app on the device reach a host socket, until the link or this server ends.
#[derive(Deserialize, JsonSchema)]
pub struct Reverse {
    /// On the device, such as tcp:8081
    remote: String,
    /// On the host
    local: String,
}

impl Tool for Reverse {
    const SPEC: Spec = Spec::new("adb_reverse", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        let mapping = Direction::Reverse.open(call, &self.local, &self.remote).await?;
        Ok(Reply::new(format!("Forwarding {}", Direction::Reverse.describe(&mapping)), mapping))
    }
}

/// List the forwards and reverses of the named device, or of all.
#[derive(Deserialize, JsonSchema)]
pub struct List {}

impl Tool for List {
    const SPEC: Spec = Spec::new("adb_forward_list", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let serials: Vec<String> = match call.named_device() {
            Some(_) => vec![call.device().await?.serial().into()],
            None => call
                .client()
                .devices()
                .await?
                .into_iter()
                .filter(|it| it.problem.is_none())
                .map(|it| it.serial)
                .collect(),
        };
        let read = async |serial: &String| {
            let device = call.device_called(serial).await?;
            tokio::try_join!(device.forwards(), device.reverses())
        };
        let (mut lines, mut rows, mut errors) = (String::new(), Vec::new(), Vec::new());
        for (serial, read) in serials.iter().zip(join_all(serials.iter().map(read)).await) {
            let (forwards, reverses) = match read {
                Err(error) if serials.len() > 1 => {
                    lines += &format!("\n{serial}: not read: {}", error.message());
                    errors.push(json!({"device": serial, "error": error}));
                    continue;
                }
                read => read?,
            };
            for (direction, mappings) in [(Direction::Forward, forwards), (Direction::Reverse, reverses)] {
                for mapping in mappings {
                    lines += &format!("\n{serial}: {}", direction.describe(&mapping));
                    rows.push(json!({"device": serial, "direction": direction, "local": mapping.local, "remote": mapping.remote}));
                }
            }
        }
        Ok(Reply::new(counted(rows.len(), "mapping") + &lines, json!({"mappings": rows, "errors": errors})))
    }
}

/// Remove one of the device's forwards, or all of them.
#[derive(Deserialize, JsonSchema)]
pub struct RemoveForward {
    #[schemars(extend("default" = "all"))]
    local: String,
}

impl Tool for RemoveForward {
    const SPEC: Spec = Spec::new("adb_forward_remove", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        // A forward is listed under the real path that it was made with.
        let local = permitted(call, &self.local).map_or(self.local, |socket| socket.to_string());
        Direction::Forward.remove_some(call, &local).await
    }
}

/// Remove one of the device's reverses, or all of them.
#[derive(Deserialize, JsonSchema)]
pub struct RemoveReverse {
    #[schemars(extend("default" = "all"))]
    remote: String,
}

impl Tool for RemoveReverse {
    const SPEC: Spec = Spec::new("adb_reverse_remove", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        Direction::Reverse.remove_some(call, &self.remote).await
    }
}
