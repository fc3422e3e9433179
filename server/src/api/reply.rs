//! What a handler can answer. Each kind sends itself and describes itself.

use axum::body::Body;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use chattree_host::Attachment;
use futures::stream::BoxStream;
use futures::{Stream, StreamExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio_util::io::ReaderStream;

use super::Api;
use super::openapi::Operation;

pub(super) trait Reply: Send + 'static {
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
pub(super) struct EventStream<T>(BoxStream<'static, T>);

#[derive(Deserialize)]
struct Named<'a> {
    r#type: Option<&'a str>,
}

impl<T> EventStream<T> {
    /// It ends when the server stops, which would otherwise wait for it for ever.
    pub(super) fn new(api: &Api, items: impl Stream<Item = T> + Send + 'static) -> Self {
        Self(items.take_until(api.stop.clone().cancelled_owned()).boxed())
    }
}

impl<T: Serialize + JsonSchema + 'static> Reply for EventStream<T> {
    fn into_http(self) -> Response {
        let events = self.0.map(|item| {
            let data = serde_json::to_string(&item)?;
            let Named { r#type: name } = serde_json::from_str(&data)?;
            Ok::<_, serde_json::Error>(
                Event::default().event(name.unwrap_or("message")).data(&data),
            )
        });
        unbuffered(Sse::new(events).keep_alive(KeepAlive::new()).into_response())
    }

    fn describe(operation: &mut Operation<'_>) {
        let schema = operation.response_schema::<T>();
        let about = "Server-sent events. The schema is that of one event's data.";
        operation.success(about, "text/event-stream", schema);
    }
}

/// Tells nginx, and the proxies that follow it, to pass each event on at once.
pub(super) fn unbuffered(mut response: Response) -> Response {
    response.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
    response
}

pub(super) struct Download(pub(super) Attachment, pub(super) tokio::fs::File);

impl Reply for Download {
    fn into_http(self) -> Response {
        let Self(Attachment { name, size, mime_type, .. }, file) = self;
        let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b".-_".contains(&byte) {
            true => char::from(byte).to_string(),
            false => format!("%{byte:02X}"),
        };
        let name: String = name.bytes().map(encode).collect();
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
        operation.success("The file.", "*/*", json!({"type": "string", "format": "binary"}));
    }
}
