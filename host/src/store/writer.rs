//! The write lock, and how to wait for it without holding up tokio's workers.
//!
//! It has two parts: a mutex on this process's one writing connection, and SQLite's lock on the
//! file. SQLite cannot wake a waiter in another process, and a task must not hold or be handed a
//! lock while it is suspended, so waiters poll.

use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use rusqlite::{Connection, ErrorCode};

use super::{BUSY_TIMEOUT, Result, Store, StoreError, disk};
use crate::base::off_worker;

/// How long a worker waits for another thread's write. That takes microseconds as a rule, which is
/// less than moving the wait elsewhere would cost.
pub(super) const BRIEF_WAIT: Duration = Duration::from_micros(500);
const FIRST_POLL: Duration = Duration::from_millis(1);
const LONGEST_POLL: Duration = Duration::from_millis(16);

pub(super) struct WriteLock {
    db: Mutex<Connection>,
    /// Lets one waiting task poll at a time, however many there are.
    queue: tokio::sync::Mutex<()>,
}

impl WriteLock {
    pub(super) fn new(db: Connection) -> Result<Self> {
        // In WAL mode, NORMAL survives a killed process and stays consistent through a power loss.
        db.execute_batch(
            "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = FAST;
             PRAGMA journal_size_limit = 8388608",
        )?;
        db.set_prepared_statement_cache_capacity(64);
        db.busy_timeout(Duration::ZERO)?;
        Ok(Self { db: Mutex::new(db), queue: Default::default() })
    }

    /// Gives the pages of deleted rows back to the disk.
    pub(super) fn vacuum(&self) -> Result<()> {
        Ok(self.db.lock().execute_batch("VACUUM")?)
    }

    /// Moves the log's pages into the database, so that the next write reuses the log's space.
    pub(super) fn restart_log(&self) -> Result<()> {
        Ok(self.db.lock().query_row("PRAGMA wal_checkpoint(RESTART)", [], |_| Ok(()))?)
    }
}

/// An open write transaction. Each operation consumes it and commits; an error rolls it back.
///
/// It is not `Send`, so no task can keep the lock across an `await`.
pub(crate) struct Writer<'a> {
    pub(super) store: &'a Store,
    db: MutexGuard<'a, Connection>,
    is_metered: bool,
}

impl Store {
    /// Waits for the write lock. Dropping the future, as a call's deadline does, ends the wait.
    pub(crate) async fn writer(&self) -> Result<Writer<'_>> {
        if let Some(writer) = self.try_writer(Duration::ZERO)? {
            return Ok(writer);
        }
        let wait = async {
            let _first_in_line = self.write_lock.queue.lock().await;
            let mut pause = FIRST_POLL;
            loop {
                if let Some(writer) = self.try_writer(BRIEF_WAIT)? {
                    return Ok(writer);
                }
                tokio::time::sleep(pause).await;
                pause = LONGEST_POLL.min(pause * 2);
            }
        };
        // Boxed, because this rare path would otherwise enlarge the future of every write.
        Box::pin(tokio::time::timeout(BUSY_TIMEOUT, wait)).await.unwrap_or(Err(StoreError::Locked))
    }

    /// As [`Self::writer`], for code that cannot await and has no deadline.
    pub(crate) fn blocking_writer(&self) -> Result<Writer<'_>> {
        self.blocking_writer_within(|| BUSY_TIMEOUT)
    }

    /// As [`Self::writer`], for a call's code that cannot await. `time_left` is asked only if there
    /// is a wait.
    #[inline]
    pub(crate) fn blocking_writer_within(
        &self,
        time_left: impl FnOnce() -> Duration,
    ) -> Result<Writer<'_>> {
        match self.try_writer(BRIEF_WAIT)? {
            Some(writer) => Ok(writer),
            None => off_worker(|| self.wait_for_writer(time_left().min(BUSY_TIMEOUT))),
        }
    }

    #[cold]
    fn wait_for_writer(&self, timeout: Duration) -> Result<Writer<'_>> {
        let (start, mut pause) = (Instant::now(), FIRST_POLL);
        let time_left = || timeout.saturating_sub(start.elapsed());
        while !time_left().is_zero() {
            // Staying in the mutex's queue would keep out the tasks, which can only look in briefly.
            if let Some(writer) = self.try_writer(BRIEF_WAIT)? {
                return Ok(writer);
            }
            std::thread::sleep(pause.min(time_left()));
            pause = LONGEST_POLL.min(pause * 2);
        }
        Err(StoreError::Locked)
    }

    /// None if another thread keeps the lock for all of `wait`, or another process has it now.
    fn try_writer(&self, wait: Duration) -> Result<Option<Writer<'_>>> {
        let db = &self.write_lock.db;
        let Some(db) = db.try_lock().or_else(|| db.try_lock_for(wait)) else { return Ok(None) };
        let begun = db.prepare_cached("BEGIN IMMEDIATE").and_then(|mut begin| begin.execute([]));
        match begun {
            Ok(_) => Ok(Some(Writer { store: self, db, is_metered: false })),
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

impl Writer<'_> {
    /// Has the commit refuse rows that the home's quota of disk has no room for.
    pub(super) fn metered(mut self) -> Self {
        self.is_metered = self.store.disk_quota.is_some();
        self
    }

    pub(super) fn commit<T>(self, write: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let before = self.is_metered.then(|| disk::row_bytes(&self.db)).transpose()?;
        let value = write(&self.db)?;
        if let Some(before) = before {
            self.store.claim_disk(disk::row_bytes(&self.db)?.saturating_sub(before))?;
        }
        self.store.check_before_commit()?;
        self.db.prepare_cached("COMMIT")?.execute([])?;
        Ok(value)
    }

    /// As [`Self::commit`], and then wakes the processes that wait for changes.
    pub(super) fn commit_and_signal<T>(
        self,
        write: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        let store = self.store;
        self.commit(write).inspect(|_| store.signal.raise())
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        // SQLite rolls back by itself after some failures, such as a full disk.
        if !self.db.is_autocommit()
            && let Err(error) = self.db.execute_batch("ROLLBACK")
        {
            tracing::warn!("a write to the host's database cannot be rolled back: {error}");
        }
    }
}
