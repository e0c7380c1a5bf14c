//! `adbwire forward` and `adbwire reverse`. A server keeps the mapping, since it must outlive the command.

use std::process::ExitCode;

use adb_proto::smart_socket::{MappingRequest, Request};

use super::output::{self, say};
use crate::{
    Client, Code, Device, Error, Mapping, Result, Target, Transport, reverse,
    transport::server::{Server, read_text},
};

#[derive(clap::Args)]
#[command(arg_required_else_help = true)]
pub(super) struct Mappings {
    /// Where to listen, such as tcp:8080. tcp:0 picks a free port and prints it
    #[arg(requires = "connect", required_unless_present = "instead", conflicts_with = "instead")]
    listen: Option<String>,
    /// Where to connect: tcp:N, localabstract:NAME, localfilesystem:PATH, or on the device jdwp:PID
    connect: Option<String>,
    /// Fail if something is already mapped there
    #[arg(long)]
    no_rebind: bool,
    /// List the mappings
    #[arg(long, group = "instead")]
    list: bool,
    /// Remove one
    #[arg(long, group = "instead", value_name = "LISTEN")]
    remove: Option<String>,
    /// Remove all
    #[arg(long, group = "instead")]
    remove_all: bool,
}

impl Mappings {
    pub async fn forward(self, client: &Client) -> Result<ExitCode> {
        let server = Server(client.server_socket().clone());
        match self.request() {
            MappingRequest::Add { listen, connect, .. } if client.transport() == Transport::Direct => {
                let device = client.only_device().await?;
                let Mapping { local, .. } = device.forward(&listen.parse()?, &connect).await?;
                hold(&device, &local).await?;
            }
            MappingRequest::List => match server.query(&Target::Any, &Request::Forward(MappingRequest::List)).await {
                Err(error) if error.code() == Code::ConnectFailed => say("")?,
                list => say(list?)?,
            },
            request @ MappingRequest::Add { .. } => {
                let target = Target::Serial(on_server(client).await?.serial().into());
                server.change_forwards(&target, request).await?.iter().try_for_each(say)?;
            }
            request => {
                let target = client.default_target();
                match server.change_forwards(target, request.clone()).await {
                    Err(error) if error.code() == Code::ConnectFailed && request == MappingRequest::RemoveAll => {}
                    changed => drop(changed?),
                }
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    pub async fn reverse(self, client: &Client) -> Result<ExitCode> {
        let (request, is_direct) = (self.request(), client.transport() == Transport::Direct);
        let device = if is_direct { client.only_device().await? } else { on_server(client).await? };
        if let (MappingRequest::Add { listen, connect, .. }, true) = (&request, is_direct) {
            let Mapping { remote, .. } = device.reverse(listen, &connect.parse()?).await?;
            return hold(&device, &remote).await.map(|()| ExitCode::SUCCESS);
        }
        let reply = device.reverse_request(&request).await?;
        if request == MappingRequest::List {
            say(read_text(&mut &reply[..]).await?)?;
        } else if let Some(port) = reverse::outcome("", &reply).await?.strip_prefix("tcp:") {
            say(port)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn request(self) -> MappingRequest {
        match (self.listen.zip(self.connect), self.remove) {
            (Some((listen, connect)), _) => MappingRequest::Add { listen, connect, rebind: !self.no_rebind },
            (_, Some(listen)) => MappingRequest::Remove(listen),
            _ if self.remove_all => MappingRequest::RemoveAll,
            _ => MappingRequest::List,
        }
    }
}

/// The device as a server has it, after starting the server and having it connect if need be.
async fn on_server(client: &Client) -> Result<Device> {
    client.start_server().await?;
    let through_server = client.to_builder().transport(Transport::Server).build()?;
    // Our own list also has the remembered devices, which another program's server does not know.
    let device = match client.only_device().await {
        Ok(device) => through_server.device(device.serial()).await?,
        Err(error) if error.code() == Code::MultipleDevices => return Err(error),
        Err(_) => through_server.only_device().await?,
    };
    device.session().await.map(|_| device)
}

/// With no server, the mapping lasts as long as this command.
async fn hold(device: &Device, listening: &str) -> Result<()> {
    let session = device.session().await?;
    listening.strip_prefix("tcp:").iter().try_for_each(say)?;
    eprintln!("adbwire: listening on {} until interrupted", output::for_terminal(listening));
    tokio::select! {
        () = super::interrupted() => Ok(()),
        () = session.channel.ended() => Err(Error::lost("the mapping ended with it")),
    }
}
