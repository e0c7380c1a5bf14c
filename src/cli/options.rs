//! Options that every command has. The short ones go before the command, as adb's do.

use std::{path::PathBuf, time::Duration};

use clap::builder::BoolishValueParser;
use tracing_subscriber::filter::LevelFilter;

use crate::{Client, HostSocket, Result, Target, Transport};

#[derive(clap::Args)]
pub(super) struct Options {
    /// The device's serial, or its HOST:PORT [default: ANDROID_SERIAL, or the only ready device]
    #[arg(short = 's', long, env = "ADBWIRE_DEVICE", value_name = "SERIAL")]
    pub device: Option<String>,

    /// Use the only device on USB
    #[arg(short = 'd', group = "target")]
    usb: bool,

    /// Use the only emulator or network device
    #[arg(short = 'e', group = "target")]
    network: bool,

    /// Use the device with this transport id, from `devices -l`
    #[arg(short = 't', group = "target", value_name = "ID")]
    transport_id: Option<u64>,

    /// The ADB server's host [default: as ADB_SERVER_SOCKET or ANDROID_ADB_SERVER_ADDRESS say, or this computer]
    #[arg(short = 'H', value_name = "HOST")]
    server_host: Option<String>,

    /// The ADB server's port [default: as ADB_SERVER_SOCKET or ANDROID_ADB_SERVER_PORT say, or 5037]
    #[arg(short = 'P', value_name = "PORT", value_parser = clap::value_parser!(u16).range(1..))]
    server_port: Option<u16>,

    /// auto (through a running ADB server if it has the device), direct, server, or local (on the device itself)
    #[arg(long, global = true, env = "ADBWIRE_TRANSPORT", default_value = "auto", value_name = "HOW")]
    transport: Transport,

    /// Look at no USB bus, emulator port, mDNS or ADB server
    #[arg(long, global = true, env = "ADBWIRE_NO_DISCOVERY", value_parser = BoolishValueParser::new())]
    no_discovery: bool,

    /// Seconds that one device command may take, or a transfer may stall
    #[arg(long, global = true, env = "ADBWIRE_TIMEOUT", default_value_t = 30, value_name = "SECONDS")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,

    /// Where screenshots, baselines and other records are kept [default: the user's data folder]
    #[arg(long, global = true, env = "ADBWIRE_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,

    /// off, error, warn, info (adds the audit log) or debug [default: info for `mcp`, else warn]
    #[arg(long, global = true, env = "ADBWIRE_LOG_LEVEL", value_name = "LEVEL")]
    pub log_level: Option<LevelFilter>,
}

impl Options {
    /// `starts_server` lets the command leave a detached server behind, to hold USB devices or a forward.
    pub fn client(self, starts_server: bool) -> Result<Client> {
        let mut builder = Client::builder().discovery(!self.no_discovery).timeout(Duration::from_secs(self.timeout));
        if let Some(serial) = self.device.filter(|serial| !serial.is_empty()) {
            builder = builder.default_device(serial);
        }
        if let Some(folder) = self.data_dir {
            builder = builder.data_dir(folder);
        }
        let target =
            [self.usb.then_some(Target::Usb), self.network.then_some(Target::Local), self.transport_id.map(Target::Id)];
        builder = target
            .into_iter()
            .flatten()
            .fold(builder.transport(self.transport), |it, target| it.default_target(target));
        if self.server_host.is_some() || self.server_port.is_some() {
            builder = builder.server(server_socket(self.server_host, self.server_port)?);
        }
        if starts_server && let Ok(program) = std::env::current_exe() {
            builder = builder.server_program(program);
        }
        builder.build()
    }
}

/// `-H` and `-P` each stand in for one of adb's variables.
fn server_socket(host: Option<String>, port: Option<u16>) -> Result<HostSocket> {
    let variable = |name: &str| match name {
        "ANDROID_ADB_SERVER_ADDRESS" => host.clone().or_else(|| std::env::var(name).ok()),
        "ANDROID_ADB_SERVER_PORT" => port.map(|port| port.to_string()).or_else(|| std::env::var(name).ok()),
        _ => None,
    };
    Ok(crate::transport::server::Server::from_variables(variable)?.0)
}
