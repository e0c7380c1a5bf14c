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
    #[command(flatten)]
    settings: Settings,
}

impl Mcp {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let toolbox = Toolbox::new(client.clone(), self.settings)?;
        let served = tokio::select! {
            served = crate::mcp::serve_stdio(toolbox.clone()) => served,
            () = super::interrupted() => Ok(()),
        };
        toolbox.close().await;
        served.map(|()| ExitCode::SUCCESS)
    }
}
