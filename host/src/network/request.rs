//! A request that has been checked, and how a redirect changes it.

use bytes::Bytes;
use http::header::{self, HeaderMap, HeaderValue};
use http::{Method, StatusCode};
use http_body_util::Full;
use url::{Position, Url};

use super::proxy::Proxy;
use super::{HttpRequest, Result, headers};
use crate::ServiceError;
use crate::base::check;
use crate::base::text::quoted;

const URL_BYTES: usize = 32 * 1024;
const SCHEMES: [&str; 2] = ["http", "https"];

/// Parses a URL that has one of two schemes. Errors leave the URL out, since it may hold a token.
pub(crate) fn parse_url(text: &str, schemes: [&str; 2]) -> Result<Url> {
    check::bytes("a URL", text.len(), URL_BYTES)?;
    let [plain, secure] = schemes;
    let fault = match Url::parse(text) {
        Err(error) => format!("is malformed ({error}); write it as {secure}://example.com/path"),
        Ok(url) if !schemes.contains(&url.scheme()) => {
            format!("has the scheme {}; use {secure} or {plain}", quoted(url.scheme()))
        }
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            "has a user name or a password in it; send an Authorization header instead".to_owned()
        }
        Ok(url) => return Ok(url),
    };
    Err(ServiceError::InvalidArgument(format!("the URL {fault}")))
}

pub(crate) struct Outgoing {
    pub(super) method: Method,
    pub(super) url: Url,
    headers: HeaderMap,
    body: Bytes,
}

impl Outgoing {
    pub(crate) fn new(
        method: &str,
        url: &str,
        mut headers: HeaderMap,
        body: Bytes,
    ) -> Result<Self> {
        const METHOD_BYTES: usize = 32;
        let method = Some(method)
            .filter(|method| method.len() <= METHOD_BYTES)
            .and_then(|method| method.to_ascii_uppercase().parse().ok())
            .filter(|method| method != Method::CONNECT)
            .ok_or_else(|| {
                ServiceError::InvalidArgument(format!(
                    "{} is not a method that can be sent; use GET, POST or the like",
                    quoted(method)
                ))
            })?;
        headers::prepare(&mut headers);
        // Only what the host can decode is offered, and a range of a gzip stream cannot be decoded.
        let is_plain = headers.contains_key(header::RANGE)
            || headers.get(header::ACCEPT_ENCODING).is_some_and(|value| value == "identity");
        let encoding = HeaderValue::from_static(if is_plain { "identity" } else { "gzip" });
        headers.insert(header::ACCEPT_ENCODING, encoding);
        headers.entry(header::ACCEPT).or_insert(HeaderValue::from_static("*/*"));
        Ok(Self { method, url: parse_url(url, SCHEMES)?, headers, body })
    }

    pub(super) fn body_len(&self) -> usize {
        self.body.len()
    }

    /// Changes this into the request for `location`, by the rules that browsers follow.
    pub(super) fn redirect(&mut self, status: StatusCode, location: &HeaderValue) -> Result<()> {
        let url = self.url.join(&String::from_utf8_lossy(location.as_bytes())).ok();
        let url = url.filter(|url| SCHEMES.contains(&url.scheme())).ok_or_else(|| {
            ServiceError::Blocked(format!(
                "{} redirects to something other than an http or https URL, which is never followed",
                self.url.host_str().unwrap_or_default()
            ))
        })?;
        let becomes_get = match status {
            StatusCode::SEE_OTHER => self.method != Method::HEAD,
            StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND => self.method == Method::POST,
            _ => false,
        };
        if becomes_get {
            (self.method, self.body) = (Method::GET, Bytes::new());
            for name in [header::CONTENT_TYPE, header::CONTENT_ENCODING, header::CONTENT_LANGUAGE] {
                self.headers.remove(name);
            }
        }
        if url.origin() != self.url.origin() {
            self.headers = headers::without_credentials(&self.headers);
        }
        self.url = url;
        Ok(())
    }

    pub(super) fn for_wire(&self, proxy: Option<&Proxy>) -> Result<http::Request<Full<Bytes>>> {
        let host = &self.url[Position::BeforeHost..Position::AfterPort];
        let origin = proxy.map(|_| format!("http://{host}")).unwrap_or_default();
        let mut request = http::Request::builder()
            .method(&self.method)
            .uri(origin + &self.url[Position::BeforePath..Position::AfterQuery])
            .header(header::HOST, host);
        if let Some(value) = proxy.and_then(|proxy| proxy.authorization.as_ref()) {
            if self.method == Method::TRACE {
                let reason = "TRACE could show the proxy's password; use https or another method";
                return Err(ServiceError::Blocked(reason.into()));
            }
            request = request.header(header::PROXY_AUTHORIZATION, value);
        }
        // hyper leaves out a length of zero, and some servers then answer 411.
        if matches!(self.method, Method::POST | Method::PUT | Method::PATCH) {
            request = request.header(header::CONTENT_LENGTH, self.body.len());
        }
        let mut request = request.body(Full::new(self.body.clone())).map_err(|error| {
            ServiceError::InvalidArgument(format!(
                "the URL cannot be sent ({error}); shorten it, and percent-encode special characters"
            ))
        })?;
        request.headers_mut().extend(self.headers.clone());
        Ok(request)
    }

    pub(super) fn for_interceptor(&self) -> HttpRequest {
        HttpRequest {
            method: self.method.to_string(),
            url: self.url[..Position::AfterQuery].to_owned(),
            headers: headers::list(&self.headers),
            body: self.body.to_vec(),
            timeout_ms: None,
        }
    }
}
