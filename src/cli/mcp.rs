//! `adbwire mcp`

use std::{future::pending, io::IsTerminal, process::ExitCode};

use futures_util::future::OptionFuture;

use crate::{
    Client, Result,
    http::HttpSettings,
    tools::{Settings, Toolbox},
};

/// Serve the tools to an MCP client
#[derive(clap::Args)]
pub(super) struct Mcp {
    /// The default device's serial, or its HOST:PORT [default: ADBWIRE_DEVICE or ANDROID_SERIAL]
    #[arg(short = 's', long, value_name = "SERIAL")]
    pub device: Option<String>,
    /// Do not serve the ADB server's port for other programs while holding a USB device
    #[arg(long, env = "ADBWIRE_NO_SHARE", value_parser = clap::builder::BoolishValueParser::new())]
    no_share: bool,
    #[command(flatten)]
    pub settings: Settings,
    #[command(flatten)]
    network: HttpSettings,
}

impl Mcp {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        // That port asks for no credential, so it would get round any restriction.
        let shares = !self.no_share && !self.settings.restricts();
        let toolbox = Toolbox::with_plugins(client.clone(), self.settings).await?;
        let http = self.network.listen(&toolbox).await?;
        let listens = http.is_some();
        // A client that started us ends us. With a listener and no such client, only a signal does.
        let stdio = async {
            let skip = listens && std::io::stdin().is_terminal();
            let had_client = !skip && crate::mcp::serve_stdio(toolbox.clone()).await?;
            if listens && !had_client { pending().await } else { Ok(()) }
        };
        let served = tokio::select! {
            served = stdio => served,
            Some(served) = OptionFuture::from(http) => served,
            () = crate::AdbServer::share_usb(client.clone()), if shares => Ok(()),
            () = super::interrupted() => Ok(()),
        };
        toolbox.close().await;
        served.map(|()| ExitCode::SUCCESS)
    }
}
