//! The transport of revision 2024-11-05: answers on a stream at `/sse`, messages posted to `/message`.

use std::{collections::HashMap, convert::Infallible, sync::Arc};

use axum::{
    Json, Router,
    extract::{Query, State},
    http::StatusCode,
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
    routing::{get, post},
};
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use rmcp::model::ClientJsonRpcMessage;
use serde::Deserialize;
use tokio::sync::mpsc::Sender;

use super::serve::MOST_CLIENTS;
use crate::{mcp::Connection, tools::Caller};

#[derive(Clone)]
struct Endpoint {
    caller: Arc<Caller>,
    inboxes: Arc<Mutex<HashMap<String, Sender<ClientJsonRpcMessage>>>>,
}

/// Ends a session when its stream is dropped.
struct Registration(Endpoint, String);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Address {
    session_id: String,
}

pub(super) fn routes(caller: &Arc<Caller>) -> Router {
    let endpoint = Endpoint { caller: caller.clone(), inboxes: Arc::default() };
    Router::new().route("/sse", get(open)).route("/message", post(deliver)).with_state(endpoint)
}

async fn open(State(endpoint): State<Endpoint>) -> Response {
    if endpoint.inboxes.lock().len() >= MOST_CLIENTS {
        return (StatusCode::SERVICE_UNAVAILABLE, format!("{MOST_CLIENTS} sessions are open\n")).into_response();
    }
    let (Connection { inbox, outbox }, id) = (Connection::open(&endpoint.caller), super::guard::secret());
    endpoint.inboxes.lock().insert(id.clone(), inbox);
    let first = Event::default().event("endpoint").data(format!("/message?sessionId={id}"));
    let messages = stream::unfold((outbox, Registration(endpoint, id)), |(mut outbox, registration)| async {
        let event = Event::default().event("message").json_data(outbox.recv().await?).ok()?;
        Some((event, (outbox, registration)))
    });
    Sse::new(stream::iter([first]).chain(messages).map(Ok::<_, Infallible>))
        .keep_alive(KeepAlive::new())
        .into_response()
}

async fn deliver(
    State(endpoint): State<Endpoint>,
    Query(address): Query<Address>,
    Json(message): Json<ClientJsonRpcMessage>,
) -> (StatusCode, &'static str) {
    let inbox = endpoint.inboxes.lock().get(&address.session_id).cloned();
    match inbox {
        Some(inbox) if inbox.send(message).await.is_ok() => (StatusCode::ACCEPTED, ""),
        _ => (StatusCode::NOT_FOUND, "that session has ended: open /sse again\n"),
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.0.inboxes.lock().remove(&self.1);
    }
}
