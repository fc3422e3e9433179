//! Sends JSON to the endpoint, with the API key and with retries.

use std::fmt;
use std::time::Duration;

use http::Request;
use http::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_TYPE};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::{Host, Position, Url};

use super::rejection::Rejection;
use crate::Json;
use crate::base::text;
use crate::network::{EndpointClient, Lines, NetworkOptions, Opened, parse_url};
use crate::providers::Result;
use crate::{Caller, Error, ErrorKind, ServiceError};

/// Room for a batch of the longest embeddings.
const MAX_REPLY_VALUES: usize = 1_000_000;
const JSON: &str = "application/json";
const EVENTS_OR_JSON: &str = "text/event-stream, application/json";
const REPLY_BYTES: usize = 8 << 20;
/// The wait before each retry, unless the server names one.
const BACKOFF: [Duration; 2] = [Duration::from_millis(250), Duration::from_millis(1_000)];

pub(super) enum Reply {
    /// Null if it is not JSON.
    Whole(Value),
    /// Server-sent events.
    Stream(Lines),
}

/// Null for what is not JSON, or has too many values.
pub(super) fn parse(text: &str) -> Value {
    text.parse::<Json>().ok().and_then(|json| json.to_value(MAX_REPLY_VALUES)).unwrap_or_default()
}

/// What a reply says that the exchange took. Some servers report 0 for "not counted".
pub(super) fn tokens(reply: &Value) -> Option<u64> {
    reply["usage"]["total_tokens"].as_u64().filter(|tokens| *tokens > 0)
}

pub(super) struct Endpoint {
    base: Url,
    key: Option<String>,
    client: EndpointClient,
}

impl Endpoint {
    pub(super) fn new(url: &str) -> Result<Self, Error> {
        let base = parse_url(url, ["http", "https"]).map_err(Error::from_service)?;
        Ok(Self { base, key: None, client: EndpointClient::new(NetworkOptions::new()) })
    }

    pub(super) fn set_key(&mut self, key: &str) -> Result<(), Error> {
        let key = key.trim();
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            let message = "the API key is empty, or has a space or a character outside ASCII in \
                           it; give the key alone";
            return Err(Error::new(ErrorKind::Usage, message));
        }
        self.key = Some(key.to_owned());
        Ok(())
    }

    pub(super) fn set_network(&mut self, options: NetworkOptions) {
        self.client = EndpointClient::new(options);
    }

    pub(super) fn has_key(&self) -> bool {
        self.key.is_some()
    }

    pub(super) fn host(&self) -> &str {
        self.base.host_str().unwrap_or_default()
    }

    pub(super) fn is_loopback(&self) -> bool {
        self.base.host().is_some_and(|host| match host {
            Host::Domain(name) => name == "localhost",
            Host::Ipv4(address) => address.is_loopback(),
            Host::Ipv6(address) => address.is_loopback(),
        })
    }

    /// The server's message, shortened and with the API key masked, because some servers echo the
    /// request's headers.
    pub(super) fn quote(&self, words: &str) -> String {
        const SHOWN_CHARS: usize = 400;
        let mut words = match &self.key {
            Some(key) => words.replace(key, "[API key]"),
            None => words.to_owned(),
        };
        text::shorten(&mut words, SHOWN_CHARS);
        words.trim().replace(char::is_control, " ")
    }

    /// The outer error is a failure to get a readable answer, and the inner one is the server's
    /// rejection.
    pub(super) async fn post(
        &self,
        time_left: &(dyn Fn() -> Duration + Sync),
        path: &[&str],
        body: &Value,
    ) -> Result<Result<Reply, Rejection>> {
        let mut url = self.base.clone();
        url.path_segments_mut().expect("an HTTP URL has a path").pop_if_empty().extend(path);
        let mut backoff = BACKOFF.into_iter();
        loop {
            let response = match self.send(&url, body).await? {
                Opened::Whole(response) => response,
                Opened::Lines(lines) => return Ok(Ok(Reply::Stream(lines))),
            };
            let reply = str::from_utf8(response.body()).map_or(Value::Null, parse);
            let Some(rejection) = Rejection::of(&response, &reply) else {
                return Ok(Ok(Reply::Whole(reply)));
            };
            let wait = backoff.next().map(|usual| rejection.retry_after.unwrap_or(usual));
            match wait.filter(|wait| rejection.is_transient() && *wait < time_left() / 2) {
                Some(wait) => tokio::time::sleep(wait).await,
                None => return Ok(Err(rejection)),
            }
        }
    }

    async fn send(&self, url: &Url, body: &Value) -> Result<Opened> {
        let is_stream = body["stream"] == true;
        let mut request = Request::post(url.as_str()).header(CONTENT_TYPE, JSON);
        request = match is_stream {
            true => request.header(ACCEPT, EVENTS_OR_JSON).header(ACCEPT_ENCODING, "identity"),
            false => request.header(ACCEPT, JSON),
        };
        if let Some(key) = &self.key {
            request = request.header(AUTHORIZATION, format!("Bearer {key}"));
        }
        let request = request.body(body.to_string().into_bytes()).map_err(|error| {
            ServiceError::Failed(format!("{self} cannot be asked: {error}; check its URL"))
        })?;
        match is_stream {
            true => self.client.open(request, REPLY_BYTES).await,
            false => self.client.send(request, REPLY_BYTES).await.map(Opened::Whole),
        }
    }

    /// A whole reply as `T`. The tokens that it reports are noted for `caller`.
    pub(super) fn read<T: DeserializeOwned>(&self, caller: &Caller, reply: Reply) -> Result<T> {
        let Reply::Whole(reply) = reply else { return Err(self.unreadable()) };
        caller.report_tokens(tokens(&reply));
        // serde's error would quote the reply, and so perhaps the key.
        serde_json::from_value(reply).map_err(|_| self.unreadable())
    }

    pub(super) fn unreadable(&self) -> ServiceError {
        ServiceError::Failed(format!(
            "the reply of {self} is empty or not in OpenAI's format; check the endpoint's URL, \
             which usually ends in /v1"
        ))
    }
}

/// Leaves out the path and the query, where some gateways take a token.
impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the AI endpoint {}", &self.base[Position::BeforeHost..Position::AfterPort])
    }
}
