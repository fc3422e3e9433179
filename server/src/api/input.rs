//! What a handler can ask of a request. Each kind reads itself and describes itself.

use std::sync::{Arc, Mutex, PoisonError};

use axum::extract::{self, FromRequestParts, RawPathParams};
use axum::http::request::Parts;
use chattree_host::Host;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::openapi::Operation;
use super::{ApiError, Result};

const MIB: usize = 1 << 20;
/// Reading this much JSON would hold up a worker's other requests.
const LARGE_BYTES: usize = 128 * 1024;
/// The most that a package may be.
const ARCHIVE_BYTES: usize = 25 * MIB;

pub(super) trait Input: Sized + Send + 'static {
    /// Whether it reads the body by itself, as an [`Upload`].
    const TAKES_UPLOAD: bool = false;

    fn take(head: &mut Parts, body: &mut Vec<u8>) -> impl Future<Output = Result<Self>> + Send;

    /// None if it takes no body.
    fn body_limit(_: &Host) -> Option<usize> {
        None
    }

    fn describe(_: &mut Operation<'_>) {}
}

/// The largest input of a call, and its session.
pub(super) fn json_limit(host: &Host) -> usize {
    host.limits().call.max_payload_bytes.saturating_add(MIB)
}

impl Input for () {
    async fn take(_: &mut Parts, _: &mut Vec<u8>) -> Result<Self> {
        Ok(())
    }
}

impl<A: Input, B: Input> Input for (A, B) {
    const TAKES_UPLOAD: bool = A::TAKES_UPLOAD || B::TAKES_UPLOAD;

    async fn take(head: &mut Parts, body: &mut Vec<u8>) -> Result<Self> {
        let first = A::take(head, body).await?;
        Ok((first, B::take(head, body).await?))
    }

    fn body_limit(host: &Host) -> Option<usize> {
        A::body_limit(host).or(B::body_limit(host))
    }

    fn describe(operation: &mut Operation<'_>) {
        A::describe(operation);
        B::describe(operation);
    }
}

/// The parts of the path that are in braces in the table, decoded.
#[derive(Clone, Default)]
pub(super) struct PathParts {
    pub(super) user: Option<String>,
    pub(super) others: Vec<String>,
}

impl PathParts {
    pub(super) async fn read(head: &mut Parts) -> Result<Self> {
        let raw = RawPathParams::from_request_parts(head, &()).await;
        let mut parts = Self::default();
        for (name, value) in &raw.map_err(|error| ApiError::usage(error.body_text()))? {
            match name {
                "user" => parts.user = Some(value.to_owned()),
                _ => parts.others.push(value.to_owned()),
            }
        }
        Ok(parts)
    }

    /// The next of those that the handler gets.
    fn next(head: &mut Parts) -> String {
        let parts = head.extensions.get_mut::<Self>().filter(|parts| !parts.others.is_empty());
        parts.map(|parts| parts.others.remove(0)).unwrap_or_default()
    }
}

/// One part of the path, or two. The user in the path of a home's route is not among them.
pub(super) struct Path<T = String>(pub(super) T);

impl Input for Path {
    async fn take(head: &mut Parts, _: &mut Vec<u8>) -> Result<Self> {
        Ok(Self(PathParts::next(head)))
    }
}

impl Input for Path<(String, String)> {
    async fn take(head: &mut Parts, _: &mut Vec<u8>) -> Result<Self> {
        Ok(Self((PathParts::next(head), PathParts::next(head))))
    }
}

pub(super) struct Head(pub(super) Parts);

impl Input for Head {
    async fn take(head: &mut Parts, _: &mut Vec<u8>) -> Result<Self> {
        Ok(Self(head.clone()))
    }
}

pub(super) struct Query<T>(pub(super) T);

impl<T: DeserializeOwned + JsonSchema + Send + 'static> Input for Query<T> {
    async fn take(head: &mut Parts, _: &mut Vec<u8>) -> Result<Self> {
        let query = extract::Query::<T>::try_from_uri(&head.uri);
        query.map(|query| Self(query.0)).map_err(|error| ApiError::usage(error.body_text()))
    }

    fn describe(operation: &mut Operation<'_>) {
        operation.query::<T>();
    }
}

/// A JSON body, whatever its `Content-Type`. No body stands for `{}`.
pub(super) struct Body<T>(pub(super) T);

impl<T: DeserializeOwned + JsonSchema> Body<T> {
    fn parse(body: &[u8]) -> Result<Self> {
        let text = std::str::from_utf8(body).map_err(|error| {
            ApiError::usage(format!("the body is not text ({error}); send UTF-8"))
        })?;
        let text = if text.is_empty() { "{}" } else { text.trim_start_matches('\u{feff}') };
        serde_json::from_str(text).map(Self).map_err(|error| {
            ApiError::usage(format!(
                "the body is not the JSON of {} in /openapi.json: {:.500}",
                T::schema_name(),
                error.to_string()
            ))
        })
    }
}

impl<T: DeserializeOwned + JsonSchema + Send + 'static> Input for Body<T> {
    async fn take(_: &mut Parts, body: &mut Vec<u8>) -> Result<Self> {
        let body = std::mem::take(body);
        if body.len() < LARGE_BYTES {
            return Self::parse(&body);
        }
        tokio::task::spawn_blocking(move || Self::parse(&body)).await.map_err(ApiError::panicked)?
    }

    fn body_limit(host: &Host) -> Option<usize> {
        Some(json_limit(host))
    }

    fn describe(operation: &mut Operation<'_>) {
        let schema = operation.request_schema::<T>();
        operation.body("application/json", schema);
    }
}

/// A `.chattree-plugin` file, or nothing where the query names an address.
pub(super) struct Archive(pub(super) Vec<u8>);

impl Input for Archive {
    async fn take(_: &mut Parts, body: &mut Vec<u8>) -> Result<Self> {
        Ok(Self(std::mem::take(body)))
    }

    fn body_limit(_: &Host) -> Option<usize> {
        Some(ARCHIVE_BYTES)
    }

    fn describe(operation: &mut Operation<'_>) {
        operation.binary_body();
        operation.body_is_optional();
    }
}

/// A body that is too large for memory, and has not been read yet.
#[derive(Clone, Default)]
pub(super) struct Upload(Arc<Mutex<axum::body::Body>>);

impl Upload {
    pub(super) fn new(body: axum::body::Body) -> Self {
        Self(Arc::new(Mutex::new(body)))
    }

    pub(super) fn into_body(self) -> axum::body::Body {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Input for Upload {
    const TAKES_UPLOAD: bool = true;

    async fn take(head: &mut Parts, _: &mut Vec<u8>) -> Result<Self> {
        Ok(head.extensions.remove().unwrap_or_default())
    }

    fn describe(operation: &mut Operation<'_>) {
        operation.binary_body();
    }
}
