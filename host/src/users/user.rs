//! What the public API tells about a user.

use std::fmt;
use std::time::SystemTime;

use crate::UserId;
use crate::base::clock::system_time;
use crate::limits::UserLimits;
use crate::store::UserRow;

/// A user as they were when the server was asked.
#[derive(Clone)]
pub struct User {
    pub(super) row: UserRow,
    pub(super) limits: UserLimits,
}

impl User {
    /// Their id.
    pub fn id(&self) -> &UserId {
        &self.row.id
    }

    /// The name of their home's folder. Key what you keep for them by this: it is another after an import,
    /// and for a later user with the same id.
    pub fn home_name(&self) -> &str {
        &self.row.folder
    }

    /// When they were added.
    pub fn created(&self) -> SystemTime {
        system_time(self.row.created)
    }

    /// The IANA name of their time zone. None stands for the server's.
    pub fn time_zone(&self) -> Option<&str> {
        self.row.time_zone.as_deref()
    }

    /// How many of their calls run at once.
    pub fn calls(&self) -> u16 {
        self.limits.calls
    }

    /// What their plugins may keep on the disk.
    pub fn disk_bytes(&self) -> u64 {
        self.limits.disk_bytes
    }

    /// The tokens that their assistant and plugins may use in a day.
    pub fn daily_tokens(&self) -> u64 {
        self.limits.daily_tokens
    }
}

impl fmt::Debug for User {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("User").field("id", self.id()).finish_non_exhaustive()
    }
}
