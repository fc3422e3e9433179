//! A file that holds some space back, so that a home on a full disk can be opened and a plugin
//! removed from it: SQLite needs room even to delete.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::layout::RESERVE;
use super::{Result, Store};
use crate::PluginId;

const BYTES: u64 = 1 << 20;
/// What opening the database takes, for the index of its log.
const BYTES_TO_OPEN: u64 = 64 * 1024;

/// Takes back what it can when it is dropped. Drop it after the database has closed, which frees the
/// space that opening took.
pub(super) struct Refill(pub(super) PathBuf);

impl Drop for Refill {
    fn drop(&mut self) {
        // On a full disk this stops short, and the next open goes on.
        let _ =
            File::options().append(true).open(self.0.join(RESERVE)).and_then(|file| grow(&file));
    }
}

/// Brings the reserve to its size, or leaves it as it is if the disk lacks the room.
pub(super) fn fill(home: &Path) -> io::Result<()> {
    let file = File::options().append(true).create(true).open(home.join(RESERVE))?;
    let size = file.metadata()?.len();
    grow(&file).or_else(|_| file.set_len(size))
}

fn grow(mut file: &File) -> io::Result<()> {
    let missing = BYTES.saturating_sub(file.metadata()?.len());
    io::copy(&mut io::repeat(0).take(missing), &mut file).map(drop)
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
    /// another try. The reserve is filled again when the home is closed.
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
