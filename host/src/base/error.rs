//! The error that the host's own API returns.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use chattree_wit::host::types::{Denial, Error as ServiceError};
use serde_json::{Value, json};

use super::output::add_denied;
use super::{Capability, CapabilitySet};

/// The result of the host's API.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request to the host failed. Its text names the cause and the remedy, and may quote a
/// plugin, so escape it as you would any plugin's output.
///
/// The text is complete by itself. Where a lower error caused this one, such as the database's or
/// the file system's, [`source`](std::error::Error::source) gives that too. Comparing ignores it.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    denial: Option<Box<Denial>>,
    denied_capabilities: Vec<Capability>,
    source: Source,
}

/// An error's cause. `AssertUnwindSafe` is sound because the cause is only ever read, so a panic
/// cannot leave it half changed.
#[derive(Clone, Default)]
struct Source(Option<Arc<AssertUnwindSafe<BoxedError>>>);

type BoxedError = Box<dyn std::error::Error + Send + Sync>;

impl PartialEq for Source {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().map(|cause| &cause.0).fmt(f)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&*self.source.0.as_ref()?.0)
    }
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The plugin reported an error of its own.
    Plugin,
    /// The plugin lacks a capability; see [`Error::denial`].
    PermissionDenied,
    /// The call passed its deadline.
    Timeout,
    /// The call used up its fuel.
    Fuel,
    /// The plugin needed more memory than it may have.
    Memory,
    /// The plugin trapped or panicked.
    Trap,
    /// The plugin broke the calling convention.
    Abi,
    /// The input does not fit the plugin's limit.
    InputTooLarge,
    /// An extension's hook stopped the tool or the prompt.
    DeniedByHook,
    /// Too many calls are running and queued, or the system has no room for another.
    Busy,
    /// The archive or folder cannot be read, or its checksum is wrong.
    InvalidPackage,
    /// `plugin.json` has errors.
    InvalidManifest,
    /// The WebAssembly is malformed, or its imports, exports or memory do not fit.
    InvalidModule,
    /// No plugin, tool, setting or task has that name.
    NotFound,
    /// The plugin is disabled.
    Disabled,
    /// Another plugin holds the command, or a newer version is installed.
    Conflict,
    /// The request itself is malformed.
    Usage,
    /// The home folder cannot be read or written, or comes from a newer release.
    Home,
    /// A model's call needed the user's approval, and did not get it.
    NotApproved,
    /// The assistant's model could not be reached, or failed.
    Model,
    /// The assistant has used up its tokens for today.
    Budget,
    /// A package is not signed by the key that is pinned, or by one that is allowed.
    Untrusted,
    /// A package could not be downloaded or published.
    Network,
}

impl ErrorKind {
    /// The stable name that JSON output uses, such as `input-too-large`.
    pub fn code(self) -> &'static str {
        match self {
            Self::Plugin => "plugin",
            Self::PermissionDenied => "permission-denied",
            Self::Timeout => "timeout",
            Self::Fuel => "fuel",
            Self::Memory => "memory",
            Self::Trap => "trap",
            Self::Abi => "abi",
            Self::InputTooLarge => "input-too-large",
            Self::DeniedByHook => "denied-by-hook",
            Self::Busy => "busy",
            Self::InvalidPackage => "invalid-package",
            Self::InvalidManifest => "invalid-manifest",
            Self::InvalidModule => "invalid-module",
            Self::NotFound => "not-found",
            Self::Disabled => "disabled",
            Self::Conflict => "conflict",
            Self::Usage => "usage",
            Self::Home => "home",
            Self::NotApproved => "not-approved",
            Self::Model => "model",
            Self::Budget => "budget",
            Self::Untrusted => "untrusted",
            Self::Network => "network",
        }
    }

    /// Whether a call was made and failed or was denied, as opposed to a request that was unusable.
    pub fn is_call_failure(self) -> bool {
        use ErrorKind::*;
        matches!(
            self,
            Plugin
                | PermissionDenied
                | Timeout
                | Fuel
                | Memory
                | Trap
                | Abi
                | InputTooLarge
                | DeniedByHook
                | Busy
                | NotApproved
                | Model
                | Budget
        )
    }
}

impl Error {
    /// An error of `kind`, for front ends that report their own failures in the same form.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let (message, source) = (message.into(), Source::default());
        Self { kind, message, denial: None, denied_capabilities: Vec::new(), source }
    }

    /// Keeps the error that caused this one, as its [`source`](std::error::Error::source).
    #[must_use]
    pub fn with_source(self, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self { source: Source(Some(Arc::new(AssertUnwindSafe(cause.into())))), ..self }
    }

    /// An error that lists every problem under one heading.
    pub(crate) fn listing(kind: ErrorKind, heading: &str, problems: &[String]) -> Self {
        /// Nobody reads more than these.
        const MAX_LISTED: usize = 200;
        match problems {
            _ if problems.len() > MAX_LISTED => {
                let more = format!("and {} more", problems.len() - (MAX_LISTED - 1));
                Self::listing(kind, heading, &[&problems[..MAX_LISTED - 1], &[more]].concat())
            }
            [only] => Self::new(kind, format!("{heading}: {only}")),
            _ => Self::new(kind, format!("{heading}:\n  - {}", problems.join("\n  - "))),
        }
    }

    pub(crate) fn denied(denial: Denial) -> Self {
        let error = Self::new(ErrorKind::PermissionDenied, denial.to_string());
        Self { denial: Some(Box::new(denial)), ..error }
    }

    pub(crate) fn with_denied(self, denied: CapabilitySet) -> Self {
        Self { denied_capabilities: denied.to_vec(), ..self }
    }

    pub(crate) fn map_message(self, change: impl FnOnce(String) -> String) -> Self {
        Self { message: change(self.message), ..self }
    }

    /// What went wrong, to branch on.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The plugin and the capabilities that it lacks, for [`ErrorKind::PermissionDenied`].
    pub fn denial(&self) -> Option<&Denial> {
        self.denial.as_deref()
    }

    /// The capabilities that the plugin was denied before its call failed. A denial is often the
    /// real cause, whatever error the plugin reports.
    pub fn denied_capabilities(&self) -> &[Capability] {
        &self.denied_capabilities
    }

    /// The object that `chattree --json` prints for this error.
    pub fn to_json(&self) -> Value {
        let mut object = match self.denial() {
            Some(denial) => json!({
                "type": "permissionDenied",
                "missingCapabilities": denial.missing_capabilities,
                "plugin": denial.plugin_id,
            }),
            None => {
                json!({"type": "error", "error": {"code": self.kind.code(), "message": self.message}})
            }
        };
        add_denied(&mut object, &self.denied_capabilities);
        object
    }

    /// Converts a service's error, for an operation that the embedder requested.
    pub(crate) fn from_service(error: ServiceError) -> Self {
        match error {
            ServiceError::PermissionDenied(denial) => Self::denied(denial),
            ServiceError::NotFound(text) => Self::new(ErrorKind::NotFound, text),
            ServiceError::Timeout(text) => Self::new(ErrorKind::Timeout, text),
            ServiceError::Failed(text) => Self::new(ErrorKind::Home, text),
            other => Self::new(ErrorKind::Usage, other.message()),
        }
    }
}
