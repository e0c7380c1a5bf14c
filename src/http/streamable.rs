//! Streamable HTTP at `/mcp`. rmcp speaks the protocol; this adds batches, unique request ids and expiry.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Weak},
    time::Duration,
};

use axum::{
    Json, Router,
    body::{Body, Bytes},
    extract::State,
    http::{Method, Request, StatusCode, request::Parts},
    response::{IntoResponse, Response},
    routing::any,
};
use futures_util::{StreamExt, stream::select_all};
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::{
    SessionManager, StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use tokio::time::Instant;

use super::serve::{LARGEST_MESSAGE, MOST_CLIENTS};
use crate::{mcp::Server, tools::Caller};

const SESSION_HEADER: &str = "mcp-session-id";
const IDLE_LIMIT: Duration = Duration::from_secs(30 * 60);
const LARGEST_BATCH: usize = 100;

struct Endpoint {
    service: StreamableHttpService<Server, LocalSessionManager>,
    manager: Arc<LocalSessionManager>,
    sessions: Mutex<HashMap<String, Arc<Mutex<Session>>>>,
}

struct Session {
    in_flight: HashSet<String>,
    last_used: Instant,
}

/// Holds request ids until their answers have been sent.
struct Claim {
    session: Arc<Mutex<Session>>,
    ids: Vec<String>,
}

/// As much of a message as tells a request from an answer or a notification.
#[derive(Default, Deserialize)]
struct Envelope {
    id: Option<Value>,
    method: Option<String>,
}

pub(super) fn routes(caller: &Arc<Caller>) -> Router {
    Router::new().route("/mcp", any(handle)).with_state(Endpoint::start(caller.clone()))
}

impl Endpoint {
    fn start(caller: Arc<Caller>) -> Arc<Self> {
        let mut manager = LocalSessionManager::default();
        // Its own limit is held off by an open notification stream.
        manager.session_config.keep_alive = None;
        let manager = Arc::new(manager);
        // The guard has checked the host.
        let config =
            StreamableHttpServerConfig::default().disable_allowed_hosts().with_max_request_body_bytes(LARGEST_MESSAGE);
        let service = StreamableHttpService::new(move || Ok(Server::new(caller.clone())), manager.clone(), config);
        let endpoint = Arc::new(Self { service, manager, sessions: Mutex::default() });
        tokio::spawn(expire_sessions(Arc::downgrade(&endpoint)));
        endpoint
    }

    async fn pass_on(&self, parts: Parts, body: Bytes) -> Response {
        let response = self.service.handle(Request::from_parts(parts, Body::from(body))).await.map(Body::new);
        if let Some(id) = response.headers().get(SESSION_HEADER).and_then(|id| id.to_str().ok()) {
            let new = || Arc::new(Mutex::new(Session { in_flight: HashSet::new(), last_used: Instant::now() }));
            self.sessions.lock().entry(id.into()).or_insert_with(new);
        }
        response
    }
}

async fn handle(State(endpoint): State<Arc<Endpoint>>, parts: Parts, body: Bytes) -> Response {
    let id = parts.headers.get(SESSION_HEADER).and_then(|id| id.to_str().ok()).unwrap_or_default();
    let session = match parts.method {
        Method::DELETE => endpoint.sessions.lock().remove(id),
        _ => endpoint.sessions.lock().get(id).cloned(),
    };
    let messages: Vec<Bytes> = match serde_json::from_slice::<Vec<&RawValue>>(&body) {
        Ok(batch) if session.is_none() || !(1..=LARGEST_BATCH).contains(&batch.len()) => {
            return invalid(&format!("a batch needs a session, and has 1 to {LARGEST_BATCH} messages"));
        }
        Ok(batch) => batch.iter().map(|message| body.slice_ref(message.get().as_bytes())).collect(),
        Err(_) => vec![body],
    };
    let envelopes: Vec<Envelope> = messages.iter().map(|it| serde_json::from_slice(it).unwrap_or_default()).collect();
    if envelopes[0].method.as_deref() == Some("initialize") && endpoint.sessions.lock().len() >= MOST_CLIENTS {
        return (StatusCode::SERVICE_UNAVAILABLE, format!("{MOST_CLIENTS} sessions are open\n")).into_response();
    }
    let ids = envelopes.into_iter().filter_map(|envelope| envelope.method.and(envelope.id)).map(|id| id.to_string());
    let claim = match session.filter(|_| parts.method == Method::POST).map(|session| Claim::of(session, ids.collect()))
    {
        Some(None) => return invalid("a request id is repeated, or is already in flight"),
        claim => claim.flatten(),
    };

    let mut responses = Vec::new();
    for message in messages {
        let response = endpoint.pass_on(parts.clone(), message).await;
        if !response.status().is_success() {
            return response;
        }
        responses.push(response.into_parts());
    }
    // Notifications get 202 and no body. The answers to requests are streams of whole events, which can be mixed.
    responses.sort_by_key(|(head, _)| head.status);
    let head = responses[0].0.clone();
    let events = select_all(responses.into_iter().map(|(_, body)| body.into_data_stream()));
    Response::from_parts(head, Body::from_stream(events.inspect(move |_| claim.iter().for_each(Claim::touch))))
}

fn invalid(message: &str) -> Response {
    let error = json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32600, "message": message}});
    (StatusCode::BAD_REQUEST, Json(error)).into_response()
}

