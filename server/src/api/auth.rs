//! Who may call the routes that are not public.

use axum::http::header;
use axum::http::request::Parts;

use super::{ApiError, Result};
use crate::token::{self, Token};

/// Marks a request from this process. It is an extension, so no client can send it.
#[derive(Clone, Copy)]
pub(crate) struct Trusted;

pub(super) fn check(token: Option<&Token>, head: &Parts) -> Result<()> {
    let has_token = || token.zip(bearer(head)).is_some_and(|(token, given)| token.matches(given));
    if head.extensions.get::<Trusted>().is_some() || has_token() {
        return Ok(());
    }
    Err(ApiError::unauthorized(format!(
        "the token is missing or wrong; send `Authorization: Bearer` and the text of {} in the home, or of {} if the server was given that",
        token::FILE,
        Token::VARIABLE
    )))
}

fn bearer(head: &Parts) -> Option<&str> {
    let (scheme, token) =
        head.headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
