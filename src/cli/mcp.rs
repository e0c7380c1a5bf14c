//! `adbwire mcp`

use std::process::ExitCode;

use crate::{
    Client, Result,
    tools::{Settings, Toolbox},
};

/// Serve the tools to an MCP client
#[derive(clap::Args)]
pub(super) struct Mcp {
    /// The default device's serial, or its HOST:PORT
    #[arg(short = 's', long, value_name = "SERIAL")]
    pub device: Option<String>,
    /// Do not serve the ADB server's port for other programs while holding a USB device
    #[arg(long, env = "ADBWIRE_NO_SHARE", value_parser = clap::builder::BoolishValueParser::new())]
    no_share: bool,
    #[command(flatten)]
    settings: Settings,
}

impl Mcp {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        // That port asks for no credential, so it would get round any restriction.
        let shares = !self.no_share && !self.settings.restricts();
        let toolbox = Toolbox::new(client.clone(), self.settings)?;
        let served = tokio::select! {
            served = crate::mcp::serve_stdio(toolbox.clone()) => served,
            () = crate::AdbServer::share_usb(client.clone()), if shares => Ok(()),
            () = super::interrupted() => Ok(()),
        };
        toolbox.close().await;
        served.map(|()| ExitCode::SUCCESS)
    }
}
