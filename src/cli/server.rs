//! `adbwire server`, `start-server` and `kill-server`

use std::process::ExitCode;

use crate::{AdbServer, Client, Result, Transport};

#[derive(clap::Subcommand)]
pub(super) enum Server {
    /// Be the ADB server for adb, scrcpy and other programs, until `kill-server`
    #[command(name = "server")]
    Serve,
    /// Start `adbwire server` in the background, unless a server is running
    #[command(name = "start-server")]
    Start,
    /// Stop the running ADB server
    #[command(name = "kill-server")]
    Kill,
}

impl Server {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let socket = client.server_socket();
        match self {
            Self::Serve => {
                client.ensure_not_on_device("ADB server")?;
                serve(&client.to_builder().transport(Transport::Direct).build()?).await?;
            }
            Self::Start if client.start_server().await? => eprintln!("adbwire: started a server at {socket}"),
            Self::Kill if !client.kill_server().await? => eprintln!("adbwire: no server is running at {socket}"),
            Self::Start | Self::Kill => {}
        }
        Ok(ExitCode::SUCCESS)
    }
}

async fn serve(client: &Client) -> Result<()> {
    let server = AdbServer::bind(client).await?;
    eprintln!("adbwire: serving at {}", server.socket());
    tokio::select! { () = server.run() => {}, () = super::interrupted() => {} }
    client.close().await;
    Ok(())
}
