//! A row for each of the plugins' files, which keeps their quotas exact across processes.

use rusqlite::{OptionalExtension, params};

use super::{Result, Store, Writer};
use crate::limits::FileLimits;
use crate::{PluginId, ServiceError};

impl Store {
    /// A file's owner and size, if the owner is installed.
    pub(crate) fn file(&self, handle: &str) -> Result<Option<(PluginId, u64)>> {
        const SELECT: &str =
            "SELECT plugin, size FROM files JOIN plugins ON id = plugin WHERE handle = ?";
        self.read(|db| {
            Ok(db.prepare_cached(SELECT)?.query_row([handle], |row| row.try_into()).optional()?)
        })
    }

    /// The owner and the handle of each file that was created at `time` or before.
    pub(crate) fn files_created_by(&self, time: i64) -> Result<Vec<(PluginId, String)>> {
        self.read(|db| {
            let mut query =
                db.prepare_cached("SELECT plugin, handle FROM files WHERE created <= ?")?;
            Ok(query.query_map([time], |row| row.try_into())?.collect::<Result<_, _>>()?)
        })
    }
}

impl Writer<'_> {
    /// Counts a new file against the plugin's quota, or refuses it.
    pub(crate) fn add_file(
        self,
        plugin: &PluginId,
        handle: &str,
        size: usize,
        limits: &FileLimits,
    ) -> Result<()> {
        const USAGE: &str = "SELECT count(*), coalesce(sum(size), 0) FROM files WHERE plugin = ?";
        const INSERT: &str = "INSERT INTO files(handle, plugin, size, created) VALUES(?, ?, ?, ?)";
        let (store, now) = (self.store, self.store.clock.millis());
        self.commit(|db| {
            let (used, bytes): (usize, usize) =
                db.query_row(USAGE, [plugin], |row| row.try_into())?;
            let FileLimits { count, total_bytes, keep_days, .. } = *limits;
            if used >= count || bytes + size > total_bytes {
                let message = format!(
                    "a plugin may keep {count} files of {total_bytes} bytes in all; each frees its \
                     room after {keep_days} days"
                );
                return Err(ServiceError::LimitExceeded(message).into());
            }
            store.claim_disk(size as u64)?;
            db.execute(INSERT, params![handle, plugin, size, now])?;
            Ok(())
        })
    }

    pub(crate) fn remove_file(self, handle: &str) -> Result<()> {
        self.commit(|db| {
            Ok(db.execute("DELETE FROM files WHERE handle = ?", [handle]).map(drop)?)
        })
    }
}
