//! HTTP for providers, whose endpoints the user configures.

use std::io;
use std::pin::Pin;
use std::sync::Arc;

use futures::TryStreamExt;
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use tokio::io::{AsyncBufRead, AsyncBufReadExt};
use tokio_util::io::StreamReader;

use super::pool::Connection;
use super::{Access, Connector, HttpClient, NetworkOptions, Outgoing, Result};
use crate::limits::HttpLimits;

/// Reaches public, private and loopback addresses, but never link-local ones and the like.
pub(crate) struct EndpointClient(HttpClient);

impl EndpointClient {
    pub(crate) fn new(options: NetworkOptions) -> Self {
        Self(HttpClient::new(Arc::new(Connector::new(options)), HttpLimits::default()))
    }

    /// Sends one request, and refuses a decoded body of more than `cap` bytes. Any status is a
    /// success. There is no timeout: dropping the future closes the connection.
    pub(crate) async fn send(
        &self,
        request: http::Request<Vec<u8>>,
        cap: usize,
    ) -> Result<http::Response<Vec<u8>>> {
        self.0.send(Access::User, outgoing(request)?, cap).await
    }

    /// As [`Self::send`], for a request whose answer may be a stream.
    pub(crate) async fn open(&self, request: http::Request<Vec<u8>>, cap: usize) -> Result<Opened> {
        self.0.open(outgoing(request)?, cap).await
    }
}

fn outgoing(request: http::Request<Vec<u8>>) -> Result<Outgoing> {
    let (head, body) = request.into_parts();
    Outgoing::new(head.method.as_str(), &head.uri.to_string(), head.headers, body.into())
}

pub(crate) enum Opened {
    /// JSON, or a failure.
    Whole(http::Response<Vec<u8>>),
    Lines(Lines),
}

/// A body that is still arriving. Dropping it closes the connection.
pub(crate) struct Lines {
    lines: tokio::io::Lines<Pin<Box<dyn AsyncBufRead + Send>>>,
    _connection: Connection,
}

impl Lines {
    pub(super) fn new(body: Incoming, connection: Connection) -> Self {
        /// A model's server wraps each word in some 250 bytes.
        const MAX_BYTES: usize = 64 << 20;
        let chunks = Limited::new(body, MAX_BYTES).into_data_stream().map_err(io::Error::other);
        let reader: Pin<Box<dyn AsyncBufRead + Send>> = Box::pin(StreamReader::new(chunks));
        Self { lines: reader.lines(), _connection: connection }
    }

    pub(crate) async fn next(&mut self) -> io::Result<Option<String>> {
        self.lines.next_line().await
    }
}
