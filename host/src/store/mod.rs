//! A home's state: one SQLite database and a few lock files, which several processes may share.
//!
//! All of the host's own SQL is here, as named operations that are each a whole transaction. Those
//! that read are methods of [`Store`], and never wait for a write. Those that write are methods of
//! [`Writer`], which is the write lock: getting one is the only wait.

mod access;
mod allowed_tools;
mod audit;
mod cache;
mod calls;
mod commit_mark;
mod creations;
mod deliveries;
mod disk;
mod error;
mod events;
mod files;
mod generations;
mod grants;
mod home_lock;
mod imported;
pub(crate) mod layout;
mod locks;
mod mail;
mod migrations;
mod notes;
mod notifications;
mod passages;
mod plugins;
mod presence;
mod readers;
mod reminders;
pub(crate) mod replacement;
mod reserve;
mod settings;
mod sharing;
mod signal;
mod snapshot;
mod storage;
mod tasks;
mod tokens;
mod update_lock;
mod user_tokens;
mod users;
mod vault;
mod webhooks;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, io};

use rusqlite::Connection;
use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};

pub use audit::{AuditAction, AuditEntry};
use cache::Cache;
pub(crate) use calls::CallStore;
pub use calls::{CallRecord, RecordedHostCall};
pub(crate) use deliveries::{Attempt, Delivery, StoredOutcome};
use disk::DiskQuota;
pub(crate) use error::StoreError;
pub(crate) use events::LoggedEvent;
use generations::KnownGeneration;
pub(crate) use grants::Decisions;
pub(crate) use home_lock::HomeLock;
pub(crate) use locks::FileLock;
pub(crate) use mail::MailAccount;
pub(crate) use passages::{ScoredPassage, ScoredSource, Scorer, SourceText};
pub(crate) use plugins::{Claim, Forfeit, Placement, PluginRow};
use presence::Presence;
use readers::Readers;
use reserve::Refill;
pub(crate) use sharing::{SharedPlugin, embed_binaries};
use signal::Signal;
pub(crate) use signal::Watch;
pub(crate) use snapshot::{Snapshot, check_copy};
pub(crate) use tasks::{Firing, ManualRun, ScheduledRun, StoredTask, TaskOrigin};
pub(crate) use tokens::TokenAccount;
pub(crate) use update_lock::UpdateLock;
use update_lock::UpdateQueue;
pub use user_tokens::UserToken;
pub use users::UserChange;
pub(crate) use users::{UserRow, wake_all_users};
pub use vault::SecretKey;
use vault::Vault;
pub(crate) use webhooks::Intake;
use writer::WriteLock;
pub(crate) use writer::Writer;

use crate::base::{PerPlugin, blocking, create_home, create_private_dir};
use crate::{Clock, Limits, PluginId};

/// The longest wait for another process's write. Writes take microseconds, and an install less
/// than a second.
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

type Result<T, E = StoreError> = std::result::Result<T, E>;

pub(crate) struct Store {
    home: PathBuf,
    readers: Readers,
    write_lock: WriteLock,
    presence: Presence,
    generation: KnownGeneration,
    storage: Cache<storage::Entries>,
    settings: Cache<settings::Values>,
    update_queues: PerPlugin<UpdateQueue>,
    vault: Vault,
    clock: Clock,
    max_audit_rows: u32,
    max_events: u32,
    disk_quota: Option<DiskQuota>,
    pub(crate) signal: Signal,
    // These two come last, so that they are dropped after the database has closed.
    _refill: Refill,
    _in_use: HomeLock,
}

impl Store {
    /// A home with a `disk_quota` is a user's. There are many of those, so it holds no space back for a
    /// full disk, and takes fewer descriptors.
    pub(crate) fn open(
        home: &Path,
        key: Option<&SecretKey>,
        clock: Clock,
        limits: &Limits,
        disk_quota: Option<u64>,
    ) -> Result<Self> {
        create_home(home)?;
        let home = home.canonicalize()?;
        let in_use = HomeLock::shared(&home)?;
        presence::require_state(&home)?;
        let path = home.join(layout::STATE);
        let (db, readers) = reserve::open_with_room(&home, || {
            let mut db = Connection::open(&path)?;
            db.busy_timeout(BUSY_TIMEOUT)?;
            migrations::run(&mut db, &home)?;
            Ok((db, Readers::open(path.clone(), if disk_quota.is_some() { 1 } else { 3 })?))
        })?;
        if disk_quota.is_none()
            && let Err(error) = reserve::fill(&home)
        {
            tracing::debug!("no space is held back for a full disk: {error}");
        }
        Ok(Self {
            write_lock: WriteLock::new(db)?,
            readers,
            presence: Presence::new(&home)?,
            generation: KnownGeneration::default(),
            storage: Cache::new(),
            settings: Cache::new(),
            update_queues: PerPlugin::default(),
            vault: Vault::new(key),
            clock,
            max_audit_rows: limits.log.audit_rows,
            max_events: limits.events.replay,
            disk_quota: disk_quota.map(DiskQuota::new),
            signal: Signal::new(home.join(layout::SIGNAL)),
            _refill: Refill(home.clone()),
            home,
            _in_use: in_use,
        })
    }

    pub(crate) fn now(&self) -> jiff::Timestamp {
        self.clock.now()
    }

    pub(crate) fn clock(&self) -> &Clock {
        &self.clock
    }

    pub(crate) fn home(&self) -> &Path {
        &self.home
    }

    /// Holds a plugin's logs, files and database. It is created on first use.
    pub(crate) fn plugin_folder(&self, plugin: &PluginId) -> PathBuf {
        self.home.join(layout::PLUGINS).join(plugin.as_str())
    }

    /// Creates a folder inside the home, unless the home is gone, which that would bring back empty.
    pub(crate) fn create_folder(&self, path: &Path) -> Result<()> {
        self.check_home()?;
        Ok(create_private_dir(path)?)
    }

    /// Frees what is kept in memory for a plugin that is gone.
    pub(crate) fn forget_cached(&self, plugin: &PluginId) {
        self.storage.forget(plugin);
        self.settings.forget(plugin);
        self.update_queues.remove_if_unused(plugin);
    }

    /// Runs operations on a thread, where they read too much for an async worker.
    pub(crate) async fn on_thread<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let store = self.clone();
        blocking(move || work(&store)).await
    }

    /// As [`Self::on_thread`], for one write that may wait for `time_left`.
    pub(crate) async fn write_on_thread<T: Send + 'static>(
        self: &Arc<Self>,
        time_left: Duration,
        write: impl FnOnce(Writer<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let start = Instant::now();
        let time_left = move || time_left.saturating_sub(start.elapsed());
        self.on_thread(move |store| write(store.blocking_writer_within(time_left)?)).await
    }

    /// Records something that has already happened. The write goes on if its call ends meanwhile.
    pub(crate) async fn write_to_completion(
        self: &Arc<Self>,
        write: impl FnOnce(Writer<'_>) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        self.write_on_thread(BUSY_TIMEOUT, write).await
    }

    /// Runs queries on one snapshot of the database.
    fn read<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.readers.run(read)
    }
}

/// Opens a file to lock or signal through, creating it if needed and keeping what it holds.
fn open_shared(path: &Path) -> io::Result<fs::File> {
    fs::File::options().read(true).write(true).create(true).truncate(false).open(path)
}

#[doc(hidden)]
impl ToSql for PluginId {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        self.as_str().to_sql(assign)
    }
}

#[doc(hidden)]
impl FromSql for PluginId {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_str().map(Self::from_stored)
    }
}
