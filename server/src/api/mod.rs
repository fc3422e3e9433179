//! The HTTP API and the receiver of webhooks.
//!
//! `routes` is the one table of operations. The router and the OpenAPI description are both made
//! from it, and an operation's schemas come from its handler's own types.

mod body;
mod connection;
mod input;
mod openapi;
mod refusal;
mod reply;
mod route;
mod routes;
mod shapes;
mod token;
mod webhooks;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::response::Response;
use chattree_host::Host;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use refusal::{Refusal, Result};
pub(crate) use token::Token;

/// The bodies of all API requests in progress.
const BODY_BUDGET: usize = 128 << 20;
const WEBHOOKS_AT_ONCE: usize = 32;
/// Later releases add routes here, so no webhook may depend on it.
const RESERVED: &str = "/v1/";

#[derive(Clone, Copy)]
pub(crate) struct Capacity {
    /// API requests in progress.
    pub(crate) requests: usize,
    /// How long a client may keep the server waiting.
    pub(crate) patience: Duration,
}

/// What every handler is given.
type Api = Arc<Shared>;

struct Shared {
    host: Host,
    token: Token,
    description: Value,
    patience: Duration,
    requests: Semaphore,
    body_bytes: Semaphore,
    webhooks: Semaphore,
    bridge: routes::bridge::Bridge,
    stop: CancellationToken,
}

/// Serves until `stop` is cancelled and the requests in progress have been answered.
pub(crate) async fn run(
    listener: TcpListener,
    host: &Host,
    token: Token,
    capacity: Capacity,
    stop: CancellationToken,
) {
    let table = routes::table();
    let api = Arc::new(Shared {
        host: host.clone(),
        token,
        description: openapi::describe(&table),
        patience: capacity.patience,
        requests: Semaphore::new(capacity.requests),
        body_bytes: Semaphore::new(
            BODY_BUDGET.max(input::json_limit(host)).min(Semaphore::MAX_PERMITS),
        ),
        webhooks: Semaphore::new(WEBHOOKS_AT_ONCE),
        bridge: Default::default(),
        stop: stop.clone(),
    });
    let router = (table.into_iter())
        .fold(Router::new(), |router, route| route.add_to(router))
        .method_not_allowed_fallback(wrong_method)
        .fallback(unrouted)
        .with_state(api);
    connection::accept_all(listener, router, capacity, stop).await;
}

async fn wrong_method(State(api): State<Api>, request: Request) -> Result<Response> {
    api.token.check(request.headers())?;
    let message = format!("this path does not take {}; see the Allow header", request.method());
    Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "usage", message))
}

/// A plugin's manifest may give a webhook any path.
async fn unrouted(State(api): State<Api>, request: Request) -> Result<Response> {
    if request.method() == Method::POST && !request.uri().path().starts_with(RESERVED) {
        return webhooks::receive(&api, request).await;
    }
    api.token.check(request.headers())?;
    Err(Refusal::not_found(
        "there is no such route; /openapi.json lists them, and webhooks take POST",
    ))
}
