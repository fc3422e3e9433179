//! Collects the records of a server's calls, and writes them in batches.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::{Mutex, RwLock};

use crate::store::{CallStore, StoreError};
use crate::{CallRecord, Result, UserId};

/// The most that a killed process loses.
const BATCH_PERIOD: Duration = Duration::from_secs(1);

type Watcher = dyn Fn(&CallRecord) + Send + Sync;

pub(crate) struct CallLog {
    /// Held from taking a batch until it is written, so that a reader sees every call that has ended.
    store: Mutex<CallStore>,
    max_per_user: usize,
    pending: Mutex<Pending>,
    watchers: RwLock<Vec<Weak<Watcher>>>,
}

#[derive(Default)]
struct Pending {
    /// Each has only the calls that the store would keep, so memory and writing are bounded at any rate.
    by_user: HashMap<Option<UserId>, VecDeque<CallRecord>>,
    has_writer: bool,
}

/// Keeps a watcher of [`Host::watch_calls`](crate::Host::watch_calls) until it is dropped.
#[must_use = "the watcher is removed when this is dropped"]
pub struct CallWatch {
    _watcher: Arc<Watcher>,
}

impl CallLog {
    pub(crate) fn new(store: CallStore) -> Arc<Self> {
        Arc::new(Self {
            max_per_user: store.limits.calls,
            store: Mutex::new(store),
            pending: Mutex::default(),
            watchers: RwLock::default(),
        })
    }

    pub(crate) fn watch(&self, watcher: Arc<Watcher>) -> CallWatch {
        let mut watchers = self.watchers.write();
        watchers.retain(|other| other.strong_count() > 0);
        watchers.push(Arc::downgrade(&watcher));
        CallWatch { _watcher: watcher }
    }

    pub(super) fn is_used(&self) -> bool {
        self.max_per_user > 0 || !self.watchers.read().is_empty()
    }

    pub(super) fn show_to_watchers(&self, record: &CallRecord) {
        self.watchers.read().iter().filter_map(Weak::upgrade).for_each(|watcher| watcher(record));
    }

    pub(super) fn keep(self: &Arc<Self>, record: CallRecord) {
        if self.max_per_user == 0 {
            return;
        }
        let mut pending = self.pending.lock();
        let calls = pending.by_user.entry(record.user.clone()).or_default();
        let oldest = if calls.len() == self.max_per_user { calls.pop_front() } else { None };
        calls.push_back(record);
        if !pending.has_writer {
            let log = Arc::downgrade(self);
            let thread = std::thread::Builder::new().name("chattree-calls".into());
            pending.has_writer = thread.spawn(move || write_until_quiet(&log)).is_ok();
        }
        drop((pending, oldest));
    }

    /// Blocks until the calls that have ended are in the store.
    pub(crate) fn flush(&self) {
        let store = self.store.lock();
        let batch = std::mem::take(&mut self.pending.lock().by_user);
        if !batch.is_empty()
            && let Err(error) = store.add(batch)
        {
            store.discard_if_damaged(&error);
            tracing::warn!("some calls are missing from the record: {error}");
        }
    }

    /// Flushes, and then uses the store. It gets a second try if the first has found it damaged.
    pub(crate) fn with_store<T>(
        &self,
        work: impl Fn(&CallStore) -> Result<T, StoreError>,
    ) -> Result<T> {
        self.flush();
        let store = self.store.lock();
        Ok(work(&store).or_else(|error| {
            if store.discard_if_damaged(&error) { work(&store) } else { Err(error) }
        })?)
    }
}

/// It ends after a period without calls, so that an idle host has no thread to wake.
fn write_until_quiet(log: &Weak<CallLog>) {
    loop {
        std::thread::sleep(BATCH_PERIOD);
        let Some(log) = log.upgrade() else { return };
        let mut pending = log.pending.lock();
        if pending.by_user.is_empty() {
            pending.has_writer = false;
            return;
        }
        drop(pending);
        log.flush();
    }
}

impl Drop for CallLog {
    fn drop(&mut self) {
        self.flush();
    }
}

impl fmt::Debug for CallWatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallWatch").finish_non_exhaustive()
    }
}
