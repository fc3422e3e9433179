//! Streamable HTTP. Clients before protocol version 2026-07-28 have sessions, and later ones do not.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::response::Response;
use chattree_assistant::remedies::AskTheUser;
use chattree_host::{Follower, Host, Limits};
use http::request::Parts;
use http::{HeaderMap, Method, Request, StatusCode};
use rmcp::transport::common::http_header::HEADER_SESSION_ID;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{
    SessionId, SessionManager, StreamableHttpServerConfig, StreamableHttpService,
};
use tokio::sync::Mutex;
use tokio::task::JoinError;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::handler::Handler;
use super::input::{self, MAX_PARSED_BYTES};
use super::shared::Shared;
use super::source::HostSource;

/// Clients seldom end their sessions, so a new one takes the place of the one that was silent longest.
const MAX_SESSIONS: usize = 256;
const MAX_SESSIONS_OF_USER: usize = 16;
/// How long an answer is kept for a client that lost its connection.
const ANSWERS_KEPT_FOR: Duration = Duration::from_secs(10);

pub(crate) struct Endpoint {
    service: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
    last_used: Mutex<HashMap<SessionId, Instant>>,
    max_sessions: usize,
    _stop_on_drop: DropGuard,
}

impl Endpoint {
    /// Cancelling `stop` ends every session and stream.
    pub(crate) fn new(host: &Host, stop: CancellationToken) -> Self {
        let shared = shared(HostSource::Own(host.clone()), host.limits(), &stop);
        tokio::spawn(stop.clone().run_until_cancelled_owned(shared.watch_tools(host)));
        Self::with(shared, MAX_SESSIONS, stop)
    }

    /// As [`Self::new`], for the home that `source` opens and `events` follows.
    pub(crate) fn for_user(
        source: HostSource,
        limits: &Limits,
        events: Follower,
        stop: CancellationToken,
    ) -> Self {
        let shared = shared(source, limits, &stop);
        tokio::spawn(
            stop.clone().run_until_cancelled_owned(shared.tools.clone().watch_user(events)),
        );
        Self::with(shared, MAX_SESSIONS_OF_USER, stop)
    }

    fn with(shared: Arc<Shared>, max_sessions: usize, stop: CancellationToken) -> Self {
        let mut sessions = LocalSessionManager::default();
        // A desktop client is idle for hours, and many do not start again when their session is gone.
        sessions.session_config.keep_alive = None;
        sessions.session_config.completed_cache_ttl = ANSWERS_KEPT_FOR;
        let sessions = Arc::new(sessions);
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_cancellation_token(stop.clone())
            .with_max_request_body_bytes(MAX_PARSED_BYTES);
        let new_handler = move || Ok(Handler::new(shared.clone()));
        let service = StreamableHttpService::new(new_handler, sessions.clone(), config);
        Self {
            service,
            sessions,
            last_used: Mutex::default(),
            max_sessions,
            _stop_on_drop: stop.drop_guard(),
        }
    }

    /// The caller has checked the token and the origin.
    pub(crate) async fn handle(
        &self,
        mut head: Parts,
        mut body: Vec<u8>,
    ) -> Result<Response, JoinError> {
        body.push(b'\n');
        let (body, arguments) = input::prepare_aside(body).await?;
        head.extensions.insert(arguments);
        // The call runs on another task, and its log needs the request's id.
        head.extensions.insert(tracing::Span::current());
        self.note_use(&head.headers).await;
        let is_delete = head.method == Method::DELETE;
        let mut response =
            Box::pin(self.service.handle(Request::from_parts(head, Body::from(body)))).await;
        // The official Python client takes 202 for a failure.
        if is_delete && response.status() == StatusCode::ACCEPTED {
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        self.note_use(response.headers()).await;
        self.end_surplus_sessions().await;
        Ok(response.map(Body::new))
    }

    async fn note_use(&self, headers: &HeaderMap) {
        let Some(id) = headers.get(HEADER_SESSION_ID).and_then(|id| id.to_str().ok()) else {
            return;
        };
        let open = self.sessions.sessions.read().await;
        let Some((id, _)) = open.get_key_value(id) else { return };
        let mut last_used = self.last_used.lock().await;
        if last_used.insert(id.clone(), Instant::now()).is_none() {
            last_used.retain(|id, _| open.contains_key(id));
        }
    }

    async fn end_surplus_sessions(&self) {
        let surplus = {
            let open = self.sessions.sessions.read().await;
            if open.len() <= self.max_sessions {
                return;
            }
            let mut last_used = self.last_used.lock().await;
            let mut ids: Vec<_> = open.keys().cloned().collect();
            // One that has no time yet is just starting.
            ids.sort_by_cached_key(|id| *last_used.entry(id.clone()).or_insert_with(Instant::now));
            ids.truncate(open.len() - self.max_sessions);
            ids
        };
        for id in surplus {
            // It fails only for a session that has ended anyway.
            _ = self.sessions.close_session(&id).await;
        }
    }
}

fn shared(source: HostSource, limits: &Limits, stop: &CancellationToken) -> Arc<Shared> {
    Arc::new(Shared::new(source, limits, Box::new(AskTheUser), None, stop.clone()))
}
