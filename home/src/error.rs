//! Why a home could not be found or opened.

use std::fmt::Display;
use std::path::Path;

use chattree_host::ErrorKind;

/// The result of finding or opening a home.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a home could not be found or opened. Its text names the file, the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    source: Option<Box<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), source: None }
    }

    /// A mistake in the `config.toml` at `path`.
    pub(crate) fn config(path: &Path, problem: impl Display) -> Self {
        Self::new(ErrorKind::Usage, format!("{}: {problem}", path.display()))
    }

    pub(crate) fn with_source(
        self,
        source: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        Self { source: Some(Box::new(source)), ..self }
    }

    /// [`ErrorKind::Usage`] for a mistake in `config.toml` or the environment, and
    /// [`ErrorKind::Home`] for a folder or a key that cannot be used.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl From<chattree_host::Error> for Error {
    fn from(error: chattree_host::Error) -> Self {
        Self::new(error.kind(), error.to_string()).with_source(error)
    }
}

/// For front ends that report every failure in the host's form.
impl From<Error> for chattree_host::Error {
    fn from(error: Error) -> Self {
        Self::new(error.kind, error.message)
    }
}
