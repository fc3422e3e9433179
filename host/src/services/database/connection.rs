//! One plugin's connection: its limits, and the cleanup after each use.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use tokio_util::sync::CancellationToken;

use super::clock::SqlClock;
use super::errors::{self, Failure};
use super::meter::{self, Meter, Shortage};
use super::policy::{self, Change, Phase, Policy};
use super::{math, stack};
use crate::ServiceError;
use crate::limits::DatabaseLimits;
use crate::services::Result;

/// What the write-ahead log is cut back to. SQLite checkpoints it at about this size.
const WAL_BYTES: u64 = 4 << 20;
const CACHE_BYTES: usize = 2 << 20;
const LOCK_RETRY: Duration = Duration::from_millis(2);

/// SQLite recurses on each of these. The sizes in [`stack`] depend on them.
const DEPTH_LIMITS: [(Limit, i32); 4] = [
    (Limit::SQLITE_LIMIT_EXPR_DEPTH, 1000),
    (Limit::SQLITE_LIMIT_COMPOUND_SELECT, 500),
    (Limit::SQLITE_LIMIT_TRIGGER_DEPTH, 32),
    (Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 5_000),
];

pub(super) struct PluginConnection {
    pub(super) sqlite: Sqlite,
    pub(super) policy: Arc<Mutex<Policy>>,
    pub(super) limits: DatabaseLimits,
    path: PathBuf,
    clock: SqlClock,
    meter: Meter,
    page_bytes: usize,
    quota_pages: usize,
    /// What to say when the database is full, if the home's quota is what has stopped it.
    home_is_full: Option<ServiceError>,
    /// Whether the write-ahead log has been seen to hold something.
    has_logged: bool,
}

/// A connection, which is closed on the kind of stack that its statements ran on: closing recurses
/// through virtual tables that read one another.
pub(super) struct Sqlite {
    /// None only while it is dropped.
    connection: Option<Connection>,
    is_hooked: bool,
}

impl Deref for Sqlite {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.connection.as_ref().expect("the connection is open until it is dropped")
    }
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        let connection = self.connection.take();
        // If no thread can be started, dropping the closure closes it here.
        let _ = with_enough_stack(self.is_hooked, move || {
            drop(connection);
            Ok(())
        });
    }
}

/// Runs `work` on this thread if the allocator hook guards its stack, and otherwise on a thread whose
/// stack needs no guard.
fn with_enough_stack<T: Send>(
    is_hooked: bool,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    if is_hooked {
        work()
    } else {
        stack::unmetered(work).unwrap_or_else(|| Err(errors::no_thread()))
    }
}

