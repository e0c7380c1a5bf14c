//! MCP on standard input and output.

use std::sync::Arc;

use rmcp::{ServiceExt, service::ServerInitializeError, transport::io::stdio_pipes};

use super::Server;
use crate::{
    Code, Error, Result,
    tools::{Caller, Toolbox},
};

/// Serves until our input is closed, and says whether a client was there.
pub(crate) async fn serve_stdio(toolbox: Arc<Toolbox>) -> Result<bool> {
    match Server::for_one(Caller::agent(toolbox, None)).serve(stdio_pipes()).await {
        Ok(service) => Ok(service.waiting().await.is_ok()),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(false),
        Err(error) => Err(Error::new(Code::ProtocolError, format!("the MCP handshake failed: {error}"))),
    }
}
