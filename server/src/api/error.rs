//! Every answer that is not a success: a status, and the object that `chattree --json` prints.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use chattree_host::{Error, ErrorKind, ServiceError};
use serde_json::json;

use crate::wire::Failure;
use crate::wire::common::with;

pub(super) type Result<T, E = ApiError> = std::result::Result<T, E>;

pub(super) struct ApiError {
    status: StatusCode,
    body: Box<Failure>,
    /// For 401: the address at which an MCP client learns how to sign in.
    resource_metadata: Option<String>,
}

impl ApiError {
    pub(super) fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, body: Failure::new(code, message.into()).into(), resource_metadata: None }
    }

    pub(super) fn usage(message: impl Into<String>) -> Self {
        Error::new(ErrorKind::Usage, message).into()
    }

    pub(super) fn not_found(message: impl Into<String>) -> Self {
        Error::new(ErrorKind::NotFound, message).into()
    }

    pub(super) fn unauthorized(message: impl Into<String>) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "unauthorized", message)
    }

    pub(super) fn too_large(limit: usize) -> Self {
        let message = format!("the body has more than {limit} bytes; send less");
        Error::new(ErrorKind::InputTooLarge, message).into()
    }

    pub(super) fn request_timeout() -> Self {
        let message = "the request took too long to arrive; send it again, in one go";
        Self::new(StatusCode::REQUEST_TIMEOUT, "request-timeout", message)
    }

    pub(super) fn busy(what: &str) -> Self {
        Error::new(ErrorKind::Busy, format!("there are too many {what}; try again shortly")).into()
    }

    /// A thread of ours has panicked.
    pub(super) fn panicked(error: tokio::task::JoinError) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", error.to_string())
    }

    pub(super) fn with_remedy(self, remedy: Option<String>) -> Self {
        Self { body: self.body.with_remedy(remedy).into(), ..self }
    }

    /// Replaces the message.
    pub(super) fn saying(self, message: Option<String>) -> Self {
        Self { body: with(*self.body, message, Failure::with_message).into(), ..self }
    }

    pub(super) fn with_resource_metadata(self, resource_metadata: Option<String>) -> Self {
        Self { resource_metadata, ..self }
    }

    fn header(&self) -> Option<(header::HeaderName, String)> {
        match (self.status, &self.resource_metadata) {
            (StatusCode::UNAUTHORIZED, None) => Some((header::WWW_AUTHENTICATE, "Bearer".into())),
            (StatusCode::UNAUTHORIZED, Some(url)) => {
                Some((header::WWW_AUTHENTICATE, format!("Bearer resource_metadata=\"{url}\"")))
            }
            (StatusCode::SERVICE_UNAVAILABLE, _) => Some((header::RETRY_AFTER, "1".into())),
            _ => None,
        }
    }

    /// The whole response, for a connection on which hyper has read no request.
    pub(super) fn to_raw_response(&self) -> String {
        let (status, body) = (self.status, json!(self.body).to_string());
        let extra = self.header().map(|(name, value)| format!("{name}: {value}\r\n"));
        format!(
            "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-type: application/json\r\ncontent-length: {}\r\n{}\r\n{body}",
            body.len(),
            extra.unwrap_or_default()
        )
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        use ErrorKind::*;
        let status = match error.kind() {
            Usage => StatusCode::BAD_REQUEST,
            PermissionDenied | DeniedByHook | NotApproved | Untrusted => StatusCode::FORBIDDEN,
            NotFound => StatusCode::NOT_FOUND,
            Disabled | Conflict => StatusCode::CONFLICT,
            InputTooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Plugin | InvalidPackage | InvalidManifest | InvalidModule => {
                StatusCode::UNPROCESSABLE_ENTITY
            }
            Fuel | Memory | Trap | Abi | Model | Network => StatusCode::BAD_GATEWAY,
            Budget => StatusCode::TOO_MANY_REQUESTS,
            Busy => StatusCode::SERVICE_UNAVAILABLE,
            Timeout => StatusCode::GATEWAY_TIMEOUT,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self { status, body: Failure::from(&error).into(), resource_metadata: None }
    }
}

impl From<ServiceError> for ApiError {
    fn from(error: ServiceError) -> Self {
        let kind = match error {
            ServiceError::LimitExceeded(_) => ErrorKind::InputTooLarge,
            _ => ErrorKind::Usage,
        };
        Error::new(kind, error.message()).into()
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        if self.status == StatusCode::INTERNAL_SERVER_ERROR {
            tracing::error!(
                "a request failed: {}",
                json!(self.body)["error"]["message"].as_str().unwrap_or_default()
            );
        }
        (self.status, self.header().map(|header| [header]), Json(self.body)).into_response()
    }
}
