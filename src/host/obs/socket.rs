//! obs-websocket 5, which OBS has had built in since version 28.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::{net::TcpStream, time::timeout};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream,
    tungstenite::{self, Message},
};

use super::{PASSWORD_VARIABLE, failed};
use crate::{Code, Error, Result};

const HELLO: u8 = 0;
const IDENTIFY: u8 = 1;
const IDENTIFIED: u8 = 2;
const REQUEST: u8 = 6;
const RESPONSE: u8 = 7;
const AUTHENTICATION_FAILED: u16 = 4009;
/// The status of any request while OBS is starting or changing its scene collection.
const NOT_READY: u16 = 207;
const PATIENCE: Duration = Duration::from_secs(15);
pub(super) const POLL: Duration = Duration::from_millis(100);

/// Why there is no connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Obstacle {
    NotRunning,
    WrongPassword,
    /// Something listens, but does not answer as OBS would.
    NoAnswer,
}

pub(crate) struct Unreachable {
    pub obstacle: Obstacle,
    pub error: Error,
}

pub(super) struct Socket(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Socket {
    pub async fn open(url: &str) -> Result<Self, Unreachable> {
        let open = async {
            let mut socket = match tokio_tungstenite::connect_async(url).await {
                Ok((socket, _)) => Self(socket),
                Err(tungstenite::Error::Io(error)) if error.kind() == std::io::ErrorKind::ConnectionRefused => {
                    let error = failed(format!("OBS is not running, or its WebSocket server is not on at {url}"))
                        .with_hint("use adb_obs_open. In OBS 28 or later, see Tools > WebSocket Server Settings");
                    return Err(Unreachable { obstacle: Obstacle::NotRunning, error });
                }
                Err(error) => return Err(no_answer(error)),
            };
            let hello = socket.receive(HELLO).await?;
            let mut identify = json!({"rpcVersion": 1, "eventSubscriptions": 0});
            let [salt, challenge] = ["salt", "challenge"].map(|key| hello["authentication"][key].as_str());
            if let Some((salt, challenge)) = salt.zip(challenge) {
                identify["authentication"] = proof(&password(), salt, challenge).into();
            }
            socket.send(IDENTIFY, identify).await?;
            socket.receive(IDENTIFIED).await.map(|_| socket)
        };
        timeout(PATIENCE, open)
            .await
            .unwrap_or_else(|_| Err(no_answer(format_args!("it stayed silent for {} s", PATIENCE.as_secs()))))
    }

    /// One request's `responseData`. Each is answered before the next is sent, so ids play no part.
    pub async fn request(&mut self, kind: &str, data: Value) -> Result<Value> {
        let exchange = async {
            loop {
                self.send(REQUEST, json!({"requestType": kind, "requestId": kind, "requestData": data})).await?;
                let mut response = self.receive(RESPONSE).await?;
                let status = &response["requestStatus"];
                if status["result"] == true {
                    return Ok(response["responseData"].take());
                } else if status["code"] != NOT_READY {
                    let why = status["comment"].as_str().map_or(format!("code {}", status["code"]), crate::printable);
                    return Err(failed(format!("OBS refused {kind}: {why}")));
                }
                tokio::time::sleep(POLL).await;
            }
        };
        timeout(PATIENCE, exchange).await.unwrap_or_else(|_| {
            Err(Error::timeout(&format!("OBS's {kind}"), PATIENCE).with_hint("it may still take effect: look at OBS"))
        })
    }

    async fn send(&mut self, op: u8, data: Value) -> Result<(), Unreachable> {
        self.0.send(Message::text(json!({"op": op, "d": data}).to_string())).await.map_err(no_answer)
    }

    async fn receive(&mut self, op: u8) -> Result<Value, Unreachable> {
        while let Some(message) = self.0.next().await {
            match message.map_err(no_answer)? {
                Message::Text(text) => match serde_json::from_str::<Value>(&text).map_err(no_answer)? {
                    mut message if message["op"] == op => return Ok(message["d"].take()),
                    _ => {}
                },
                Message::Close(Some(frame)) if u16::from(frame.code) == AUTHENTICATION_FAILED => {
                    let what = if password().is_empty() { "wants a password" } else { "refused the password" };
                    let hint = format!("the operator sets {PASSWORD_VARIABLE}, from Tools > WebSocket Server Settings");
                    let error = failed(format!("OBS is running, but {what}")).with_hint(hint);
                    return Err(Unreachable { obstacle: Obstacle::WrongPassword, error });
                }
                _ => {}
            }
        }
        Err(no_answer("it closed the connection"))
    }
}

impl From<Unreachable> for Error {
    fn from(unreachable: Unreachable) -> Self {
        unreachable.error
    }
}

fn no_answer(cause: impl std::fmt::Display) -> Unreachable {
    let error = Error::new(Code::ObsFailed, format!("OBS did not answer: {}", crate::printable(&cause.to_string())));
    Unreachable { obstacle: Obstacle::NoAnswer, error: error.with_hint("check that --obs-url is OBS 28 or later") }
}

fn password() -> String {
    std::env::var(PASSWORD_VARIABLE).unwrap_or_default()
}

fn proof(password: &str, salt: &str, challenge: &str) -> String {
    let hash = |a: &str, b: &str| BASE64_STANDARD.encode(Sha256::new().chain_update(a).chain_update(b).finalize());
    hash(&hash(password, salt), challenge)
}
