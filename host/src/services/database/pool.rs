//! Runs each plugin's statements on a thread, one at a time, and keeps a few connections open.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::clock::SqlClock;
use super::connection::PluginConnection;
use crate::base::blocking;
use crate::limits::DatabaseLimits;
use crate::registry::Plugin;
use crate::services::Result;
use crate::store::{Store, layout};
use crate::{Caller, PluginId, ServiceError};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
}

pub(super) struct Pool {
    store: Arc<Store>,
    limits: DatabaseLimits,
    clock: SqlClock,
    queues: Mutex<HashMap<PluginId, Arc<Queue>>>,
    /// The longest unused first.
    idle: Mutex<VecDeque<(PluginId, PluginConnection)>>,
}

#[derive(Default)]
struct Queue {
    /// Held by the thread and not by the call, so that a statement which outlasts its call still
    /// keeps its plugin from taking a second thread.
    running: Arc<tokio::sync::Mutex<()>>,
    /// The connection is to be closed when the statement that has it ends.
    closing: AtomicBool,
}

impl Pool {
    pub(super) fn new(store: Arc<Store>, limits: DatabaseLimits, clock: SqlClock) -> Self {
        Self { store, limits, clock, queues: Mutex::default(), idle: Mutex::default() }
    }

    /// Runs `work` on the plugin's connection. Dropping the future interrupts it.
    pub(super) async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        caller: &Caller,
        access: Access,
        work: impl FnOnce(&mut PluginConnection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (this, plugin) = (self.clone(), caller.plugin().clone());
        let queue = self.queues.lock().entry(plugin.id.clone()).or_default().clone();
        let running = queue.running.clone().lock_owned().await;
        let stop = CancellationToken::new();
        let _stop_on_drop = stop.clone().drop_guard();
        blocking(move || {
            let _running = running;
            let mut db = this.connect(&plugin, access, stop)?;
            let result = match access {
                Access::Read => work(&mut db),
                Access::Write => this.write(&mut db, work),
            };
            drop(this.keep(&plugin.id, &queue, db));
            result
        })
        .await
    }

    /// Lets the database grow only as far as the home's quota of disk, if it has one.
    fn write<T>(
        &self,
        db: &mut PluginConnection,
        work: impl FnOnce(&mut PluginConnection) -> Result<T>,
    ) -> Result<T> {
        let bytes_before = self.store.disk_room()?.map(|room| {
            db.limit_growth(room, self.store.over_disk_quota());
            db.disk_bytes()
        });
        let result = work(db);
        db.note_log();
        if let Some(before) = bytes_before {
            self.store.note_disk_use(db.disk_bytes().saturating_sub(before));
        }
        result
    }

    pub(super) fn close(&self, plugin: &PluginId) {
        let mut queues = self.queues.lock();
        match queues.get(plugin) {
            Some(queue) if Arc::strong_count(queue) > 1 => queue.closing.store(true, SeqCst),
            _ => drop(queues.remove(plugin)),
        }
        drop(queues);
        drop(self.take(plugin));
    }

    fn take(&self, plugin: &PluginId) -> Option<PluginConnection> {
        let mut idle = self.idle.lock();
        let position = idle.iter().position(|(owner, _)| owner == plugin)?;
        idle.remove(position).map(|(_, db)| db)
    }

    fn connect(
        &self,
        plugin: &Plugin,
        access: Access,
        stop: CancellationToken,
    ) -> Result<PluginConnection> {
        self.store.check_home_if_due()?;
        let is_intact = |db: &PluginConnection| {
            !db.is_deleted() && (access == Access::Read || !db.has_lost_log())
        };
        // Another process may have purged the plugin and installed it again, unseen by this one.
        if let Some(db) = self.take(&plugin.id).filter(is_intact) {
            db.stop_on(stop);
            return Ok(db);
        }
        // A call that outlives a purge must not bring the folder back.
        if !self.store.is_installed(&plugin.id)? {
            return Err(ServiceError::Failed("the plugin was uninstalled during this call".into()));
        }
        let folder = self.store.plugin_folder(&plugin.id);
        self.store.create_folder(&folder)?;
        PluginConnection::open(folder.join(layout::DATABASE), self.limits, self.clock.clone(), stop)
    }

    /// Gives the connection that has to go, if any, since closing is too slow to do under the lock.
    fn keep(
        &self,
        plugin: &PluginId,
        queue: &Queue,
        db: PluginConnection,
    ) -> Option<PluginConnection> {
        let mut idle = self.idle.lock();
        if queue.closing.swap(false, SeqCst) || !db.is_reusable() {
            return Some(db);
        }
        idle.push_back((plugin.clone(), db));
        let oldest =
            if idle.len() > self.limits.idle_connections { idle.pop_front() } else { None };
        oldest.map(|(_, db)| db)
    }
}
