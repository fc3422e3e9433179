//! The HTTP client behind `network.send`, `wasi:http` and the providers.

use std::io::{self, Read};
use std::sync::Arc;

use flate2::bufread::GzDecoder;
use http::{HeaderName, HeaderValue, Response, StatusCode, header};
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};

use super::endpoint::{Lines, Opened};
use super::pool::{Connection, Key, Pool};
use super::proxy::Proxy;
use super::{Access, Connector, HttpResponse, Outgoing, Reach, Result, Stream, Target, headers};
use crate::base::blocking;
use crate::limits::HttpLimits;
use crate::{PluginId, ServiceError};

/// Tells a plugin where redirects have led, since its response has no field for that.
const FINAL_URL: HeaderName = HeaderName::from_static("chattree-final-url");

pub(crate) struct HttpClient {
    connector: Arc<Connector>,
    pool: Pool,
    redirects: usize,
}

impl HttpClient {
    pub(crate) fn new(connector: Arc<Connector>, limits: HttpLimits) -> Self {
        Self { connector, pool: Pool::new(limits.idle_connections), redirects: limits.redirects }
    }

    pub(crate) fn close_idle(&self, plugin: &PluginId) {
        self.pool.close(plugin);
    }

    /// Follows redirects, and gives the last response with at most `limit` bytes of decoded body.
    pub(crate) async fn send(
        &self,
        access: Access<'_>,
        mut request: Outgoing,
        limit: usize,
    ) -> Result<Response<Vec<u8>>> {
        for hop in 0..=self.redirects {
            let target = Target::of(&request.url)?;
            let mut response = self.send_once(access, &target, &request, limit).await?;
            if let Some(location) = location(&response) {
                request.redirect(response.status(), location)?;
                continue;
            }
            if hop > 0
                && let Ok(url) = HeaderValue::from_str(request.url.as_str())
            {
                response.headers_mut().insert(FINAL_URL, url);
            }
            return decode(response, &target, limit).await;
        }
        Err(too_many_redirects(self.redirects))
    }

    /// As [`Self::send`] for a provider, but the body of a success that is not JSON is left to be read
    /// as it comes.
    pub(super) async fn open(&self, mut request: Outgoing, limit: usize) -> Result<Opened> {
        for _ in 0..=self.redirects {
            let target = Target::of(&request.url)?;
            let key = Key { plugin: None, origin: request.url.origin() };
            let (connection, response) = self.start(Access::User, &target, &key, &request).await?;
            if response.status().is_success() && !is_json(&response) && !is_gzip(&response) {
                return Ok(Opened::Lines(Lines::new(response.into_body(), connection)));
            }
            let response = read(response, &target, limit).await?;
            match location(&response) {
                Some(location) => request.redirect(response.status(), location)?,
                None => return decode(response, &target, limit).await.map(Opened::Whole),
            }
        }
        Err(too_many_redirects(self.redirects))
    }

    async fn send_once(
        &self,
        access: Access<'_>,
        target: &Target,
        request: &Outgoing,
        limit: usize,
    ) -> Result<Response<Vec<u8>>> {
        access.check_scope(target)?;
        let caller = match access {
            Access::Plugin { caller, .. } => Some(caller),
            Access::Mail | Access::User | Access::PublicServer => None,
        };
        if let (Some(interceptor), Some(caller)) = (self.connector.interceptor(), caller) {
            self.connector.admit(access, target, target.reach_without_lookup()).await?;
            return intercepted_response(
                interceptor.answer(caller, request.for_interceptor()).await?,
            );
        }
        let plugin = caller.map(|caller| caller.plugin_id().clone());
        let key = Key { plugin, origin: request.url.origin() };
        let (connection, response) = self.start(access, target, &key, request).await?;
        if let Some(proxy) = &connection.proxy
            && response.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED
        {
            return Err(proxy.refusal(target, response.status()));
        }
        let response = read(response, target, limit).await?;
        self.pool.put(key, connection);
        Ok(response)
    }

    /// Sends the request and waits for the head of the response.
    async fn start(
        &self,
        access: Access<'_>,
        target: &Target,
        key: &Key,
        request: &Outgoing,
    ) -> Result<(Connection, Response<Incoming>)> {
        if let Some(mut connection) = self.pool.take(key) {
            // Check again: the call that opened it may have had `network.local` for that call only.
            self.connector.admit(access, target, connection.reach).await?;
            let message = request.for_wire(connection.proxy.as_deref())?;
            match connection.sender.try_send_request(message).await {
                Ok(response) => return Ok((connection, response)),
                // A server may close an idle connection just as it is used.
                Err(error) if error.message().is_some() || request.method.is_idempotent() => {}
                Err(error) => return Err(exchange_failed(target, &error.into_error())),
            }
        }
        exchange(self.connector.open_for_http(access, &request.url).await?, target, request).await
    }
}

/// Sends the request over a connection that has just been opened, and waits for the head of the response.
pub(super) async fn exchange(
    (stream, reach, proxy): (Stream, Reach, Option<Arc<Proxy>>),
    target: &Target,
    request: &Outgoing,
) -> Result<(Connection, Response<Incoming>)> {
    let failed = |error| exchange_failed(target, &error);
    let message = request.for_wire(proxy.as_deref())?;
    let mut connection = Connection::over(stream, reach, proxy).await.map_err(failed)?;
    let response = connection.sender.send_request(message).await.map_err(failed)?;
    Ok((connection, response))
}