async fn expire_sessions(endpoint: Weak<Endpoint>) {
    let is_idle = |session: &Session| session.in_flight.is_empty() && session.last_used.elapsed() >= IDLE_LIMIT;
    loop {
        tokio::time::sleep(IDLE_LIMIT / 30).await;
        let Some(endpoint) = endpoint.upgrade() else { return };
        let idle: Vec<_> = endpoint.sessions.lock().extract_if(|_, session| is_idle(&session.lock())).collect();
        for (id, _) in idle {
            drop(endpoint.manager.close_session(&id.into()).await);
        }
    }
}

impl Claim {
    fn of(session: Arc<Mutex<Session>>, ids: Vec<String>) -> Option<Self> {
        let wanted: HashSet<String> = ids.iter().cloned().collect();
        let mut held = session.lock();
        if wanted.len() < ids.len() || !held.in_flight.is_disjoint(&wanted) {
            return None;
        }
        held.in_flight.extend(wanted);
        drop(held);
        Some(Self { session, ids })
    }

    fn touch(&self) {
        self.session.lock().last_used = Instant::now();
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.touch();
        self.session.lock().in_flight.retain(|id| !self.ids.contains(id));
    }
}

#[cfg(test)]
mod tests {
    use clap::{Args, FromArgMatches};

    use super::*;
    use crate::tools::{Settings, Toolbox};

    #[tokio::test(start_paused = true)]
    async fn a_running_call_keeps_a_session_and_a_notification_stream_does_not() {
        let home = tempfile::tempdir().unwrap();
        let client = crate::Client::builder().discovery(false).key_file(home.path().join("key")).data_dir(home.path());
        let settings =
            Settings::from_arg_matches(&Settings::augment_args(clap::Command::new("")).get_matches_from([""]));
        let endpoint =
            Endpoint::start(Caller::agent(Toolbox::new(client.build().unwrap(), settings.unwrap()).unwrap(), None));
        let send = async |method: &str, session: Option<&str>, message: Value| {
            let request = Request::builder()
                .method(method)
                .header("host", "localhost")
                .header("content-type", "application/json");
            let request = session.iter().fold(request, |request, id| request.header(SESSION_HEADER, *id));
            let (parts, ()) =
                request.header("accept", "application/json, text/event-stream").body(()).unwrap().into_parts();
            handle(State(endpoint.clone()), parts, message.to_string().into()).await
        };
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "", "version": ""}});
        let opened =
            send("POST", None, json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})).await;
        let session = opened.headers()[SESSION_HEADER].to_str().ok();
        let ping = |id| send("POST", session, json!({"jsonrpc": "2.0", "id": id, "method": "ping"}));

        let (_notifications, unanswered) = (send("GET", session, Value::Null).await, ping(1).await);
        tokio::time::sleep(2 * IDLE_LIMIT).await;
        assert_eq!(ping(2).await.status(), StatusCode::OK);
        drop(unanswered);
        tokio::time::sleep(IDLE_LIMIT + IDLE_LIMIT / 10).await;
        assert_eq!(ping(3).await.status(), StatusCode::NOT_FOUND);
    }
}
