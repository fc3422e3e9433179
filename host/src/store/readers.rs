//! The connections that only read. In WAL mode they see the last commit, whoever is writing.

use std::path::{Path, PathBuf};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use rusqlite::{Connection, OpenFlags};

use super::commit_mark::{CommitMark, WalIndex};
use super::{BUSY_TIMEOUT, Result};
use crate::base::off_worker;

pub(super) struct Readers {
    path: PathBuf,
    first: Mutex<Connection>,
    /// Points into the memory of `first`.
    index: Option<WalIndex>,
    /// Each holds two descriptors and a page cache, so it is opened only when the others are busy.
    more: Vec<Mutex<Option<Connection>>>,
}

impl Readers {
    /// Opens the first connection, so that no later read fails for lack of descriptors.
    /// The database must be in WAL mode.
    #[allow(unsafe_code, reason = "the index is SQLite's memory")]
    pub(super) fn open(path: PathBuf, more: usize) -> Result<Self> {
        let first = connect(&path)?;
        // SAFETY: `connect` has read from it, and it is closed only with `self`. No other connection
        // can leave WAL mode while this one is open.
        let index = unsafe { WalIndex::of(&first) };
        let more = (0..more).map(|_| Mutex::default()).collect();
        Ok(Self { first: Mutex::new(first), index, more, path })
    }

    /// None means that anything may have been committed.
    #[inline]
    pub(super) fn commit_mark(&self) -> Option<CommitMark> {
        self.index.as_ref()?.mark()
    }

    /// The commit mark, unless the log is meant to be empty.
    pub(super) fn mark_if_logged(&self) -> Option<CommitMark> {
        self.index.as_ref()?.mark_if_logged()
    }

    pub(super) fn run<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let idle = self.first.try_lock().map(|db| MutexGuard::map(db, |db| db));
        let mut db = idle
            .or_else(|| self.another())
            .unwrap_or_else(|| MutexGuard::map(off_worker(|| self.first.lock()), |db| db));
        read(&*db.transaction()?)
    }

    /// None if all are busy, or another cannot be opened.
    fn another(&self) -> Option<MappedMutexGuard<'_, Connection>> {
        let mut slot = self.more.iter().find_map(Mutex::try_lock)?;
        if slot.is_none() {
            *slot = connect(&self.path).ok();
        }
        MutexGuard::try_map(slot, Option::as_mut).ok()
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE;
    let db = Connection::open_with_flags(path, flags)?;
    // A reader waits only while another process recovers the log after a crash.
    db.busy_timeout(BUSY_TIMEOUT)?;
    // The query opens the log, which would otherwise take its descriptor at the first read.
    db.execute_batch("PRAGMA query_only = ON; SELECT 1 FROM sqlite_schema WHERE false")?;
    db.set_prepared_statement_cache_capacity(32);
    Ok(db)
}
