//! What a call gives, before it is laid out for C: a whole response, or one part of a stream.

use std::any::Any;

use chattree_host::{Error, ErrorKind};
use chattree_server::wire::Failure;
use serde_json::json;

#[derive(Debug)]
pub(crate) struct Answer {
    pub(crate) status: u16,
    /// Whether another follows.
    pub(crate) more: bool,
    pub(crate) body: Vec<u8>,
    pub(crate) event_id: String,
}

impl Answer {
    pub(crate) fn whole(status: u16, body: Vec<u8>) -> Self {
        Self { status, more: false, body, event_id: String::new() }
    }

    pub(crate) fn start_of_stream() -> Self {
        Self { more: true, ..Self::whole(200, Vec::new()) }
    }

    /// None for a block of server-sent events that has no data, such as one that keeps a stream alive.
    pub(crate) fn event(block: &[u8]) -> Option<Self> {
        let field = |name: &[u8]| {
            block.split(|byte| *byte == b'\n').find_map(|line| line.strip_prefix(name))
        };
        let event_id = String::from_utf8_lossy(field(b"id: ").unwrap_or_default()).into_owned();
        Some(Self { status: 200, more: true, body: field(b"data: ")?.to_vec(), event_id })
    }

    pub(crate) fn end_of_stream() -> Self {
        Self::whole(204, Vec::new())
    }

    fn failure(status: u16, failure: Failure) -> Self {
        Self::whole(status, json!(failure).to_string().into())
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::failure(400, Failure::new("usage", message.into()))
    }

    pub(crate) fn internal(message: impl Into<String>) -> Self {
        Self::failure(500, Failure::new("internal", message.into()))
    }

    /// 499 is what nginx logs for a request that its client gave up.
    pub(crate) fn cancelled() -> Self {
        let message = "the call was cancelled or is over, or its host was closed";
        Self::failure(499, Failure::new("cancelled", message.into()))
    }

    pub(crate) fn closed() -> Self {
        Self::failure(410, Failure::new("closed", "the host is closed; open it again".into()))
    }

    pub(crate) fn panicked(panic: Box<dyn Any + Send>) -> Self {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Self::internal(format!(
            "chattree has a bug; please report it: {}",
            text.unwrap_or("a panic")
        ))
    }
}

impl From<Error> for Answer {
    fn from(error: Error) -> Self {
        let status = if error.kind() == ErrorKind::Usage { 400 } else { 500 };
        Self::failure(status, Failure::from(&error))
    }
}
