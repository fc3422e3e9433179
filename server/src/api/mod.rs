//! The HTTP API and the receiver of webhooks.
//!
//! `routes` is the one table of operations. The router and the OpenAPI description are both made
//! from it, and an operation's schemas come from its handler's own types.

mod auth;
mod body;
mod connection;
mod error;
mod input;
mod openapi;
mod questions;
mod reply;
mod route;
mod routes;
mod webhooks;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::response::Response;
use chattree_assistant::Assistant;
use chattree_host::Host;
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::{Origin, Token, mcp};
pub(crate) use auth::Trusted;
pub(crate) use connection::accept_all;
use error::{ApiError, Result};

/// Bytes for the bodies of all API requests in progress.
const BODY_BUDGET: usize = 128 << 20;
const MAX_WEBHOOKS_IN_PROGRESS: usize = 32;
const MAX_TURNS_IN_PROGRESS: usize = 32;
/// Later releases add routes here, so no webhook may depend on it.
const RESERVED_PREFIX: &str = "/v1/";

#[derive(Clone, Copy)]
pub(crate) struct RequestLimits {
    /// API requests in progress.
    pub(crate) max_requests: usize,
    /// How long a client may keep the server waiting.
    pub(crate) client_timeout: Duration,
}

/// What a router is made from.
pub(crate) struct Setup {
    pub(crate) host: Host,
    pub(crate) token: Option<Token>,
    pub(crate) assistant: Option<Assistant>,
    pub(crate) origins: Vec<Origin>,
    pub(crate) limits: RequestLimits,
}

/// What every handler is given.
type Api = Arc<ApiState>;

struct ApiState {
    host: Host,
    token: Option<Token>,
    description: Value,
    client_timeout: Duration,
    requests: Semaphore,
    body_bytes: Semaphore,
    event_bytes: Arc<Semaphore>,
    webhooks: Semaphore,
    bridge: routes::bridge::Bridge,
    questions: questions::Board,
    assistant: Option<Assistant>,
    turns: Arc<Semaphore>,
    origins: Vec<Origin>,
    /// Made at the first request, since it starts a task.
    mcp: OnceLock<mcp::Endpoint>,
    stop: CancellationToken,
}

/// Cancelling `stop` ends the streams of events.
pub(crate) fn router(setup: Setup, stop: CancellationToken) -> Router {
    let Setup { host, token, assistant, origins, limits } = setup;
    let table = routes::table();
    let api = Arc::new(ApiState {
        token,
        description: openapi::describe(&table),
        client_timeout: limits.client_timeout,
        requests: Semaphore::new(limits.max_requests),
        body_bytes: Semaphore::new(
            BODY_BUDGET.max(input::json_limit(&host)).min(Semaphore::MAX_PERMITS),
        ),
        event_bytes: routes::events::result_budget(),
        webhooks: Semaphore::new(MAX_WEBHOOKS_IN_PROGRESS),
        bridge: Default::default(),
        questions: questions::Board::new(stop.clone()),
        assistant,
        turns: Arc::new(Semaphore::new(MAX_TURNS_IN_PROGRESS)),
        origins,
        mcp: OnceLock::new(),
        stop,
        host,
    });
    (table.into_iter())
        .fold(Router::new(), |router, route| route.add_to(router))
        .method_not_allowed_fallback(wrong_method)
        .fallback(unrouted)
        .with_state(api)
}

async fn wrong_method(State(api): State<Api>, request: Request) -> Result<Response> {
    let head = request.into_parts().0;
    auth::check(api.token.as_ref(), &head)?;
    let message = format!("this path does not take {}; see the Allow header", head.method);
    Err(ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "usage", message))
}

/// A plugin's manifest may give a webhook any path.
async fn unrouted(State(api): State<Api>, request: Request) -> Result<Response> {
    if request.method() == Method::POST && !request.uri().path().starts_with(RESERVED_PREFIX) {
        return webhooks::receive(&api, request).await;
    }
    auth::check(api.token.as_ref(), &request.into_parts().0)?;
    Err(ApiError::not_found(
        "there is no such route; /openapi.json lists them, and webhooks take POST",
    ))
}
