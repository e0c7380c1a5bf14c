//! Options that every command has. The short ones go before the command, as adb's do.

use std::{path::PathBuf, time::Duration};

use clap::builder::BoolishValueParser;
use tracing_subscriber::filter::LevelFilter;

use crate::{Client, Result};

#[derive(clap::Args)]
pub(super) struct Options {
    /// The device's serial, or its HOST:PORT [default: ANDROID_SERIAL, or the only ready device]
    #[arg(short = 's', long, env = "ADBWIRE_DEVICE", value_name = "SERIAL")]
    pub device: Option<String>,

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
    pub fn client(self) -> Result<Client> {
        let mut builder = Client::builder().discovery(!self.no_discovery).timeout(Duration::from_secs(self.timeout));
        if let Some(serial) = self.device.filter(|serial| !serial.is_empty()) {
            builder = builder.default_device(serial);
        }
        if let Some(folder) = self.data_dir {
            builder = builder.data_dir(folder);
        }
        builder.build()
    }
}
