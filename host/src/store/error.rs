//! Failures inside the store, on their way to a plugin or to the embedder.

use rusqlite::ErrorCode;

use crate::{Error, ErrorKind, ServiceError, shortage};

#[derive(Debug, thiserror::Error)]
pub(crate) enum StoreError {
    #[error("the host's database failed: {0}{hint}", hint = remedy(.0))]
    Sqlite(#[from] rusqlite::Error),
    #[error("a file of the host's home failed: {0}; {hint}", hint = shortage::remedy_or("check its permissions and the free space"))]
    Io(#[from] std::io::Error),
    /// A service refused, which rolls the transaction back.
    #[error("{}", .0.message())]
    Service(#[from] ServiceError),
    /// The host refused, which rolls the transaction back.
    #[error(transparent)]
    Host(#[from] Error),
}

fn remedy(error: &rusqlite::Error) -> String {
    let remedy = match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            shortage::remedy_or("nothing was changed, so free some disk space and try again")
        }
        Some(ErrorCode::DatabaseBusy) => "another process is holding it, so try again",
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
            "restore state.sqlite from a backup, or use another home"
        }
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly) => {
            shortage::remedy_or("check the home folder's permissions")
        }
        _ => return String::new(),
    };
    format!("; {remedy}")
}

impl From<rusqlite::types::FromSqlError> for StoreError {
    fn from(error: rusqlite::types::FromSqlError) -> Self {
        Self::Sqlite(error.into())
    }
}

impl From<StoreError> for ServiceError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Service(error) => error,
            other => Self::Failed(other.to_string()),
        }
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Host(error) => error,
            StoreError::Service(error) => Self::from_service(error),
            other => Self::new(ErrorKind::Home, other.to_string()),
        }
    }
}
