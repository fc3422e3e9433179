//! How much disk a home takes, and the quota of a user's home.
//!
//! The quota refuses what plugins add. What the host must write to carry on, such as an outcome or a
//! revocation, counts but is never refused.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::Connection;

use super::{Result, Store, layout};
use crate::ServiceError;

/// How long a measurement, with what has been added since, stands for the truth.
const TRUSTED_FOR: Duration = Duration::from_secs(1);

pub(super) struct DiskQuota {
    max_bytes: u64,
    /// When it was last measured, and the bytes in use.
    known: Mutex<Option<(Instant, u64)>>,
}

impl DiskQuota {
    pub(super) fn new(max_bytes: u64) -> Self {
        Self { max_bytes, known: Mutex::default() }
    }

    fn add(&self, bytes: u64) {
        self.known.lock().iter_mut().for_each(|(_, used)| *used += bytes);
    }
}

impl Store {
    /// The host's rows, and each plugin's files, database and logs.
    pub(crate) fn disk_used(&self) -> Result<u64> {
        const FILES: &str = "SELECT coalesce(sum(size), 0) FROM files";
        let listed = self
            .read(|db| Ok(row_bytes(db)? + db.query_row(FILES, [], |row| row.get::<_, u64>(0))?))?;
        let plugins = fs::read_dir(self.home.join(layout::PLUGINS)).into_iter().flatten().flatten();
        let of_plugin = |path: &Path| bytes_in(path) + bytes_in(&path.join(layout::LOGS));
        Ok(listed + plugins.map(|entry| of_plugin(&entry.path())).sum::<u64>())
    }

    /// What the quota leaves, which is negative once it is exceeded. None without a quota.
    pub(crate) fn disk_room(&self) -> Result<Option<i64>> {
        let Some(quota) = &self.disk_quota else { return Ok(None) };
        let known = quota.known.lock().filter(|(time, _)| time.elapsed() < TRUSTED_FOR);
        let used = match known {
            Some((_, used)) => used,
            None => {
                let used = self.disk_used()?;
                quota.known.lock().insert((Instant::now(), used)).1
            }
        };
        Ok(Some(i64::try_from(quota.max_bytes).unwrap_or(i64::MAX).saturating_sub_unsigned(used)))
    }

    /// Counts bytes that have been written already.
    pub(crate) fn note_disk_use(&self, bytes: u64) {
        self.disk_quota.iter().for_each(|quota| quota.add(bytes));
    }

    /// Has the next question measure again, since something may have been deleted.
    pub(crate) fn forget_disk_use(&self) {
        self.disk_quota.iter().for_each(|quota| *quota.known.lock() = None);
    }

    /// Counts bytes that are about to be written, or refuses them.
    pub(super) fn claim_disk(&self, bytes: u64) -> Result<()> {
        let fits = || -> Result<bool> {
            Ok(self.disk_room()?.is_none_or(|room| room.saturating_sub_unsigned(bytes) >= 0))
        };
        if bytes > 0 && !fits()? {
            self.forget_disk_use();
            if !fits()? {
                return Err(self.over_disk_quota().into());
            }
        }
        self.note_disk_use(bytes);
        Ok(())
    }

    pub(crate) fn over_disk_quota(&self) -> ServiceError {
        let max = self.disk_quota.as_ref().map_or(u64::MAX, |quota| quota.max_bytes);
        ServiceError::LimitExceeded(format!(
            "this user's plugins may keep {max} bytes in all; delete some data, purge a plugin, or ask \
             the server's operator for more"
        ))
    }
}

/// The pages of the host's database that are in use.
pub(super) fn row_bytes(db: &Connection) -> Result<u64> {
    const SELECT: &str = "SELECT (page_count - freelist_count) * page_size
                          FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    Ok(db.prepare_cached(SELECT)?.query_row([], |row| row.get(0))?)
}

/// The files directly in `folder`.
fn bytes_in(folder: &Path) -> u64 {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|it| it.metadata().ok()).filter(|it| it.is_file()).map(|it| it.len()).sum()
}
