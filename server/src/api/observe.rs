//! Gives each request an id, and counts and logs its answer.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{Request, State};
use axum::http::HeaderValue;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tracing::{Instrument, field};

use super::Server;

const REQUEST_ID: &str = "x-request-id";
const MAX_ID_BYTES: usize = 128;

/// What the metrics and the log call a request's route.
#[derive(Clone, Copy)]
struct RouteName(&'static str);

pub(super) fn named(name: &'static str, answer: impl IntoResponse) -> Response {
    let mut response = answer.into_response();
    response.extensions_mut().insert(RouteName(name));
    response
}

/// Adds the user in the path to what is logged from here on.
pub(super) fn note_user(id: &str) {
    tracing::Span::current().record("user", id);
}

pub(super) async fn around(
    State(server): State<Arc<Server>>,
    request: Request,
    next: Next,
) -> Response {
    let (id, start) = (request_id(&request), Instant::now());
    // Without its query, which may hold an address with a secret.
    let (method, uri) = (request.method().clone(), request.uri().clone());
    // At the highest level, so that no filter leaves a warning without it.
    let span = tracing::error_span!("request", id, user = field::Empty);
    let mut response = next.run(request).instrument(span.clone()).await;

    let (status, time) = (response.status(), start.elapsed());
    let route = response.extensions().get::<RouteName>().map_or("none", |name| name.0);
    server.metrics.count_request(route, status, time);
    let ms = time.as_micros() as f64 / 1000.0;
    span.in_scope(|| tracing::info!(%method, path = uri.path(), route, status = status.as_u16(), ms, "answered"));
    response.headers_mut().extend(
        HeaderValue::try_from(id).map(|id| (http::HeaderName::from_static(REQUEST_ID), id)),
    );
    response
}

/// The one that a proxy or the client has given, if it is plain enough for a log.
fn request_id(request: &Request) -> String {
    let is_plain = |id: &&str| {
        (1..=MAX_ID_BYTES).contains(&id.len())
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:=".contains(&byte))
    };
    let given = request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok()).filter(is_plain);
    given.map_or_else(|| format!("{:016x}", getrandom::u64().unwrap_or_default()), str::to_owned)
}
