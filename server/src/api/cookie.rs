//! The cookie that keeps a browser signed in.
//!
//! A browser adds it to requests that other pages make, too. So it is tied to the `Host` and the `Origin` of
//! the request that signed in, which needs no configuration behind a proxy: its name has a digest of the
//! one, and its value starts with a digest of the other.

use std::time::Duration;

use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use sha2::{Digest, Sha256};

use super::{ApiError, Result};

pub(super) const LIFETIME: Duration = Duration::from_hours(7 * 24);
/// Browsers silently drop a cookie whose name and value have more than 4,096 bytes.
const MAX_CREDENTIAL_BYTES: usize = 4000;

/// What the request's cookie holds in place of a token, if it has one for its `Host`.
pub(super) fn credential(head: &Parts) -> Result<Option<&str>> {
    let name = name(head);
    let lines = head.headers.get_all(header::COOKIE).iter();
    // Another program on this host may have set a cookie that is not text.
    let mut cookies = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    let found = cookies.find_map(|cookie| {
        str::from_utf8(cookie).ok()?.trim().strip_prefix(&name)?.strip_prefix('=')?.split_once('.')
    });
    let Some((origin, credential)) = found else { return Ok(None) };
    if !is_from(origin, head) {
        let message =
            "the console's cookie works only for the page that signed in; send a token instead";
        return Err(ApiError::new(StatusCode::FORBIDDEN, "forbidden-origin", message));
    }
    Ok(Some(credential))
}

/// Browsers name the origin of every request but a plain GET. `SameSite` does not stop one of those from a
/// page on another port or subdomain, but `Sec-Fetch-Site` shows it.
fn is_from(origin_digest: &str, head: &Parts) -> bool {
    let site = head.headers.get("sec-fetch-site");
    match head.headers.get(header::ORIGIN) {
        Some(origin) => digest(origin.as_bytes()) == origin_digest,
        None => head.method.is_safe() && site.is_none_or(|it| it == "same-origin" || it == "none"),
    }
}

/// The `Set-Cookie` that signs in the page which sent `head`.
pub(super) fn set(head: &Parts, credential: &str) -> Result<HeaderValue> {
    let origin = head.headers.get(header::ORIGIN).map(HeaderValue::as_bytes);
    let origin = origin.filter(|it| it.starts_with(b"http")).ok_or_else(|| {
        ApiError::usage("only a web page can sign in; a program sends its token with each request")
    })?;
    if credential.len() > MAX_CREDENTIAL_BYTES {
        return Err(ApiError::usage(
            "this token is too long for a cookie; ask the operator for one",
        ));
    }
    let secure = if origin.starts_with(b"https") { "; Secure" } else { "" };
    let value = format!("{}.{credential}; Max-Age={}{secure}", digest(origin), LIFETIME.as_secs());
    header_value(head, &value)
}

pub(super) fn clear(head: &Parts) -> Result<HeaderValue> {
    header_value(head, "; Max-Age=0")
}

/// Without a `Path`, browsers take the folder of `/v1/login`, with any prefix that a proxy strips.
fn header_value(head: &Parts, value: &str) -> Result<HeaderValue> {
    let text = format!("{}={value}; HttpOnly; SameSite=Strict", name(head));
    text.try_into().map_err(|_| ApiError::usage("this token does not fit in a cookie"))
}

/// `Host` has the port, so two servers on one machine do not replace each other's cookie.
fn name(head: &Parts) -> String {
    let host = head.headers.get(header::HOST).map(HeaderValue::as_bytes);
    let host = host.or_else(|| Some(head.uri.authority()?.as_str().as_bytes()));
    format!("chattree-{}", digest(host.unwrap_or_default()))
}

fn digest(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..16])
}
