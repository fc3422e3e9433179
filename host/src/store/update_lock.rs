//! The lock that lets one call of a plugin at a time change its storage, across processes.
//!
//! A mutex queues this process's calls, and the first of them locks the plugin's folder.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{Mutex, OwnedMutexGuard};

use super::{FileLock, Result, Store};
use crate::PluginId;

/// The system cannot wake a task that waits for that, so it polls.
const POLL: Duration = Duration::from_millis(1);
/// After passing the lock among its own calls for this long, a process leaves it free for a few polls.
const LONGEST_STREAK: Duration = Duration::from_millis(100);
const PAUSE: Duration = Duration::from_millis(4);

/// Holds since when this process's calls have had the lock without a pause.
pub(super) type UpdateQueue = Mutex<Instant>;

pub(crate) struct UpdateLock {
    // Fields drop in order, so the next call finds the file free.
    _file: FileLock,
    _queue: OwnedMutexGuard<Instant>,
}

impl Store {
    /// None if another call has the lock or waits for it.
    pub(crate) fn try_lock_updates(&self, plugin: &PluginId) -> Result<Option<UpdateLock>> {
        let Ok(mut queue) = self.update_queue(plugin).try_lock_owned() else { return Ok(None) };
        *queue = Instant::now();
        Ok(self.try_lock_update_file(plugin)?.map(|_file| UpdateLock { _file, _queue: queue }))
    }

    /// Waits for the lock. Dropping the future ends the wait.
    pub(crate) async fn lock_updates(&self, plugin: &PluginId) -> Result<UpdateLock> {
        let mut queue = self.update_queue(plugin).lock_owned().await;
        if queue.elapsed() > LONGEST_STREAK {
            tokio::time::sleep(PAUSE).await;
            *queue = Instant::now();
        }
        loop {
            match self.try_lock_update_file(plugin)? {
                Some(_file) => return Ok(UpdateLock { _file, _queue: queue }),
                None => tokio::time::sleep(POLL).await,
            }
        }
    }

    fn update_queue(&self, plugin: &PluginId) -> Arc<UpdateQueue> {
        self.update_queues.get_or_insert_with(plugin, || Mutex::new(Instant::now()))
    }
}
