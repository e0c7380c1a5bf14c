//! MCP over a WebSocket at `/ws`, one JSON-RPC message a frame.

use std::sync::Arc;

use axum::{
    Router,
    extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code},
    http::StatusCode,
    response::IntoResponse,
    routing::get,
};
use serde_json::json;
use tokio::sync::Semaphore;
use tokio_tungstenite::tungstenite;

use super::serve::{LARGEST_MESSAGE, MOST_CLIENTS};
use crate::{mcp::Connection, tools::Caller};

pub(super) fn routes(caller: &Arc<Caller>) -> Router {
    let (caller, places) = (caller.clone(), Arc::new(Semaphore::new(MOST_CLIENTS)));
    let accept = async move |upgrade: WebSocketUpgrade| {
        let Ok(place) = places.try_acquire_owned() else {
            return (StatusCode::SERVICE_UNAVAILABLE, format!("{MOST_CLIENTS} sockets are open\n")).into_response();
        };
        let upgrade = upgrade.protocols(["mcp"]).max_message_size(LARGEST_MESSAGE).max_frame_size(LARGEST_MESSAGE);
        upgrade.on_upgrade(async move |socket| {
            relay(socket, Connection::open(&caller)).await;
            drop(place);
        })
    };
    Router::new().route("/ws", get(accept))
}

async fn relay(mut socket: WebSocket, Connection { inbox, mut outbox }: Connection) -> Option<()> {
    loop {
        let answer = tokio::select! {
            message = outbox.recv() => serde_json::to_string(&message?).ok()?,
            frame = socket.recv() => {
                let frame = match frame? {
                    Ok(frame @ (Message::Text(_) | Message::Binary(_))) => frame,
                    Ok(_) => continue,
                    Err(error) => return say_why(socket, error).await,
                };
                match serde_json::from_slice(&frame.into_data()) {
                    Ok(message) => {
                        inbox.send(message).await.ok()?;
                        continue;
                    }
                    Err(error) => {
                        let code = if error.is_data() { -32600 } else { -32700 };
                        json!({"jsonrpc": "2.0", "id": null, "error": {"code": code, "message": error.to_string()}}).to_string()
                    }
                }
            }
        };
        socket.send(Message::Text(answer.into())).await.ok()?;
    }
}

/// Ends a socket that cannot be read, with the reason if that is our limit.
async fn say_why(mut socket: WebSocket, error: axum::Error) -> Option<()> {
    let tungstenite::Error::Capacity(_) = *error.into_inner().downcast().ok()? else { return None };
    let reason = crate::mcp::too_large(LARGEST_MESSAGE as u64).into();
    socket.send(Message::Close(Some(CloseFrame { code: close_code::SIZE, reason }))).await.ok()
}
