//! SQLite's failures, as the errors of the contract.

use rusqlite::{Error, ErrorCode};

use super::meter::Shortage;
use crate::ServiceError;
use crate::base::descriptors::remedy_or;
use crate::base::text;
use crate::limits::DatabaseLimits;

/// SQLite quotes the plugin's names and values, which can be megabytes.
const MAX_MESSAGE_CHARS: usize = 500;

pub(super) enum Failure {
    Sqlite(Error),
    Refused(ServiceError),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Sqlite(error)
    }
}

impl Failure {
    pub(super) fn code(&self) -> Option<ErrorCode> {
        match self {
            Self::Sqlite(Error::SqliteFailure(error, _) | Error::SqlInputError { error, .. }) => {
                Some(error.code)
            }
            _ => None,
        }
    }
}

pub(super) fn query_writes() -> ServiceError {
    ServiceError::InvalidArgument("a query may only read; use database.execute to write".into())
}

pub(super) fn out_of_time() -> ServiceError {
    ServiceError::Timeout(
        "the statement was interrupted at the call's deadline; do less at once".into(),
    )
}

pub(super) fn no_thread() -> ServiceError {
    ServiceError::Failed(
        "no thread could be started for the database; raise the process's limits on threads and memory".into(),
    )
}

pub(super) fn explain(
    failure: Failure,
    shortage: Option<Shortage>,
    limits: &DatabaseLimits,
) -> ServiceError {
    use ServiceError::{Failed, InvalidArgument, LimitExceeded};

    let DatabaseLimits { file_bytes, memory_bytes, value_bytes, .. } = limits;
    let code = failure.code();
    let mut message = match failure {
        Failure::Refused(error) => return error,
        Failure::Sqlite(Error::Empty) => {
            return InvalidArgument("the SQL is empty; give a statement".into());
        }
        Failure::Sqlite(Error::InvalidParameterCount(given, wanted)) => {
            return InvalidArgument(format!(
                "the statement takes {wanted} parameters, not {given}; give one for each placeholder"
            ));
        }
        Failure::Sqlite(Error::SqlInputError { msg, .. }) => msg,
        Failure::Sqlite(other) => other.to_string(),
    };
    text::shorten(&mut message, MAX_MESSAGE_CHARS);
    match (code, shortage) {
        (_, Some(Shortage::Stack)) => {
            LimitExceeded("the statement's views, subqueries and expressions nest too deeply; store a part of it in a table first".into())
        }
        (Some(ErrorCode::DiskFull), Some(Shortage::TemporarySpace)) => {
            LimitExceeded(format!("temporary tables and sorts may take {file_bytes} bytes; work on fewer rows, or add an index"))
        }
        (Some(ErrorCode::DiskFull), Some(Shortage::Disk)) | (Some(ErrorCode::SystemIoFailure), _) => {
            Failed(format!("the database failed: {message}; nothing was changed, so free some disk space and try again"))
        }
        (Some(ErrorCode::DiskFull), None) => LimitExceeded(format!("the database has its limit of {file_bytes} bytes; delete some rows first")),
        (Some(ErrorCode::OutOfMemory), _) => LimitExceeded(format!("the database may use {memory_bytes} bytes of memory; work on fewer or smaller values at once")),
        (Some(ErrorCode::TooBig), _) => LimitExceeded(format!("a value, a row or a statement may have {value_bytes} bytes; split it")),
        (Some(ErrorCode::OperationInterrupted), _) => out_of_time(),
        // This is SQLITE_ERROR.
        (Some(ErrorCode::Unknown), _) => InvalidArgument(format!("the SQL is not valid: {message}")),
        (Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt), _) => {
            Failed(format!("the database is damaged: {message}; restore the plugin's database.sqlite from a backup, or delete it"))
        }
        // rusqlite's message would give the path away.
        (Some(ErrorCode::CannotOpen | ErrorCode::PermissionDenied), _) => {
            let remedy = remedy_or("check the free space and the permissions of the plugin's folder");
            Failed(format!("the database cannot be opened; {remedy}"))
        }
        _ => Failed(format!("the statement failed: {message}")),
    }
}
