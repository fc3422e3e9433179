//! The HTTP API, the console's files and the receiver of webhooks.
//!
//! `routes` is the one table of operations. The router and the OpenAPI description are both made
//! from it, and an operation's schemas come from its handler's own types.

mod assets;
mod auth;
mod body;
mod connection;
mod cookie;
mod device;
mod error;
mod home_state;
mod input;
mod link;
mod login_codes;
mod observe;
mod openapi;
mod questions;
mod reply;
mod route;
mod routes;
mod serving;
mod share;
mod webhooks;

use std::ops::Deref;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::response::Response;
use axum::{Router, middleware};
use chattree_assistant::Assistant;
use chattree_host::Host;
use chattree_host::users::{User, UserHome, Users};
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::identity::Verifier;
use crate::metrics::Metrics;
use crate::{IdentityProvider, Origin, Token};
pub(crate) use auth::Trusted;
pub(crate) use connection::accept_all;
use error::{ApiError, Result};
use home_state::{HomeState, UserStates};
pub(crate) use login_codes::LoginCodes;

/// Bytes for the bodies of all API requests in progress.
const BODY_BUDGET: usize = 128 << 20;
const MAX_WEBHOOKS_IN_PROGRESS: usize = 32;
const MAX_TURNS_IN_PROGRESS: usize = 32;
/// Later releases add routes here, so no webhook may depend on it.
const RESERVED_PREFIX: &str = "/v1/";
/// Released as taking no webhooks. The paths of later routes outside `/v1/` still take them.
const RESERVED_PATHS: [&str; 2] = ["/health", "/openapi.json"];

#[derive(Clone, Copy)]
pub(crate) struct RequestLimits {
    /// API requests in progress.
    pub(crate) max_requests: usize,
    /// Streams of all users together.
    pub(crate) max_streams: usize,
    /// How long a client may keep the server waiting.
    pub(crate) client_timeout: Duration,
}

/// What a router is made from.
pub(crate) struct Setup {
    pub(crate) host: Host,
    pub(crate) token: Option<Token>,
    pub(crate) assistant: Option<Assistant>,
    pub(crate) users: Option<Users>,
    pub(crate) identity_provider: Option<IdentityProvider>,
    pub(crate) origins: Vec<Origin>,
    pub(crate) limits: RequestLimits,
}

/// What every handler is given: the home that the request is for, and the server.
#[derive(Clone)]
struct Api {
    server: Arc<Server>,
    /// With the rights of whoever sent the request.
    host: Host,
    home: Arc<HomeState>,
    /// None for the server's own home. It keeps the user's open.
    user: Option<(User, UserHome)>,
}

struct Server {
    own_host: Host,
    own_home: Arc<HomeState>,
    users: Option<Users>,
    user_states: UserStates,
    token: Option<Token>,
    login_codes: LoginCodes,
    identity: Option<Arc<Verifier>>,
    /// Made at the first request for it.
    description: OnceLock<Value>,
    limits: RequestLimits,
    requests: Semaphore,
    user_streams: Arc<Semaphore>,
    body_bytes: Semaphore,
    event_bytes: Arc<Semaphore>,
    webhooks: Semaphore,
    assistant: Option<Assistant>,
    turns: Arc<Semaphore>,
    origins: Vec<Origin>,
    metrics: Metrics,
    stop: CancellationToken,
}

impl Deref for Api {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl Api {
    fn of_server(server: Arc<Server>) -> Self {
        Self { host: server.own_host.clone(), home: server.own_home.clone(), user: None, server }
    }

    fn of_user(server: Arc<Server>, user: User, home: Arc<HomeState>, held: UserHome) -> Self {
        Self { host: held.host().with_json_text(), home, user: Some((user, held)), server }
    }

    /// Runs work that blocks on a thread, which keeps the home open even if the request is cancelled.
    async fn on_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Host) -> T + Send + 'static,
    ) -> Result<T> {
        let (api, span) = (self.clone(), tracing::Span::current());
        let run = move |api: Self| span.in_scope(|| work(&api.host));
        tokio::task::spawn_blocking(move || run(api)).await.map_err(ApiError::panicked)
    }

    /// Completes when the user's home must close, which the server's own never does.
    fn closing(&self) -> impl Future<Output = ()> + Send + use<> {
        crate::closing::of(self.user.as_ref().map(|(_, held)| held))
    }

    /// What the paths of this home's routes start with.
    fn prefix(&self) -> String {
        self.user.as_ref().map_or("/v1".into(), |(user, _)| route::user_prefix(user.id()))
    }
}

impl Server {
    fn users(&self) -> Result<&Users> {
        self.users.as_ref().ok_or_else(|| {
            let message = "this service has no users; give it some with `ServiceBuilder::users`";
            ApiError::new(StatusCode::NOT_IMPLEMENTED, "no-users", message)
        })
    }
}

/// Cancelling `stop` ends the streams of events.
pub(crate) fn router(setup: Setup, login_codes: LoginCodes, stop: CancellationToken) -> Router {
    let Setup { host, token, assistant, users, identity_provider, origins, limits } = setup;
    let server = Arc::new(Server {
        own_home: HomeState::new(stop.clone()),
        user_states: UserStates::new(stop.clone()),
        identity: identity_provider.map(|provider| Verifier::new(provider, host.clone())),
        description: OnceLock::new(),
        requests: Semaphore::new(limits.max_requests),
        user_streams: Arc::new(Semaphore::new(limits.max_streams)),
        body_bytes: Semaphore::new(
            BODY_BUDGET.max(input::json_limit(&host)).min(Semaphore::MAX_PERMITS),
        ),
        event_bytes: routes::events::result_budget(),
        webhooks: Semaphore::new(MAX_WEBHOOKS_IN_PROGRESS),
        turns: Arc::new(Semaphore::new(MAX_TURNS_IN_PROGRESS)),
        metrics: Metrics::new(&host),
        own_host: host,
        users,
        token,
        login_codes,
        limits,
        assistant,
        origins,
        stop,
    });
    (routes::table().into_iter())
        .fold(assets::add_to(Router::new()), |router, route| route.add_to(router))
        .route(webhooks::USERS_ROUTE, axum::routing::post(webhooks::receive_for_user))
        .method_not_allowed_fallback(wrong_method)
        .fallback(unrouted)
        .layer(middleware::from_fn_with_state(server.clone(), observe::around))
        .with_state(server)
}

async fn wrong_method(State(server): State<Arc<Server>>, request: Request) -> Result<Response> {
    let message = format!("this path does not take {}; see the Allow header", request.method());
    webhook_or(server, request, ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "usage", message))
        .await
}

async fn unrouted(State(server): State<Arc<Server>>, request: Request) -> Result<Response> {
    let message = match request.uri().path() {
        path if path.len() > 1 && path.ends_with('/') => {
            "there is no such route; leave out the last slash"
        }
        _ => "there is no such route; /openapi.json lists them, and webhooks take POST",
    };
    webhook_or(server, request, ApiError::not_found(message)).await
}

/// A plugin's manifest may give a webhook any path. Only those with a token get the `refusal`.
async fn webhook_or(server: Arc<Server>, request: Request, refusal: ApiError) -> Result<Response> {
    let path = request.uri().path();
    let is_reserved = path.starts_with(RESERVED_PREFIX) || RESERVED_PATHS.contains(&path);
    if request.method() == Method::POST && !is_reserved {
        return Ok(webhooks::receive(server, request).await);
    }
    auth::identify(&server, &request.into_parts().0).await?;
    Err(refusal)
}