impl PluginConnection {
    pub(super) fn open(
        path: PathBuf,
        limits: DatabaseLimits,
        clock: SqlClock,
        stop: CancellationToken,
    ) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE
            | OpenFlags::SQLITE_OPEN_CREATE
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let policy = Arc::new(Mutex::new(Policy::new(stop)));
        let (mut meter, file_system) = (Meter::new(&limits), meter::file_system());
        let is_hooked = meter::is_allocator_hooked();
        let (connection, page_bytes) = with_enough_stack(is_hooked, || {
            // Configuring reads the schema, whose views and triggers may nest deeply.
            let open = || {
                let mut sqlite = Connection::open_with_flags_and_vfs(&path, flags, file_system)?;
                policy::enforce(&mut sqlite, &policy, LOCK_RETRY)?;
                math::define(&sqlite)?;
                let page_bytes = configure(&sqlite, &limits, &policy)?;
                Ok((sqlite, page_bytes))
            };
            measure_with_retry(&mut meter, is_hooked, open)
                .map_err(|failure| errors::explain(failure, meter.shortage(), &limits))
        })?;
        let sqlite = Sqlite { connection: Some(connection), is_hooked };
        Ok(Self {
            sqlite,
            policy,
            limits,
            path,
            clock,
            meter,
            page_bytes,
            quota_pages: pages(limits.file_bytes, page_bytes),
            home_is_full: None,
            has_logged: false,
        })
    }

    /// Lets its file grow by `room` at most, which may be negative, and then fails with `refusal`.
    pub(super) fn limit_growth(&mut self, room: i64, refusal: ServiceError) {
        let bytes = self.file_bytes().saturating_add_signed(room);
        let bytes = usize::try_from(bytes).unwrap_or(usize::MAX).min(self.limits.file_bytes);
        self.home_is_full = (bytes < self.limits.file_bytes).then_some(refusal);
        let allowed = pages(bytes, self.page_bytes);
        if std::mem::replace(&mut self.quota_pages, allowed) != allowed {
            self.set_max_pages(allowed);
        }
    }

    /// With its write-ahead log.
    pub(super) fn disk_bytes(&self) -> u64 {
        self.file_bytes() + self.log_bytes().unwrap_or(0)
    }

    fn file_bytes(&self) -> u64 {
        self.path.metadata().map_or(0, |it| it.len())
    }

    pub(super) fn note_log(&mut self) {
        self.has_logged = self.has_logged || self.log_bytes() > Some(0);
    }

    /// Whether its write-ahead log has been deleted or emptied, so that further writes would be lost.
    pub(super) fn has_lost_log(&self) -> bool {
        self.log_bytes().is_none_or(|bytes| bytes == 0 && self.has_logged)
    }

    fn log_bytes(&self) -> Option<u64> {
        std::fs::metadata(self.path.with_extension("sqlite-wal")).ok().map(|it| it.len())
    }

    pub(super) fn stop_on(&self, stop: CancellationToken) {
        self.policy.lock().stop = stop;
    }

    pub(super) fn read<T: Send>(
        &mut self,
        work: impl Fn(&Self) -> Result<T, Failure> + Sync,
    ) -> Result<T> {
        let work = &work;
        with_enough_stack(self.sqlite.is_hooked, || {
            self.attempt(false, work).map_err(|failure| self.explain(failure))
        })
    }

    pub(super) fn write<T: Send>(
        &mut self,
        work: impl Fn(&Self) -> Result<T, Failure> + Sync,
    ) -> Result<T> {
        let work = &work;
        with_enough_stack(self.sqlite.is_hooked, || self.write_within_quota(work))
    }

    fn write_within_quota<T: Send>(
        &mut self,
        work: &(impl Fn(&Self) -> Result<T, Failure> + Sync),
    ) -> Result<T> {
        let mut result = self.attempt(true, work);
        // Deleting can take new pages, for a trigger or a full-text index, so it may exceed the
        // quota by a quarter.
        if result.as_ref().is_err_and(|failure| failure.code() == Some(ErrorCode::DiskFull))
            && self.meter.shortage().is_none()
            && self.policy.lock().change == Some(Change::Delete)
        {
            self.set_max_pages(self.quota_pages + self.quota_pages / 4 + 16);
            result = self.attempt(true, work);
            self.set_max_pages(self.quota_pages);
        }
        self.truncate_wal();
        result.map_err(|failure| self.explain(failure))
    }

    /// Runs the plugin's statements under the meter.
    fn attempt<T: Send>(
        &mut self,
        may_write: bool,
        work: &(impl Fn(&Self) -> Result<T, Failure> + Sync),
    ) -> Result<T, Failure> {
        let (mut meter, is_hooked) = (self.meter, self.sqlite.is_hooked);
        // A connection can go to another thread, but not be shared with one.
        let this = &mut *self;
        let result = measure_with_retry(&mut meter, is_hooked, move || this.run(may_write, work));
        self.meter = meter;
        result
    }

    /// Leaves no transaction open.
    fn run<T>(
        &self,
        may_write: bool,
        work: &impl Fn(&Self) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let _clock = self.clock.enter();
        self.policy.lock().begin(may_write);
        let result = work(self);
        self.policy.lock().phase = Phase::Cleanup;
        meter::without_limit(|| self.recover(result.as_ref().err()));
        result
            .map_err(|failure| self.policy.lock().refusal.take().map_or(failure, Failure::Refused))
    }

    fn recover(&self, failure: Option<&Failure>) {
        if !self.sqlite.is_autocommit() {
            self.run_cleanup("ROLLBACK");
        }
        if failure.and_then(Failure::code) == Some(ErrorCode::OutOfMemory) {
            self.sqlite.flush_prepared_statement_cache();
            self.run_cleanup("PRAGMA shrink_memory");
        }
    }

    fn explain(&self, failure: Failure) -> ServiceError {
        match (failure.code(), self.meter.shortage(), &self.home_is_full) {
            (Some(ErrorCode::DiskFull), None, Some(refusal)) => refusal.clone(),
            (_, shortage, _) => errors::explain(failure, shortage, &self.limits),
        }
    }

    fn set_max_pages(&mut self, pages: usize) {
        self.run_cleanup_metered(&format!("PRAGMA max_page_count = {pages}"));
    }

    /// Truncates a large write-ahead log now. `journal_size_limit` would wait for the next commit,
    /// which may never come.
    fn truncate_wal(&mut self) {
        let journal = self.path.with_extension("sqlite-wal");
        if journal.metadata().is_ok_and(|journal| journal.len() > 2 * WAL_BYTES) {
            self.run_cleanup_metered("PRAGMA wal_checkpoint(TRUNCATE)");
        }
    }

    fn run_cleanup_metered(&mut self, sql: &str) {
        let mut meter = self.meter;
        meter.resume(|| meter::without_limit(|| self.run_cleanup(sql)));
        self.meter = meter;
    }

    fn run_cleanup(&self, sql: &str) {
        if let Err(error) = self.sqlite.execute_batch(sql) {
            tracing::warn!("{sql} failed on {}: {error}", self.path.display());
        }
    }

    /// False if a rollback failed. Closing the connection then rolls back.
    pub(super) fn is_reusable(&self) -> bool {
        self.sqlite.is_autocommit()
    }

    /// Whether the file was deleted or replaced while open, which only Unix allows.
    pub(super) fn is_deleted(&self) -> bool {
        cfg_select! {
            unix => {{
                let mut moved = 0;
                self.sqlite.file_control(Some(c"main"), rusqlite::FileControl::HasMoved(&mut moved)).is_err() || moved != 0
            }}
            _ => false,
        }
    }
}

