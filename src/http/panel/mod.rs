//! The device panel: a page for a person who watches an agent or debugs a device. It only reads.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, Path, Query, State},
    http::{StatusCode, header},
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
    routing::{get, post},
};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{mjpeg, serve::LARGEST_MESSAGE};
use crate::{
    Error,
    android::{
        PackageName,
        logs::{LogEvent, Start},
    },
    secrets::blanked,
    tools::{Caller, Handle, Outcome, error_value},
};

/// What the page uses. Its cookie is good for no other tool.
const TOOLS: [&str; 6] =
    ["adb_devices", "adb_device_info", "adb_list_packages", "adb_top", "adb_perf_snapshot", "adb_device_report"];
const FILES: [(&str, &str, &str); 5] = [
    ("/", "text/html; charset=utf-8", include_str!("index.html")),
    ("/panel/style.css", "text/css", include_str!("style.css")),
    ("/panel/main.js", "text/javascript", include_str!("main.js")),
    ("/panel/log.js", "text/javascript", include_str!("log.js")),
    ("/panel/shared.js", "text/javascript", include_str!("shared.js")),
];
/// Nothing is loaded from elsewhere, and no text from a device could run even if it became markup.
const POLICY: &str = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'";
const FRAME_INTERVAL: Duration = Duration::from_millis(100);
const LOG_BACKLOG: u32 = 500;

#[derive(Deserialize)]
struct Watched {
    device: Option<String>,
    package: Option<PackageName>,
}

#[derive(Deserialize)]
struct Keepsake {
    name: String,
    text: String,
}

struct Failure(Error);

pub(super) fn routes(viewer: Arc<Caller>) -> Router {
    let files = FILES.into_iter().fold(Router::new(), |routes, (path, kind, content)| {
        let headers = [(header::CONTENT_TYPE, kind), (header::CONTENT_SECURITY_POLICY, POLICY)];
        routes.route(path, get(async move || (headers, content)))
    });
    files
        .route("/panel/tool/{name}", post(read))
        .route("/panel/calls", get(async |State(viewer): State<Arc<Caller>>| Json(viewer.toolbox.recent_calls())))
        .route("/panel/screen", get(screen))
        .route("/panel/log", get(log))
        .route("/panel/keep", post(keep).layer(DefaultBodyLimit::max(LARGEST_MESSAGE)))
        .with_state(viewer)
}

async fn read(State(viewer): State<Arc<Caller>>, Path(name): Path<String>, Json(arguments): Json<Value>) -> Response {
    if !TOOLS.contains(&&*name) {
        return StatusCode::NOT_FOUND.into_response();
    }
    let Outcome { result, .. } = viewer.call_unattended(&name, arguments).await;
    result.map(|reply| Json(json!({"text": reply.text, "value": reply.value()}))).map_err(Failure).into_response()
}

async fn screen(State(viewer): State<Arc<Caller>>, Query(watched): Query<Watched>) -> Result<Response, Failure> {
    let device = viewer.device_for("adb_screencap", watched.device.as_deref()).await?;
    let frames = device.screen().frames().max_side(viewer.toolbox.settings.screenshot_max_size);
    Ok(mjpeg::respond(frames.interval(FRAME_INTERVAL).jpegs(80)).await)
}

/// Sends lists of entries, so that a burst is one event. An error is the last event, since a page cannot read a status.
async fn log(State(viewer): State<Arc<Caller>>, Query(watched): Query<Watched>) -> impl IntoResponse {
    let follow = async {
        let device = viewer.device_for("adb_logcat", watched.device.as_deref()).await?;
        let follow = device.logs().follow().start(Start::Last(LOG_BACKLOG));
        watched.package.into_iter().fold(follow, |follow, package| follow.package(package)).await
    };
    let events = match follow.await {
        Ok(log) => log.boxed(),
        Err(error) => stream::iter([Err(error)]).boxed(),
    };
    let as_value = |event| match event {
        Ok(LogEvent::Entry(mut entry)) => {
            (entry.tag, entry.message) = (blanked(&entry.tag), blanked(&entry.message));
            json!(entry)
        }
        Ok(gap) => json!({"notice": gap.to_string()}),
        Err(error) => json!({"notice": Error::to_string(&error), "ended": true}),
    };
    let lists = events.map(as_value).ready_chunks(LOG_BACKLOG as usize);
    let events = lists.map(|list| Ok::<_, Infallible>(Event::default().data(Value::from(list).to_string())));
    Sse::new(events).keep_alive(KeepAlive::new())
}

/// MCP cannot push into a conversation, so what the person picks becomes a result handle that they can name to the agent.
async fn keep(
    State(viewer): State<Arc<Caller>>,
    Json(Keepsake { name, text }): Json<Keepsake>,
) -> Result<String, Failure> {
    let on_stdio = Caller::agent(viewer.toolbox.clone(), None);
    on_stdio.store_result("panel", Handle::new(&name, None)?, text.clone()).await?;
    Ok(viewer.store_result("panel", Handle::new(&name, None)?, text).await?)
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (StatusCode::UNPROCESSABLE_ENTITY, Json(error_value(&self.0, None))).into_response()
    }
}