pub(super) fn too_many_redirects(allowed: usize) -> ServiceError {
    ServiceError::LimitExceeded(format!(
        "the request was redirected more than {allowed} times; ask for the final URL"
    ))
}

pub(super) fn location<T>(response: &Response<T>) -> Option<&HeaderValue> {
    let is_redirect = matches!(response.status().as_u16(), 301..=303 | 307 | 308);
    response.headers().get(header::LOCATION).filter(|_| is_redirect)
}

fn is_json<T>(response: &Response<T>) -> bool {
    let media_type = response.headers().get(header::CONTENT_TYPE);
    media_type.is_some_and(|name| name.as_bytes().starts_with(b"application/json"))
}

fn is_gzip<T>(response: &Response<T>) -> bool {
    let encoding = response.headers().get(header::CONTENT_ENCODING);
    encoding
        .is_some_and(|name| matches!(&*name.as_bytes().to_ascii_lowercase(), b"gzip" | b"x-gzip"))
}

async fn read(
    response: Response<Incoming>,
    target: &Target,
    limit: usize,
) -> Result<Response<Vec<u8>>> {
    read_reporting(response, target, limit, |_| {}).await
}

/// As [`read`], and tells `report` how many bytes have arrived.
pub(super) async fn read_reporting(
    response: Response<Incoming>,
    target: &Target,
    limit: usize,
    report: impl Fn(u64),
) -> Result<Response<Vec<u8>>> {
    // gzip makes what it cannot compress a little larger.
    let max_bytes =
        if is_gzip(&response) { limit.saturating_add(limit / 64 + 1024) } else { limit };
    let (head, mut incoming) = response.into_parts();
    let ends_with_connection = [header::CONTENT_LENGTH, header::TRANSFER_ENCODING]
        .iter()
        .all(|name| !head.headers.contains_key(name));
    let mut body = Vec::new();
    loop {
        if incoming.size_hint().lower().saturating_add(body.len() as u64) > max_bytes as u64 {
            return Err(too_large(target, limit));
        }
        match incoming.frame().await {
            Some(Ok(frame)) => body.extend_from_slice(&frame.into_data().unwrap_or_default()),
            // Many servers hang up without closing TLS first.
            Some(Err(error)) if ends_with_connection && is_unexpected_eof(&error) => break,
            Some(Err(error)) => return Err(exchange_failed(target, &error)),
            None => break,
        }
        report(body.len() as u64);
    }
    Ok(Response::from_parts(head, body))
}

fn is_unexpected_eof(error: &hyper::Error) -> bool {
    let cause = std::error::Error::source(error).and_then(|it| it.downcast_ref::<io::Error>());
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::UnexpectedEof)
}

pub(super) async fn decode(
    mut response: Response<Vec<u8>>,
    target: &Target,
    limit: usize,
) -> Result<Response<Vec<u8>>> {
    headers::strip_hop_by_hop(response.headers_mut());
    // The answer to a HEAD names an encoding without having a body.
    if is_gzip(&response) && !response.body().is_empty() {
        let compressed = std::mem::take(response.body_mut());
        *response.body_mut() = match blocking(move || (inflate(&compressed, limit), compressed))
            .await
        {
            (Ok(body), _) => {
                response.headers_mut().remove(header::CONTENT_ENCODING);
                response.headers_mut().insert(header::CONTENT_LENGTH, body.len().into());
                body
            }
            // A part of a gzip file cannot be decoded, so it is returned still compressed.
            (Err(_), compressed) if response.status() == StatusCode::PARTIAL_CONTENT => compressed,
            (Err(error), _) => {
                return Err(ServiceError::Failed(format!(
                    "{target} sent damaged gzip: {error}; try the header Accept-Encoding: identity"
                )));
            }
        };
    }
    if response.body().len() > limit { Err(too_large(target, limit)) } else { Ok(response) }
}

/// Stops one byte past `limit`, and ignores padding after the last member.
fn inflate(mut compressed: &[u8], limit: usize) -> io::Result<Vec<u8>> {
    const MAGIC: [u8; 2] = [0x1f, 0x8b];
    let mut body = Vec::new();
    loop {
        let room = (limit - body.len()) as u64;
        GzDecoder::new(&mut compressed).take(room.saturating_add(1)).read_to_end(&mut body)?;
        if body.len() > limit || !compressed.starts_with(&MAGIC) {
            return Ok(body);
        }
    }
}

fn intercepted_response(answer: HttpResponse) -> Result<Response<Vec<u8>>> {
    let mut response = Response::new(answer.body);
    *response.headers_mut() = headers::parse(&answer.headers)?;
    *response.status_mut() = StatusCode::from_u16(answer.status).map_err(|_| {
        let status = answer.status;
        ServiceError::Failed(format!("the scripted status {status} is not from 100 to 999"))
    })?;
    Ok(response)
}

fn too_large(target: &Target, limit: usize) -> ServiceError {
    ServiceError::LimitExceeded(format!(
        "the response from {target} has more than {limit} bytes; ask for less, as with a Range header"
    ))
}

fn exchange_failed(target: &Target, error: &hyper::Error) -> ServiceError {
    let cause = std::error::Error::source(error).map(|cause| format!(" ({cause})"));
    ServiceError::Failed(format!(
        "the exchange with {target} broke off: {error}{}; check the scheme and the port, or try again",
        cause.unwrap_or_default()
    ))
}
