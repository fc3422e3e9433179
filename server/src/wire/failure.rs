//! A failure, and the denials that come with a failure or a result.

use chattree_host::{self as host, Capability};
use schemars::JsonSchema;
use serde::Serialize;

use super::common::one_of;

/// Why a request or a call failed.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Failure(FailureKind);

#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline, transform = one_of)]
enum FailureKind {
    Error(Error),
    PermissionDenied(PermissionDenied),
}

#[derive(Debug, Serialize, JsonSchema)]
struct Error {
    #[schemars(extend("const" = "error"))]
    r#type: &'static str,
    error: ErrorDetail,
    #[serde(flatten)]
    denials: Denials,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(inline)]
struct ErrorDetail {
    /// Stable, such as not-found or timeout.
    code: &'static str,
    /// The cause and the remedy, for a person.
    message: String,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PermissionDenied {
    #[schemars(extend("const" = "permissionDenied"))]
    r#type: &'static str,
    missing_capabilities: Vec<String>,
    plugin: String,
    #[serde(flatten)]
    denials: Denials,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Denials {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "DeniedCapabilities")]
    denied_capabilities: Option<DeniedCapabilities>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Remedy")]
    remedy: Option<Remedy>,
}

/// What the plugin was denied during the call, whatever it answered. Left out if nothing was.
#[derive(Debug, Serialize, JsonSchema)]
struct DeniedCapabilities(Vec<&'static str>);

/// From /v1/invoke, beside `deniedCapabilities`: how to grant them, for a person.
#[derive(Debug, Serialize, JsonSchema)]
struct Remedy(String);

impl Denials {
    pub(super) fn new(denied: &[Capability]) -> Self {
        let names = || DeniedCapabilities(denied.iter().map(|it| it.name()).collect());
        Self { denied_capabilities: (!denied.is_empty()).then(names), remedy: None }
    }

    pub(super) fn set_remedy(&mut self, remedy: Option<String>) {
        self.remedy = remedy.map(Remedy);
    }
}

impl Failure {
    /// For a code that is not one of the host's.
    pub fn new(code: &'static str, message: String) -> Self {
        Self::error(ErrorDetail { code, message }, Denials::new(&[]))
    }

    fn error(error: ErrorDetail, denials: Denials) -> Self {
        Self(FailureKind::Error(Error { r#type: "error", error, denials }))
    }

    pub(crate) fn with_message(mut self, message: String) -> Self {
        if let FailureKind::Error(failure) = &mut self.0 {
            failure.error.message = message;
        }
        self
    }

    pub(crate) fn with_remedy(mut self, remedy: Option<String>) -> Self {
        let (FailureKind::Error(Error { denials, .. })
        | FailureKind::PermissionDenied(PermissionDenied { denials, .. })) = &mut self.0;
        denials.set_remedy(remedy);
        self
    }
}

impl From<&host::Error> for Failure {
    fn from(error: &host::Error) -> Self {
        let denials = Denials::new(error.denied_capabilities());
        let Some(denial) = error.denial() else {
            let detail = ErrorDetail { code: error.kind().code(), message: error.to_string() };
            return Self::error(detail, denials);
        };
        Self(FailureKind::PermissionDenied(PermissionDenied {
            r#type: "permissionDenied",
            missing_capabilities: denial.missing_capabilities.clone(),
            plugin: denial.plugin_id.clone(),
            denials,
        }))
    }
}
