//! An HTTP proxy that the user has configured.

use std::io;

use http::{HeaderValue, StatusCode, Uri};
use hyper_util::client::proxy::matcher::Matcher;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use url::Url;

use super::{Result, Target};
use crate::{Error, ErrorKind, ServiceError};

const MAX_HEAD_BYTES: usize = 16 * 1024;

pub(crate) struct Proxy {
    pub(super) server: Target,
    pub(super) authorization: Option<HeaderValue>,
    /// Decides which hosts bypass the proxy.
    matcher: Matcher,
}

impl Proxy {
    /// Errors leave the URL out, since it may hold a password.
    pub(super) fn new(url: &str, exceptions: &str) -> Result<Self, Error> {
        let proxy = Url::parse(url).ok().filter(|url| url.scheme() == "http").and_then(|url| {
            let matcher = || Matcher::builder().all(url.as_str());
            let intercept = matcher().build().intercept(&Uri::from_static("http://any"))?;
            Some(Self {
                server: Target::of(&url).ok()?,
                authorization: intercept.basic_auth().cloned(),
                matcher: matcher().no(exceptions).build(),
            })
        });
        proxy.ok_or_else(|| {
            let message = "the proxy is not an http:// URL; write it as http://proxy.example.com:3128, \
                           with USER:PASSWORD@ before the host if it needs them";
            Error::new(ErrorKind::Usage, message)
        })
    }

    pub(super) fn serves(&self, target: &Target) -> bool {
        format!("http://{target}").parse().is_ok_and(|uri| self.matcher.intercept(&uri).is_some())
    }

    /// Has the proxy connect `stream` to `target`.
    pub(super) async fn tunnel(&self, stream: &mut TcpStream, target: &Target) -> Result<()> {
        let head = self.send_connect(stream, target).await.map_err(|error| {
            let proxy = &self.server;
            ServiceError::Failed(format!(
                "the proxy {proxy} gave no answer for {target}: {error}; check that it is an HTTP proxy"
            ))
        })?;
        let status = head.split(u8::is_ascii_whitespace).nth(1).unwrap_or_default();
        match StatusCode::from_bytes(status).unwrap_or(StatusCode::BAD_GATEWAY) {
            status if status.is_success() => Ok(()),
            status => Err(self.refusal(target, status)),
        }
    }

    /// Reads byte by byte, because the bytes after the proxy's headers belong to the tunnel.
    async fn send_connect(&self, stream: &mut TcpStream, target: &Target) -> io::Result<Vec<u8>> {
        let mut request = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n").into_bytes();
        if let Some(value) = &self.authorization {
            request.extend([b"Proxy-Authorization: ", value.as_bytes(), b"\r\n"].concat());
        }
        request.extend(b"\r\n");
        stream.write_all(&request).await?;
        let mut head = Vec::new();
        while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
            if head.len() == MAX_HEAD_BYTES {
                return Err(io::ErrorKind::InvalidData.into());
            }
            head.push(stream.read_u8().await?);
        }
        Ok(head)
    }

    pub(super) fn refusal(&self, target: &Target, status: StatusCode) -> ServiceError {
        let remedy = match status {
            StatusCode::UNAUTHORIZED | StatusCode::PROXY_AUTHENTICATION_REQUIRED => {
                "check the user and password in its URL, in the host's configuration"
            }
            _ => {
                "check the host's name, have the proxy allow it, or list it as one that needs no proxy"
            }
        };
        let proxy = &self.server;
        ServiceError::Failed(format!("the proxy {proxy} answered {status} for {target}; {remedy}"))
    }
}
