//! Failures inside the store, on their way to a plugin or to the embedder.

use std::io;

use rusqlite::ErrorCode;

use crate::base::descriptors;
use crate::{Error, ErrorKind, ServiceError};

const TRY_AGAIN: &str = "another process is holding it, so try again";

#[derive(Debug, thiserror::Error)]
pub(crate) enum StoreError {
    #[error("the host's database failed: {0}{hint}", hint = remedy(.0))]
    Sqlite(#[from] rusqlite::Error),
    /// The wait for the write lock ran out.
    #[error("the host's database failed: database is locked; {TRY_AGAIN}")]
    Locked,
    #[error("a file of the host's home failed: {0}; {hint}", hint = descriptors::remedy_or("check its permissions and the free space"))]
    Io(#[from] io::Error),
    /// A service refused, which rolls the transaction back.
    #[error("{}", .0.message())]
    Service(#[from] ServiceError),
    /// The host refused, which rolls the transaction back.
    #[error(transparent)]
    Host(#[from] Error),
}

impl StoreError {
    /// SQLite reports a log or an index that cannot grow, or cannot be made, as any other failure.
    pub(crate) fn is_disk_full(&self) -> bool {
        use ErrorCode::{CannotOpen, DiskFull, SystemIoFailure};
        match self {
            Self::Sqlite(error) => {
                matches!(error.sqlite_error_code(), Some(DiskFull | SystemIoFailure | CannotOpen))
            }
            Self::Io(error) => {
                matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
            }
            _ => false,
        }
    }
}

fn remedy(error: &rusqlite::Error) -> String {
    let remedy = match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            descriptors::remedy_or("nothing was changed, so free some disk space and try again")
        }
        Some(ErrorCode::DatabaseBusy) => TRY_AGAIN,
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
            "restore a backup, or use another home"
        }
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly) => {
            descriptors::remedy_or("check the home folder's permissions")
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
        let failure = Self::new(ErrorKind::Home, error.to_string());
        match error {
            StoreError::Host(error) => error,
            StoreError::Service(error) => Self::from_service(error),
            StoreError::Sqlite(cause) => failure.with_source(cause),
            StoreError::Io(cause) => failure.with_source(cause),
            StoreError::Locked => failure,
        }
    }
}
