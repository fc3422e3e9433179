//! The door to MCP's Streamable HTTP.

use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::Response;
use chattree_host::Host;
use serde_json::json;

use crate::Origin;
use crate::api::input::{Head, Input, json_limit};
use crate::api::openapi::Operation;
use crate::api::reply::{Reply, unbuffered};
use crate::api::{Api, ApiError, Result};
use crate::mcp::{Endpoint, HostSource};

pub(super) async fn post(api: Api, (head, message): (Head, Message)) -> Result<Answer> {
    check_origin(&api, &head.0)?;
    let endpoint = endpoint(&api)?;
    Ok(Answer(endpoint.handle(head.0, message.0).await.map_err(ApiError::panicked)?))
}

pub(super) async fn without_body(api: Api, head: Head) -> Result<Answer> {
    post(api, (head, Message(Vec::new()))).await
}

fn endpoint(api: &Api) -> Result<&Endpoint> {
    let (endpoint, stop) = (&api.home.mcp, || api.home.stop.child_token());
    let Some((user, held)) = &api.user else {
        return Ok(endpoint.get_or_init(|| Endpoint::new(&api.host, stop())));
    };
    api.user_states.keep_sessions(&api.home);
    if let Some(endpoint) = endpoint.get() {
        return Ok(endpoint);
    }
    let (source, events) =
        (HostSource::User(api.users()?.clone(), user.clone()), held.follow(None)?);
    Ok(endpoint.get_or_init(|| Endpoint::for_user(source, api.host.limits(), events, stop())))
}

/// `Host` is not checked, since a proxy sets it. A page that rebinds its name to this machine still
/// sends its own origin, and lacks the token.
fn check_origin(api: &Api, head: &Parts) -> Result<()> {
    let is_allowed = |header: &HeaderValue| {
        let origin = header.to_str().ok().and_then(|text| text.parse::<Origin>().ok());
        origin.is_some_and(|origin| origin.is_loopback() || api.origins.contains(&origin))
    };
    if head.headers.get_all(header::ORIGIN).iter().all(is_allowed) {
        return Ok(());
    }
    let message = "pages of this origin may not use this server; name it with --allow-origin";
    Err(ApiError::new(StatusCode::FORBIDDEN, "forbidden-origin", message))
}

pub(super) struct Message(Vec<u8>);

impl Input for Message {
    async fn take(_: &mut Parts, body: &mut Vec<u8>) -> Result<Self> {
        Ok(Self(std::mem::take(body)))
    }

    fn body_limit(host: &Host) -> Option<usize> {
        Some(json_limit(host))
    }

    fn describe(operation: &mut Operation<'_>) {
        operation.body("application/json", json!({"type": "object"}));
    }
}

pub(super) struct Answer(Response);

impl Reply for Answer {
    const IS_STREAM: bool = true;

    fn into_http(self) -> Response {
        unbuffered(self.0)
    }

    fn describe(operation: &mut Operation<'_>) {
        let about = "JSON-RPC, as the Model Context Protocol lays down. Use an MCP client.";
        operation.event_stream(about, json!({"type": "object"}));
    }
}
