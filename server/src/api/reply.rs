//! What a handler can answer. Each kind sends itself and describes itself.

use axum::body::Body;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::stream::BoxStream;
use futures::{Stream, StreamExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio_util::io::ReaderStream;

use super::Api;
use super::openapi::Operation;
use super::route::encoded;
use crate::wire::common::with;

pub(super) trait Reply: Send + 'static {
    /// Whether it may go on after its handler has returned.
    const IS_STREAM: bool = false;

    fn into_http(self) -> Response;

    fn describe(operation: &mut Operation<'_>);
}

impl Reply for () {
    fn into_http(self) -> Response {
        StatusCode::NO_CONTENT.into_response()
    }

    fn describe(operation: &mut Operation<'_>) {
        operation.no_content();
    }
}

pub(super) struct Json<T>(pub(super) T);

impl<T: Serialize + JsonSchema + Send + 'static> Reply for Json<T> {
    fn into_http(self) -> Response {
        ([(header::CACHE_CONTROL, "no-store")], axum::Json(self.0)).into_response()
    }

    fn describe(operation: &mut Operation<'_>) {
        let schema = operation.response_schema::<T>();
        operation.success("Success.", "application/json", schema);
    }
}

/// Server-sent events, each named after its `type`.
pub(super) struct EventStream<T> {
    /// Each with its id, if it has one.
    items: BoxStream<'static, (Option<String>, T)>,
    /// The id to go on from if the stream ends before its first event.
    start: Option<u64>,
}

#[derive(Deserialize)]
struct Named<'a> {
    r#type: Option<&'a str>,
}

impl<T: 'static> EventStream<T> {
    /// For `items` that keep the home open. It ends when that must close.
    pub(super) fn new(api: &Api, items: impl Stream<Item = T> + Send + 'static) -> Self {
        let items = items.map(|item| (None, item)).take_until(api.closing());
        Self { start: None, ..Self::with_ids(api, 0, items) }
    }

    /// It ends when the server stops, which would otherwise wait for it for ever.
    pub(super) fn with_ids(
        api: &Api,
        start: u64,
        items: impl Stream<Item = (Option<String>, T)> + Send + 'static,
    ) -> Self {
        Self {
            items: items.take_until(api.home.stop.clone().cancelled_owned()).boxed(),
            start: Some(start),
        }
    }
}

impl<T: Serialize + JsonSchema + 'static> Reply for EventStream<T> {
    const IS_STREAM: bool = true;

    fn into_http(self) -> Response {
        let events = self.items.map(|(id, item)| {
            let data = serde_json::to_string(&item)?;
            let Named { r#type: name } = serde_json::from_str(&data)?;
            let event = Event::default().event(name.unwrap_or("message")).data(&data);
            Ok::<_, serde_json::Error>(with(event, id, Event::id))
        });
        // Without data it is no event, but an `EventSource` takes its id.
        let start = self.start.map(|id| Ok(Event::default().id(id.to_string())));
        let events = futures::stream::iter(start).chain(events);
        unbuffered(Sse::new(events).keep_alive(KeepAlive::new()).into_response())
    }

    fn describe(operation: &mut Operation<'_>) {
        let schema = operation.response_schema::<T>();
        operation.event_stream("Server-sent events.", schema);
    }
}

/// Tells nginx, and the proxies that follow it, to pass each event on at once.
pub(super) fn unbuffered(mut response: Response) -> Response {
    response.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
    response
}

/// In Prometheus's text format.
pub(super) struct MetricsText(pub(super) String);

impl Reply for MetricsText {
    fn into_http(self) -> Response {
        ([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], self.0).into_response()
    }

    fn describe(operation: &mut Operation<'_>) {
        operation.success("The metrics.", "text/plain", json!({"type": "string"}));
    }
}

pub(super) struct Download {
    pub(super) name: String,
    pub(super) mime_type: String,
    pub(super) size: u64,
    pub(super) file: tokio::fs::File,
}

impl Reply for Download {
    fn into_http(self) -> Response {
        let Self { name, mime_type, size, file } = self;
        let name = encoded(&name);
        // A plugin wrote it, so a browser must not run it as a page of this origin.
        let headers = [
            (header::CONTENT_TYPE, mime_type),
            (header::CONTENT_LENGTH, size.to_string()),
            (header::CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{name}")),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
            (header::CONTENT_SECURITY_POLICY, "sandbox".into()),
        ];
        (headers, Body::from_stream(ReaderStream::with_capacity(file, 64 * 1024))).into_response()
    }

    fn describe(operation: &mut Operation<'_>) {
        operation.success(
            "The file, with its own media type.",
            "application/octet-stream",
            json!({"type": "string", "format": "binary"}),
        );
    }
}
