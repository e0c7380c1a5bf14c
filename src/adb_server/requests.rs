//! The requests that have one reply.

use std::time::Duration;

use adb_proto::smart_socket::{self, ListedMapping, MappingRequest, OKAY, Request, Target};

use crate::{Address, Client, Code, Device, DeviceInfo, Error, HostSocket, Result};

/// What passes between client and device unchanged, and so works through us.
const HOST_FEATURES: &str = "shell_v2,cmd,stat_v2,ls_v2,fixed_push_mkdir,apex,abb,fixed_push_symlink_timestamp,abb_exec,\
    remount_shell,track_app,sendrecv_v2,sendrecv_v2_brotli,sendrecv_v2_lz4,sendrecv_v2_zstd,sendrecv_v2_dry_run_send";
const MDNS_PATIENCE: Duration = Duration::from_millis(1500);

pub(super) fn okay_with(text: impl AsRef<[u8]>) -> Result<Vec<u8>> {
    Ok([&OKAY[..], &smart_socket::frame(text)?].concat())
}

pub(super) fn list(devices: &[DeviceInfo], long: bool) -> String {
    devices.iter().map(|info| info.line(long) + "\n").collect()
}

/// The device that a request is about. A client cannot make us dial an address by naming it as a serial.
pub(super) async fn device(client: &Client, target: &Target) -> Result<Device> {
    let has_id = |device: &Device| device.current_session().is_some_and(|session| *target == Target::Id(session.id));
    match (target, client.handed_out().into_iter().find(has_id)) {
        (_, Some(device)) => Ok(device),
        (Target::Serial(serial), _) => client.known_device(serial).await,
        _ => client.choose(target).await,
    }
}

/// The reply to `request`. `device` is awaited only by those that are about one.
pub(super) async fn answer(
    client: &Client,
    request: Request,
    device: impl Future<Output = Result<Device>>,
) -> Result<Vec<u8>> {
    okay_with(match request {
        Request::Version => format!("{:04x}", smart_socket::VERSION),
        Request::HostFeatures => HOST_FEATURES.into(),
        Request::Devices { long, .. } => list(&client.devices().await?, long),
        Request::Features => device.await?.session().await?.features().to_string(),
        Request::GetState => device.await?.session().await?.channel.banner().mode.clone(),
        Request::GetSerial => device.await?.serial().into(),
        Request::GetPath => {
            let (device, devices) = (device.await?, client.devices().await?);
            let port = devices.into_iter().find(|info| info.serial == device.serial()).and_then(|info| info.usb_port);
            port.map_or("unknown".into(), |port| format!("usb:{port}"))
        }
        Request::Forward(request) => return forward(client, request, device).await,
        Request::Connect(address) => connect(client, &address).await,
        Request::Disconnect(which) => {
            client.disconnect(Some(&*which).filter(|which| !which.is_empty())).await?;
            format!("disconnected {}", if which.is_empty() { "everything" } else { &which })
        }
        Request::Reconnect => {
            let device = device.await?;
            device.disconnect().await;
            format!("reconnecting {} [device]\n", device.serial())
        }
        Request::ReconnectOffline => {
            let mut said = String::new();
            for info in client.devices().await?.iter().filter(|info| info.problem.is_some()) {
                client.known_device(&info.serial).await?.disconnect().await;
                said += &format!("reconnecting {}\n", info.serial);
            }
            said
        }
        Request::MdnsCheck => match client.advertised(Duration::ZERO).await {
            Ok(_) => format!("mdns daemon version [adbwire {}]\n", env!("CARGO_PKG_VERSION")),
            Err(error) => format!("ERROR: {}\n", error.message()),
        },
        Request::MdnsServices => (client.advertised(MDNS_PATIENCE).await?.iter())
            .map(|found| format!("{}\t{}\t{}\n", found.name, found.service.name(), found.address))
            .collect(),
        Request::Emulator(port) => {
            client.announce_emulator(port);
            return Ok(Vec::new());
        }
        _ => return Err(Error::invalid("unknown host service")),
    })
}

async fn connect(client: &Client, address: &str) -> String {
    let connect = async {
        let address: Address = address.parse()?;
        let serial = address.to_string();
        let was = client.handed_out().iter().any(|it| it.serial() == serial && it.current_session().is_some());
        client.attach(&address).await?;
        Ok::<_, Error>(format!("{}connected to {address}", if was { "already " } else { "" }))
    };
    connect.await.unwrap_or_else(|error| match error.code() {
        Code::DeviceUnauthorized => format!("failed to authenticate to {address}"),
        _ => format!("failed to connect to '{address}': {}", error.message()),
    })
}

async fn forward(
    client: &Client,
    request: MappingRequest,
    device: impl Future<Output = Result<Device>>,
) -> Result<Vec<u8>> {
    let of = |device: Device| device.own_forwards().into_iter().map(move |mapping| (device.clone(), mapping));
    let all: Vec<_> = client.handed_out().into_iter().flat_map(of).collect();
    let owner = |socket: &HostSocket| all.iter().find(|(_, it)| it.local == socket.to_string()).map(|(owner, _)| owner);
    let mut reply = OKAY.repeat(2);
    match request {
        MappingRequest::List => {
            let line = |(device, it): (Device, crate::Mapping)| {
                format!("{}\n", ListedMapping { owner: device.serial().into(), listen: it.local, connect: it.remote })
            };
            return okay_with(all.into_iter().map(line).collect::<String>());
        }
        MappingRequest::Add { listen, connect, rebind } => {
            let (device, listen) = (device.await?, listen.parse()?);
            Device::check_forward_target(&connect)?;
            match owner(&listen) {
                Some(owner) if rebind => owner.remove_forward(&listen).await?,
                Some(_) => return Err(Error::invalid("cannot rebind existing socket")),
                None => {}
            }
            if let Some(port) = device.forward(&listen, &connect).await?.local.strip_prefix("tcp:") {
                reply.extend(smart_socket::frame(port)?);
            }
        }
        MappingRequest::Remove(listen) => {
            let socket = listen.parse()?;
            let owner = owner(&socket).ok_or_else(|| Error::invalid(format!("listener '{listen}' not found")))?;
            owner.remove_forward(&socket).await?;
        }
        MappingRequest::RemoveAll => {
            for (device, mapping) in &all {
                device.remove_forward(&mapping.local.parse()?).await?;
            }
        }
    }
    Ok(reply)
}
