//! Forwards: we listen on this computer, and open a stream to the device for each connection.

use std::sync::Arc;

use adb_proto::smart_socket::{ListedMapping, MappingRequest, Request, Target};
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

use crate::{
    Code, Device, Error, HostSocket, Result,
    transport::{Session, socket::splice},
};

/// The two ends of a forward or a reverse.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Mapping {
    /// The socket on this computer.
    pub local: String,
    /// The socket on the device.
    pub remote: String,
}

#[derive(Default)]
struct Forwards(Mutex<Vec<(Mapping, AbortOnDropHandle<()>)>>);

impl Device {
    /// Carries connections to `local` to the device's socket `remote`, such as `tcp:8080` or `jdwp:1234`.
    ///
    /// It lasts as long as the link, and never replaces another. The result names the port chosen for `tcp:0`.
    pub async fn forward(&self, local: &HostSocket, remote: &str) -> Result<Mapping> {
        Self::check_forward_target(remote)?;
        if self.serial() == crate::transport::LOCAL_SERIAL {
            return Err(Error::lacking("forwarding", "there is no forwarding in on-device mode"));
        }
        let session = self.session().await?;
        let listener = local.listen().await?;
        let mapping = Mapping { local: listener.socket.to_string(), remote: remote.into() };
        let (channel, remote) = (session.channel.clone(), Arc::<[u8]>::from(remote.as_bytes()));
        let serve = async move {
            loop {
                let host = tokio::select! { host = listener.accept() => host, () = channel.ended() => return };
                let (channel, remote) = (channel.clone(), remote.clone());
                // A task of its own, since removing a forward leaves its connections alone.
                tokio::spawn(async move {
                    if let Ok(Some(device)) = channel.open(&remote, 0).await {
                        splice(host, device).await;
                    }
                });
            }
        };
        session.state::<Forwards>().0.lock().push((mapping.clone(), AbortOnDropHandle::new(tokio::spawn(serve))));
        Ok(mapping)
    }

    /// This device's forwards: ours, and those of the ADB server that carries its link.
    pub async fn forwards(&self) -> Result<Vec<Mapping>> {
        let session = self.session().await?;
        Ok([self.own_forwards(), self.server_forwards(&session).await?].concat())
    }

    /// Stops listening on `local`. Connections that are open stay open.
    pub async fn remove_forward(&self, local: &HostSocket) -> Result<()> {
        let (session, local) = (self.session().await?, local.to_string());
        let ours = session.state::<Forwards>().0.lock().extract_if(.., |(mapping, _)| mapping.local == local).next();
        if let Some((_, task)) = ours {
            task.abort();
            // The port is free only once the task has ended.
            drop(task.await);
            return Ok(());
        }
        // A server would remove the forward whichever device it leads to.
        let listed = self.server_forwards(&session).await?.iter().any(|mapping| mapping.local == local);
        let Some(server) = session.channel.server().filter(|_| listed) else {
            return Err(
                Error::new(Code::NotFound, format!("listener '{local}' not found")).with_hint("list the forwards")
            );
        };
        server.change_forwards(&Target::Serial(self.serial().into()), MappingRequest::Remove(local)).await.map(drop)
    }

    pub(crate) fn check_forward_target(remote: &str) -> Result<()> {
        check_device_socket(remote, &["dev", "dev-raw", "jdwp"])
    }

    /// The forwards that this process serves.
    pub(crate) fn own_forwards(&self) -> Vec<Mapping> {
        let forwards = self.current_session().map(|session| session.state::<Forwards>()).unwrap_or_default();
        forwards.0.lock().iter().map(|(mapping, _)| mapping.clone()).collect()
    }

    async fn server_forwards(&self, session: &Session) -> Result<Vec<Mapping>> {
        let Some(server) = session.channel.server() else { return Ok(Vec::new()) };
        let list = server.query(&Target::Any, &Request::Forward(MappingRequest::List)).await?;
        let ours = ListedMapping::parse_list(&list).into_iter().filter(|listed| listed.owner == self.serial());
        Ok(ours.map(|listed| Mapping { local: listed.listen, remote: listed.connect }).collect())
    }
}

/// adbd opens sockets and services alike, so without this a forward to `shell:` would run commands.
pub(super) fn check_device_socket(spec: &str, more_kinds: &[&str]) -> Result<()> {
    const NAMED: [&str; 5] = ["localabstract", "localreserved", "localfilesystem", "local", "vsock"];
    let is_sound = match spec.split_once(':') {
        Some(("tcp", port)) => port.strip_prefix("localhost:").unwrap_or(port).parse::<u16>().is_ok(),
        Some((kind, name)) => {
            let is_name = !name.is_empty() && !name.contains(|c: char| c == ';' || c.is_control());
            is_name && (NAMED.contains(&kind) || more_kinds.contains(&kind))
        }
        None => false,
    };
    is_sound.then_some(()).ok_or_else(|| {
        let kinds = [&["tcp"], &NAMED[..3], more_kinds].concat().join(": ");
        Error::invalid(format!("{spec:?} is not a socket on the device"))
            .with_hint(format!("write it like tcp:8080. The kinds are {kinds}:"))
    })
}
