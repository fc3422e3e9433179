//! Who has sent a request, and whether they may.

use std::sync::Arc;
use std::time::SystemTime;

use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use chattree_host::users::User;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::home_state::HomeState;
use super::route::USERS;
use super::{ApiError, Result, Server, cookie};
use crate::identity::Refusal;
use crate::token::{self, Token};

/// RFC 9728 puts this before the path of the resource that it describes.
pub(super) const METADATA_PREFIX: &str = "/.well-known/oauth-protected-resource";

/// Marks a request from this process. It is an extension, so no client can send it.
#[derive(Clone, Copy)]
pub(crate) struct Trusted;

pub(super) enum Sender {
    Operator,
    User(Box<Login>),
}

pub(super) struct Login {
    pub(super) user: User,
    /// None for a JWT, which cannot be revoked.
    token_id: Option<String>,
    expires: Option<SystemTime>,
}

pub(super) async fn identify(server: &Server, head: &Parts) -> Result<Sender> {
    if head.extensions.get::<Trusted>().is_some() {
        return Ok(Sender::Operator);
    }
    let (given, is_operators): (_, fn(&Token, &str) -> bool) = match bearer(head) {
        Some(token) => (Some(token), Token::matches),
        None => (cookie::credential(head)?, Token::accepts_pass),
    };
    if server.token.as_ref().zip(given).is_some_and(|(token, it)| is_operators(token, it)) {
        return Ok(Sender::Operator);
    }
    let mcp_path = mcp_path(head.uri.path());
    if let (Some(users), Some(given)) = (&server.users, given) {
        if let Some((user, token)) = users.with_token(given)? {
            return Ok(Sender::User(Box::new(Login {
                user,
                token_id: Some(token.id),
                expires: token.expires,
            })));
        }
        if let Some(identity) = server.identity.as_ref().filter(|_| given.contains('.')) {
            let resource =
                mcp_path.as_ref().map(|path| format!("{}{path}", identity.provider.public_url));
            return match identity.verify(given, resource.as_deref()).await {
                Ok((id, expires)) => Ok(Sender::User(Box::new(Login {
                    user: users.get(&id)?,
                    token_id: None,
                    expires: Some(expires),
                }))),
                Err(Refusal::Invalid(problem)) => {
                    Err(unauthorized(server, mcp_path, format!("the token {problem}")))
                }
                Err(Refusal::NoKeys) => {
                    let message =
                        "the identity provider's keys cannot be read; the server's log says why";
                    Err(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "network", message))
                }
            };
        }
    }
    let message = match mcp_path {
        Some(_) => "the token is missing, wrong, revoked or expired; send `Authorization: Bearer` and this user's token, or the operator's".into(),
        None => format!(
            "the token is missing or wrong; send `Authorization: Bearer` and the text of {} in the home, or of {} if the server was given that",
            token::FILE,
            Token::VARIABLE
        ),
    };
    Err(unauthorized(server, mcp_path, message))
}

/// The path of the MCP endpoint of the user that `path` is under, spelled as it is there. A client compares
/// it with its own address as text.
pub(super) fn mcp_path(path: &str) -> Option<String> {
    const UNFIT_FOR_HEADER: &AsciiSet = &CONTROLS.add(b'"').add(b'\\');
    let user = path.strip_prefix(USERS)?.strip_prefix('/')?.split('/').next()?;
    Some(format!("{USERS}/{}/mcp", utf8_percent_encode(user, UNFIT_FOR_HEADER)))
}

/// Tells an MCP client where it can learn how to sign in.
fn unauthorized(server: &Server, mcp_path: Option<String>, message: String) -> ApiError {
    let metadata = server.identity.as_ref().zip(mcp_path);
    let metadata =
        metadata.map(|(it, path)| format!("{}{METADATA_PREFIX}{path}", it.provider.public_url));
    ApiError::unauthorized(message).with_resource_metadata(metadata)
}

pub(super) fn bearer(head: &Parts) -> Option<&str> {
    let (scheme, token) =
        head.headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

impl Login {
    /// Completes when its token has expired or been revoked.
    pub(super) async fn lapsed(self, server: Arc<Server>, home: Arc<HomeState>) {
        let is_listed = |id: &String| {
            let tokens = server.users.as_ref().and_then(|users| users.tokens(&self.user).ok());
            tokens.is_some_and(|tokens| tokens.iter().any(|token| token.id == *id))
        };
        let mut revocations = home.revocations.subscribe();
        let revoked = async {
            while self.token_id.as_ref().is_none_or(is_listed)
                && revocations.changed().await.is_ok()
            {}
        };
        match self.expires.map(|time| time.duration_since(SystemTime::now()).unwrap_or_default()) {
            Some(left) => _ = tokio::time::timeout(left, revoked).await,
            None => revoked.await,
        }
    }
}