/// Runs `work` under the meter, from within [`with_enough_stack`]. If it nests too deeply for an
/// ordinary thread, it gets another try on a larger stack.
fn measure_with_retry<T: Send>(
    meter: &mut Meter,
    is_hooked: bool,
    mut work: impl FnMut() -> Result<T, Failure> + Send,
) -> Result<T, Failure> {
    if !is_hooked {
        return meter.measure_deep(work);
    }
    let result = meter.measure(&mut work);
    if result.is_err() && meter.shortage() == Some(Shortage::Stack) {
        return stack::deep(|| meter.measure_deep(work)).unwrap_or(result);
    }
    result
}

fn pages(bytes: usize, page_bytes: usize) -> usize {
    (bytes / page_bytes).max(1)
}

/// Returns the size of a page.
fn configure(
    sqlite: &Connection,
    limits: &DatabaseLimits,
    policy: &Mutex<Policy>,
) -> rusqlite::Result<usize> {
    sqlite.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    // Switching to WAL fails at once, without waiting, if another process is doing the same.
    while let Err(error) = sqlite.execute_batch("PRAGMA journal_mode = WAL") {
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy)
            || policy.lock().stop.is_cancelled()
        {
            return Err(error);
        }
        std::thread::sleep(LOCK_RETRY);
    }
    let page_bytes: usize = sqlite.pragma_query_value(None, "page_size", |row| row.get(0))?;
    let quota_pages = pages(limits.file_bytes, page_bytes);
    let cache_kib = CACHE_BYTES.min(limits.memory_bytes / 8) / 1024;
    sqlite.execute_batch(&format!(
        "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA temp_store = FILE; PRAGMA cache_size = -{cache_kib};
         PRAGMA journal_size_limit = {WAL_BYTES}; PRAGMA max_page_count = {quota_pages}"
    ))?;
    let value_bytes = limits.value_bytes.try_into().unwrap_or(i32::MAX);
    let others = [
        (Limit::SQLITE_LIMIT_LENGTH, value_bytes),
        (Limit::SQLITE_LIMIT_SQL_LENGTH, value_bytes),
        // The meter sees only the thread that runs the statement.
        (Limit::SQLITE_LIMIT_WORKER_THREADS, 0),
    ];
    for (limit, value) in DEPTH_LIMITS.into_iter().chain(others) {
        sqlite.set_limit(limit, value)?;
    }
    Ok(page_bytes)
}
