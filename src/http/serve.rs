//! `adbwire mcp --http`: MCP's three network transports, GraphQL and the panel, on one port.

use std::{net::SocketAddr, sync::Arc};

use axum::{
    Router,
    extract::DefaultBodyLimit,
    http::StatusCode,
    middleware::map_response,
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
use clap::builder::BoolishValueParser;

use super::{Guard, bind, panel, parse_address, sse, streamable, websocket};
use crate::{
    Code, Error, Result,
    tools::{Caller, Toolbox},
};

/// One MCP message, on any network transport.
pub(super) const LARGEST_MESSAGE: usize = 8 << 20;
/// For each transport.
pub(super) const MOST_CLIENTS: usize = 1000;

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Network")]
pub(crate) struct HttpSettings {
    /// Also serve MCP, and the device panel, on this PORT of loopback or IP:PORT
    #[arg(long, env = "ADBWIRE_HTTP", value_name = "ADDR", value_parser = parse_address)]
    pub http: Option<SocketAddr>,

    /// A web origin that may call, such as https://app.example.com
    #[arg(long, env = "ADBWIRE_ALLOW_ORIGIN", value_delimiter = ',', value_name = "ORIGIN", requires = "http")]
    #[arg(value_parser = parse_origin)]
    allow_origin: Vec<String>,

    /// Serve read-only GraphQL at /graphql
    #[arg(long, env = "ADBWIRE_GRAPHQL", value_parser = BoolishValueParser::new())]
    graphql: bool,
}

impl HttpSettings {
    /// Listens if it was asked to, and returns the work of serving.
    pub async fn listen(self, toolbox: &Arc<Toolbox>) -> Result<Option<impl Future<Output = Result<()>> + use<>>> {
        if self.graphql && (self.http.is_none() || toolbox.has_toolset("inspect")) {
            return Err(Error::invalid("--graphql needs --http, and cannot go with --toolsets inspect"));
        }
        let Some(address) = self.http else { return Ok(None) };
        let (listener, address) = bind(address).await?;
        toolbox.own_ports.lock().push(address.port());
        let guard = Arc::new(Guard::new(address, toolbox.client.data_dir(), self.allow_origin)?);
        // Revision 2026-07-28 has no sessions, so its callers share the state of their credential.
        let caller = Caller::agent(toolbox.clone(), Some(guard.token()));

        let transports = streamable::routes(&caller).merge(sse::routes(&caller)).merge(websocket::routes(&caller));
        let mut for_programs = with_body_limit(transports, LARGEST_MESSAGE);
        if self.graphql {
            for_programs = for_programs.merge(graphql(caller.viewer())?);
        }
        let for_programs = guard.require_token(for_programs);
        let routes = guard.protect(for_programs.merge(panel::routes(caller.viewer())));
        eprintln!("MCP is at http://{address}/mcp, with the bearer token in {}", guard.token_source);
        eprintln!("The device panel is at {} (the address works once)", guard.invitation("/"));
        let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
        let stopped = |error| Error::new(Code::LocalIoFailed, format!("the listener stopped: {error}"));
        Ok(Some(async move { axum::serve(listener, routes).await.map_err(stopped) }))
    }
}

/// Refuses a larger body, and names the limit.
pub(super) fn with_body_limit(routes: Router, limit: usize) -> Router {
    let name = move |response: Response| async move {
        match response.status() {
            status @ StatusCode::PAYLOAD_TOO_LARGE => (status, crate::mcp::too_large(limit as u64)).into_response(),
            _ => response,
        }
    };
    routes.layer(DefaultBodyLimit::max(limit)).layer(map_response(name))
}

fn graphql(_viewer: Arc<Caller>) -> Result<Router> {
    #[cfg(feature = "graphql")]
    return Ok(super::graphql::routes(_viewer));
    #[cfg(not(feature = "graphql"))]
    Err(Error::new(Code::Unsupported, "this program was built without the `graphql` feature"))
}

/// Browsers send an origin in lower case, with no path.
fn parse_origin(text: &str) -> Result<String, &'static str> {
    let origin = text.trim().trim_end_matches('/').to_ascii_lowercase();
    let is_origin = origin.split_once("://").is_some_and(|(_, host)| !host.is_empty() && !host.contains(['/', '*']));
    is_origin.then_some(origin).ok_or("give SCHEME://HOST or SCHEME://HOST:PORT")
}
