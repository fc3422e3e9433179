//! Every answer that is not a success: a status, and the object that `chattree --json` prints.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use chattree_host::{Error, ErrorKind, ServiceError};
use serde_json::json;

use crate::wire::Failure;
use crate::wire::common::with;

pub(super) type Result<T, E = ApiError> = std::result::Result<T, E>;

pub(super) struct ApiError {
    status: StatusCode,
    body: Box<Failure>,
}

impl ApiError {
    pub(super) fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, body: Failure::new(code, message.into()).into() }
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

    fn header(&self) -> Option<(header::HeaderName, &'static str)> {
        match self.status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
            StatusCode::SERVICE_UNAVAILABLE => Some((header::RETRY_AFTER, "1")),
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
        Self { status, body: Failure::from(&error).into() }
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
        let header = self.header().map(|(name, value)| [(name, HeaderValue::from_static(value))]);
        (self.status, header, Json(self.body)).into_response()
    }
}
