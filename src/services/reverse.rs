//! Reverses: adbd listens on the device, and opens a stream to us for each connection.

use adb_proto::{
    banner::{Features, feature},
    smart_socket::{ListedMapping, MappingRequest},
};
use parking_lot::Mutex;

use super::forward::{Mapping, check_device_socket};
use crate::{
    Code, Device, Error, HostSocket, Result,
    transport::{
        Session,
        link::ReverseTargets,
        server::{read_status, read_text},
    },
};

/// A status and one frame.
const MAX_REPLY: usize = 8 + u16::MAX as usize;
/// No service is registered from here up.
const FIRST_PRIVATE_PORT: u16 = 0xC000;
const MOST_GUESSES: usize = 8;

/// The reverses that [`Device::reverse`] made. A server or a USB device would keep them after we have gone.
#[derive(Default)]
struct OwnReverses(Mutex<Vec<Mapping>>);

impl Device {
    /// Carries connections to the device's socket `remote` to `local`. Every app on the device can then reach it.
    ///
    /// A port listens on the device's loopback only. It lasts until the link ends or the client is closed, and never
    /// replaces another.
    pub async fn reverse(&self, remote: &str, local: &HostSocket) -> Result<Mapping> {
        check_device_socket(remote, &[])?;
        let session = self.session().await?;
        let add = async |listen: String| {
            let request = MappingRequest::Add { listen: listen.clone(), connect: local.to_string(), rebind: false };
            outcome(&listen, &self.reverse_request(&request).await?).await
        };
        let remote = match on_loopback(remote, session.features()) {
            // adbd picks a port only in the form that listens everywhere, so we pick until one is free.
            any if any == "tcp:localhost:0" => {
                let guess = || add(format!("tcp:localhost:{}", FIRST_PRIVATE_PORT | crate::random() as u16));
                let (mut added, mut guesses) = (guess().await, 1);
                while guesses < MOST_GUESSES && added.as_ref().is_err_and(|error| error.code() == Code::CommandFailed) {
                    (added, guesses) = (guess().await, guesses + 1);
                }
                added?
            }
            listen => add(listen).await?,
        };
        if remote == "tcp:0" {
            self.remove_reverse(&remote).await?;
            let error = Error::new(Code::Unsupported, "before Android 8 a device does not say which port it picked");
            return Err(error.with_hint("name a port"));
        }
        let mapping = Mapping { local: local.to_string(), remote };
        session.state::<OwnReverses>().0.lock().push(mapping.clone());
        Ok(mapping)
    }

    /// The device's reverses, including those of other hosts.
    pub async fn reverses(&self) -> Result<Vec<Mapping>> {
        let reply = self.repeat_if_lost(|| self.reverse_request(&MappingRequest::List)).await?;
        let listed = ListedMapping::parse_list(&read_text(&mut &reply[..]).await?);
        Ok(listed.into_iter().map(|listed| Mapping { local: listed.connect, remote: listed.listen }).collect())
    }

    /// Stops listening on the device's socket `remote`. Connections that are open stay open.
    pub async fn remove_reverse(&self, remote: &str) -> Result<()> {
        let remote = listed_name(remote);
        outcome(&remote, &self.reverse_request(&MappingRequest::Remove(remote.clone())).await?).await?;
        self.session().await?.state::<OwnReverses>().0.lock().retain(|mapping| mapping.remote != remote);
        Ok(())
    }

    /// Removes what [`reverse`](Self::reverse) made on this link, unless someone has replaced it since.
    pub(crate) async fn remove_own_reverses(&self) -> Result<()> {
        let own = self.current_session().map(|session| session.state::<OwnReverses>().0.lock().clone());
        if let Some(own) = own.filter(|own| !own.is_empty()) {
            for mapping in self.reverses().await?.iter().filter(|mapping| own.contains(mapping)) {
                self.remove_reverse(&mapping.remote).await?;
            }
        }
        Ok(())
    }

    /// Sends a request as it is and returns the device's reply, keeping track of what the device may open.
    pub(crate) async fn reverse_request(&self, request: &MappingRequest) -> Result<Vec<u8>> {
        self.within_timeout("a reverse request", async {
            let session = self.session().await?;
            let Some(targets) = session.channel.reverse_targets() else { return send(&session, request).await };
            // An app may connect before the reply arrives.
            let _pending = match request {
                MappingRequest::Add { connect, .. } => Some(Pending::new(targets, connect)?),
                _ => None,
            };
            let reply = send(&session, request).await?;
            match request {
                MappingRequest::Add { listen, connect, .. } => {
                    if let Ok(name) = outcome(listen, &reply).await {
                        targets.0.lock().insert(name, connect.clone());
                    }
                }
                MappingRequest::Remove(listen) => drop(targets.0.lock().remove(listen)),
                MappingRequest::RemoveAll => targets.0.lock().clear(),
                MappingRequest::List => {}
            }
            Ok(reply)
        })
        .await
    }
}

/// How to ask this device for a listener that its network cannot reach. No one form suits every version.
///
/// After Android 10 a bare port listens on all interfaces. Before Android 10 it listens on loopback, while a host's name
/// is no use: 8 and 9 list the listener under it, and older ones read it as port 0 and report success.
fn on_loopback(remote: &str, features: &Features) -> String {
    let plain = listed_name(remote);
    let is_from_android_10 = features.has(feature::FIXED_PUSH_MKDIR);
    plain
        .strip_prefix("tcp:")
        .filter(|_| is_from_android_10)
        .map_or(plain.clone(), |port| format!("tcp:localhost:{port}"))
}

/// Admits a target while the request for it is under way.
struct Pending<'a>(&'a ReverseTargets, String);

impl<'a> Pending<'a> {
    fn new(targets: &'a ReverseTargets, connect: &str) -> Result<Self> {
        connect.parse::<HostSocket>()?;
        let key = crate::random().to_string();
        targets.0.lock().insert(key.clone(), connect.into());
        Ok(Self(targets, key))
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        self.0.0.lock().remove(&self.1);
    }
}

async fn send(session: &Session, request: &MappingRequest) -> Result<Vec<u8>> {
    session.open(format!("reverse:{request}").as_bytes(), 0).await?.reader.read_all(MAX_REPLY).await
}

/// The name under which the device lists `listen`, if the reply is a success.
pub(crate) async fn outcome(listen: &str, mut reply: &[u8]) -> Result<String> {
    read_status(&mut reply).await?.map_err(|reason| {
        let code = if reason.ends_with("not found") { Code::NotFound } else { Code::CommandFailed };
        Error::new(code, crate::printable(&reason)).with_hint("list the reverses")
    })?;
    let port = read_text(&mut reply).await.ok().and_then(|port| port.parse::<u16>().ok());
    Ok(port.map_or_else(|| listed_name(listen), |port| format!("tcp:{port}")))
}

fn listed_name(listen: &str) -> String {
    listen.strip_prefix("tcp:localhost:").map_or(listen.into(), |port| format!("tcp:{port}"))
}
