//! A file that holds some space back, so that a home on a full disk can be opened and a plugin
//! removed from it: SQLite needs room even to delete.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::layout::RESERVE;
use super::{Result, Store};
use crate::PluginId;

const BYTES: u64 = 1 << 20;
/// What opening the database takes, for the index of its log.
const BYTES_TO_OPEN: u64 = 64 * 1024;

/// Brings the reserve to its size, or leaves it as it is if the disk lacks the room.
pub(super) fn fill(home: &Path) -> io::Result<()> {
    let path = home.join(RESERVE);
    let size = fs::metadata(&path).map_or(0, |metadata| metadata.len());
    if size >= BYTES {
        return Ok(());
    }
    let mut file = File::options().append(true).create(true).open(path)?;
    match io::copy(&mut io::repeat(0).take(BYTES - size), &mut file) {
        Ok(_) => Ok(()),
        Err(_) => file.set_len(size),
    }
}

/// Runs `open`. If that finds the disk full, it gets a little of the reserve and another try.
pub(super) fn open_with_room<T>(home: &Path, open: impl Fn() -> Result<T>) -> Result<T> {
    retry_with(home, BYTES_TO_OPEN, open)
}

fn retry_with<T>(home: &Path, bytes: u64, work: impl Fn() -> Result<T>) -> Result<T> {
    let release = || {
        let file = File::options().write(true).open(home.join(RESERVE))?;
        file.set_len(file.metadata()?.len().saturating_sub(bytes))
    };
    match work() {
        Err(error) if error.is_disk_full() && release().is_ok() => work(),
        result => result,
    }
}

impl Store {
    /// Runs a write that removes a plugin. If that finds the disk full, it gets the whole reserve and
    /// another try. The reserve is filled again when the home is next opened.
    pub(crate) fn with_reserve(&self, remove: impl Fn() -> Result<()>) -> Result<()> {
        retry_with(&self.home, BYTES, remove)
    }

    /// Deletes the bulk of a plugin's rows a few at a time, for a disk that has no room for the log
    /// of one large transaction.
    pub(crate) fn delete_rows_gradually(&self, plugin: &PluginId) -> Result<()> {
        for table in ["deliveries", "outcomes", "storage", "ai_sources"] {
            let delete = format!(
                "DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} WHERE plugin = ? LIMIT 4)"
            );
            loop {
                self.write_lock.restart_log()?;
                let deleted = self.blocking_writer()?.commit(|db| {
                    super::cache::outdate(db, plugin)?;
                    Ok(db.execute(&delete, [plugin])?)
                })?;
                if deleted == 0 {
                    break;
                }
            }
        }
        self.write_lock.restart_log()
    }
}
