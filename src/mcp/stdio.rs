//! MCP on standard input and output.

use std::sync::Arc;

use rmcp::{ServiceExt, service::ServerInitializeError, transport::io::stdio_pipes};

use super::Server;
use crate::{
    Code, Error, Result,
    tools::{Caller, Toolbox},
};

/// Serves until the client closes our input.
pub(crate) async fn serve_stdio(toolbox: Arc<Toolbox>) -> Result<()> {
    match Server::new(Caller::agent(toolbox, None)).serve(stdio_pipes()).await {
        Ok(service) => drop(service.waiting().await),
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        Err(error) => return Err(Error::new(Code::ProtocolError, format!("the MCP handshake failed: {error}"))),
    }
    Ok(())
}
