//! The screen as motion JPEG, which a browser shows in an `<img>`.

use axum::{
    Router,
    body::Body,
    http::{StatusCode, header::CONTENT_TYPE},
    response::{Html, IntoResponse, Response},
    routing::get,
};
use futures_util::{StreamExt, stream};

use crate::android::screen::{Encoded, FrameStream};

/// A browser shows a picture only once the next one's header has come, so each is followed by it at once.
const PART_HEADER: &[u8] = b"\r\n--frame\r\nContent-Type: image/jpeg\r\n\r\n";
const PAGE: &str = r#"<!doctype html>
<html lang="en">
<title>adbwire</title>
<body style="margin:0; background:#111; color:#ccc">
<img src="/stream" alt="The device's screen" style="display:block; width:100vw; height:100vh; object-fit:contain">
"#;

/// A page at `/`, and its stream at `/stream`. Each viewer gets its own frames, so with none the device is left alone.
pub(crate) fn routes(start: impl Fn() -> FrameStream<Encoded> + Clone + Send + Sync + 'static) -> Router {
    Router::new().route("/", get(async || Html(PAGE))).route("/stream", get(move || respond(start())))
}

/// Sends frames until the viewer leaves.
pub(crate) async fn respond(mut frames: FrameStream<Encoded>) -> Response {
    let first = frames.next().await;
    if let Some(Err(error)) = &first {
        return (StatusCode::BAD_GATEWAY, format!("{error}\n")).into_response();
    }
    let parts = stream::iter(first).chain(frames).map(|frame| {
        let frame = frame.inspect_err(|error| tracing::warn!("frames stopped: {}", error.message()));
        frame.map(|frame| [&frame.picture.bytes, PART_HEADER].concat())
    });
    let body = Body::from_stream(stream::iter([Ok(PART_HEADER[2..].to_vec())]).chain(parts));
    ([(CONTENT_TYPE, "multipart/x-mixed-replace; boundary=frame")], body).into_response()
}
