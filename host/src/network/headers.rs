//! Headers on their way between a plugin and a server.

use http::header::{self, HeaderMap, HeaderName, HeaderValue};

use super::{Header, Result};
use crate::ServiceError;
use crate::base::check;
use crate::base::text::quoted;

/// Far more than servers accept, and few enough headers for a `HeaderMap`.
const MAX_HEADER_BYTES: usize = 64 * 1024;
const USER_AGENT: &str = concat!("chattree/", env!("CARGO_PKG_VERSION"));

/// These describe one connection, so only the host may set them.
const HOP_BY_HOP: &[&str] = &[
    "connection",
    "http2-settings",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// The only headers that are kept on a redirect to another origin. Any other name, such as
/// `x-api-key`, may hold a credential.
const CROSS_ORIGIN_HEADERS: &[&str] = &[
    "accept",
    "accept-encoding",
    "accept-language",
    "cache-control",
    "content-encoding",
    "content-language",
    "content-type",
    "if-modified-since",
    "if-none-match",
    "if-range",
    "range",
    "user-agent",
];

/// Takes each header's name and the length of its value.
pub(crate) fn check_size<'a>(headers: impl Iterator<Item = (&'a str, usize)>) -> Result<()> {
    let bytes = headers.map(|(name, value_bytes)| name.len() + value_bytes + ": \r\n".len());
    check::bytes("all headers together", bytes.sum(), MAX_HEADER_BYTES)
}

pub(crate) fn parse(headers: &[Header]) -> Result<HeaderMap> {
    check_size(headers.iter().map(|header| (header.name.as_str(), header.value.len())))?;
    let mut map = HeaderMap::new();
    for Header { name, value } in headers {
        let invalid =
            |fault| ServiceError::InvalidArgument(format!("the header {} {fault}", quoted(name)));
        let name = HeaderName::try_from(name)
            .map_err(|_| invalid("has a malformed name; use letters, digits and hyphens"))?;
        // The value stays out of the message, since it may be a token.
        let value = HeaderValue::from_bytes(value.trim_matches([' ', '\t']).as_bytes())
            .map_err(|_| invalid("has a line break or a control character in it; remove that"))?;
        map.try_append(name, value).map_err(|_| invalid("is one too many; send fewer"))?;
    }
    Ok(map)
}

pub(crate) fn list(headers: &HeaderMap) -> Vec<Header> {
    let entry = |(name, value): (&HeaderName, &HeaderValue)| Header {
        name: name.as_str().to_owned(),
        value: String::from_utf8_lossy(value.as_bytes()).into_owned(),
    };
    headers.iter().map(entry).collect()
}

/// Removes the headers that the host sets itself, and adds a default `User-Agent`.
pub(crate) fn prepare(headers: &mut HeaderMap) {
    strip_hop_by_hop(headers);
    for name in [header::HOST, header::CONTENT_LENGTH, header::EXPECT] {
        headers.remove(name);
    }
    headers.entry(header::USER_AGENT).or_insert(HeaderValue::from_static(USER_AGENT));
}

pub(super) fn strip_hop_by_hop(headers: &mut HeaderMap) {
    let connection: Vec<_> = headers.get_all(header::CONNECTION).iter().cloned().collect();
    let named = connection.iter().flat_map(|value| value.to_str().unwrap_or_default().split(','));
    for name in named.map(str::trim).chain(HOP_BY_HOP.iter().copied()) {
        headers.remove(name);
    }
}

pub(super) fn without_credentials(headers: &HeaderMap) -> HeaderMap {
    let kept = headers.iter().filter(|(name, _)| CROSS_ORIGIN_HEADERS.contains(&name.as_str()));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}
