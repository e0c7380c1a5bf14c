//! One client's connection: requests to the server, and then perhaps a stream to a device.

use adb_proto::smart_socket::{self, MappingRequest, OKAY, Request, Target};
use futures_util::StreamExt;
use tokio::{io::AsyncWriteExt, sync::mpsc};

use super::requests::{self, device, list, okay_with};
use crate::{
    Client, Code, Device, Error, Result, Stream,
    transport::{server::read_frame, socket::splice},
};

/// Lets a pull keep the link busy while the client is being written to.
const READ_AHEAD: usize = 256 << 10;

enum Next {
    Close,
    Relay(Stream),
    Kill,
}

/// Hands the connection to `kill` if it asks the server to stop.
pub(super) async fn serve(client: Client, mut host: Stream, kill: mpsc::Sender<Stream>) {
    match converse(&client, &mut host).await {
        Ok(Next::Close) => {}
        Ok(Next::Relay(device)) => splice(host, device).await,
        Ok(Next::Kill) => drop(kill.send(host).await),
        Err(error) => drop(host.write_all(&smart_socket::failure(&in_adbs_words(&error))).await),
    }
}

async fn converse(client: &Client, host: &mut Stream) -> Result<Next> {
    let mut selected = None;
    loop {
        let bytes = read_frame(host).await?;
        let Some((target, request)) = Request::parse(&String::from_utf8_lossy(&bytes)) else {
            let device = selected.ok_or_else(|| Error::invalid("device offline (no transport)"))?;
            return open(&device, &bytes, host).await;
        };
        let chosen = async || match &selected {
            Some(selected) if target == Target::Any => Ok(Device::clone(selected)),
            _ => device(client, &target).await,
        };
        match request {
            Request::Select { with_id } => {
                let device = device(client, &target).await?;
                let id = device.session().await?.id.to_le_bytes();
                host.write_all(&[&OKAY[..], if with_id { &id } else { &[] }].concat()).await?;
                selected = Some(device);
                continue;
            }
            Request::Kill => {
                host.write_all(OKAY).await?;
                return Ok(Next::Kill);
            }
            Request::Devices { long, track: true } => {
                host.write_all(OKAY).await?;
                let (mut lists, mut last) = (client.watch_devices(), None);
                while let Some(Some(devices)) = while_connected(host, lists.next()).await {
                    let text = list(&devices?, long);
                    if last.replace(text.clone()).as_ref() != Some(&text) {
                        host.write_all(&smart_socket::frame(text)?).await?;
                    }
                }
            }
            Request::WaitFor { kind, states } => {
                host.write_all(OKAY).await?;
                let target = match (target, &selected) {
                    (Target::Any, Some(device)) => Target::Serial(device.serial().into()),
                    (Target::Any, None) => kind,
                    (target, _) => target,
                };
                if let Some(waited) = while_connected(host, client.wait_for(&target, &states)).await {
                    waited?;
                    host.write_all(OKAY).await?;
                }
            }
            Request::Pair { code, address } => {
                let paired = async { client.pair(Some(address.parse()?), &code).await }.await;
                let said = match paired {
                    Ok(paired) => format!("Successfully paired to {address} [guid={}]", paired.guid),
                    Err(error) => format!("Failed: {}", error.message()),
                };
                host.write_all(&okay_with(said)?).await?;
            }
            request => host.write_all(&requests::answer(client, request, chosen()).await?).await?,
        }
        return Ok(Next::Close);
    }
}

async fn open(device: &Device, service: &[u8], host: &mut Stream) -> Result<Next> {
    // These go through the device's own bookkeeping, which decides what it may open on this computer.
    if let Some(request) = service.strip_prefix(b"reverse:") {
        let request = str::from_utf8(request).ok().and_then(MappingRequest::parse);
        let reply = device.reverse_request(&request.ok_or_else(|| Error::invalid("bad reverse request"))?).await?;
        host.write_all(&[&OKAY[..], &reply].concat()).await?;
        return Ok(Next::Close);
    }
    // Never a new link: the client chose the one that it was told about.
    let session = device.current_session().ok_or_else(|| Error::new(Code::DeviceOffline, "its link has ended"))?;
    let stream = session.channel.open(service, READ_AHEAD).await?.ok_or_else(|| Error::invalid("closed"))?;
    host.write_all(OKAY).await?;
    Ok(Next::Relay(stream))
}

/// Does `work` unless the client hangs up first.
async fn while_connected<T>(host: &mut Stream, work: impl Future<Output = T>) -> Option<T> {
    let hung_up = async { while let Ok(Some(_)) = host.reader.next().await {} };
    tokio::select! { done = work => Some(done), () = hung_up => None }
}

/// Other programs match on how these begin.
fn in_adbs_words(error: &Error) -> String {
    let (message, hint) = (error.message(), error.hint().unwrap_or_default());
    match error.code() {
        Code::DeviceUnauthorized => format!("device unauthorized.\n{hint}"),
        Code::UsbNoPermission => format!("insufficient permissions for device\n{hint}"),
        Code::DeviceOffline | Code::ConnectionLost | Code::UsbBusy => format!("device offline ({message})"),
        Code::MultipleDevices => message.split(':').next().unwrap_or_default().into(),
        _ => message.into(),
    }
}
