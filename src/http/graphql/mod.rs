//! Read-only GraphQL at `/graphql`. A GET with no query gives the schema.

mod budget;
mod schema;

use std::{sync::Arc, time::Duration};

use async_graphql::{EmptyMutation, EmptySubscription, Request, Schema, ServerError};
use axum::{
    Json, Router,
    extract::{RawQuery, State},
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::get,
};
use futures_util::FutureExt;

use self::schema::{Query, Reader};
use crate::tools::Caller;

const LARGEST_BODY: usize = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone)]
struct Endpoint {
    schema: Schema<Query, EmptyMutation, EmptySubscription>,
    viewer: Arc<Caller>,
}

pub(super) fn routes(viewer: Arc<Caller>) -> Router {
    let endpoint = Endpoint { schema: Schema::new(Query, EmptyMutation, EmptySubscription), viewer };
    let by_post = async |State(endpoint), Json(request)| execute(endpoint, request).await;
    let routes = Router::new().route("/graphql", get(by_get).post(by_post)).with_state(endpoint);
    super::serve::with_body_limit(routes, LARGEST_BODY)
}

async fn by_get(State(endpoint): State<Endpoint>, RawQuery(query): RawQuery) -> Response {
    match query.as_deref().map(async_graphql::http::parse_query_string) {
        Some(Ok(request)) => execute(endpoint, request).await,
        Some(Err(error)) => refusal(StatusCode::BAD_REQUEST, error.to_string()),
        None => endpoint.schema.sdl().into_response(),
    }
}

async fn execute(Endpoint { schema, viewer }: Endpoint, request: Request) -> Response {
    if let Err(message) = budget::check(&request.query) {
        return refusal(StatusCode::BAD_REQUEST, message);
    }
    let execution = std::panic::AssertUnwindSafe(schema.execute(request.data(Reader::new(viewer)))).catch_unwind();
    match tokio::time::timeout(PATIENCE, execution).await {
        // An error with no path is about the query, not a device.
        Ok(Ok(response)) if response.errors.iter().any(|error| error.path.is_empty()) => {
            (StatusCode::BAD_REQUEST, Json(response)).into_response()
        }
        Ok(Ok(response)) => Json(response).into_response(),
        Ok(Err(_)) => refusal(StatusCode::INTERNAL_SERVER_ERROR, "internal error".into()),
        Err(_) => refusal(StatusCode::GATEWAY_TIMEOUT, format!("a query has {} s", PATIENCE.as_secs())),
    }
}

fn refusal(status: StatusCode, message: String) -> Response {
    (status, Json(async_graphql::Response::from_errors(vec![ServerError::new(message, None)]))).into_response()
}
