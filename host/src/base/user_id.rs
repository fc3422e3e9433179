//! The name of one of a server's users.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;
use std::sync::Arc;

use super::{Error, ErrorKind};

const MAX_CHARS: usize = 128;

/// Names a user: up to 128 characters, without `/` or control characters, and neither `.` nor `..`. It
/// dereferences to `str`, and is never used as a file name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct UserId(Arc<str>);

impl UserId {
    /// An id that was checked when it was stored.
    pub(crate) fn from_stored(id: &str) -> Self {
        Self(id.into())
    }
}

impl FromStr for UserId {
    type Err = Error;

    fn from_str(id: &str) -> Result<Self, Error> {
        let is_too_long = id.chars().nth(MAX_CHARS).is_some();
        if is_too_long
            || matches!(id, "" | "." | "..")
            || id.contains(|c: char| c == '/' || c.is_control())
        {
            let message = format!(
                "a user's id has 1 to {MAX_CHARS} characters, no / and no control character, and is not . or .."
            );
            return Err(Error::new(ErrorKind::Usage, message));
        }
        Ok(Self(id.into()))
    }
}

impl Deref for UserId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for UserId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
