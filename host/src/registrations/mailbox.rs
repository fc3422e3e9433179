//! The queue of notices that wait until an extension's current callback has returned.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use chattree_wit::host::types::Event;
use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};

use super::Hook;

/// A `depth` counts the notices in a row that led to this one.
pub(crate) enum Notice {
    Event {
        event: Arc<Event>,
        depth: u8,
        ephemeral: bool,
    },
    /// A hook whose answer nobody waits for.
    Hook {
        hook: Arc<Hook>,
        depth: u8,
    },
    Render {
        widget: String,
        depth: u8,
    },
    /// A marker to wait on. Its sender is dropped once all earlier notices have been handled, or
    /// when the queue is closed.
    Flush {
        _reached: oneshot::Sender<()>,
    },
}

impl Notice {
    fn bytes(&self) -> usize {
        match self {
            Self::Event { event, .. } => event.data.len(),
            Self::Hook { hook, .. } => hook.bytes(),
            Self::Render { .. } | Self::Flush { .. } => 0,
        }
    }
}

pub(crate) struct Mailbox {
    /// None once the activation is over.
    queue: Mutex<Option<VecDeque<Notice>>>,
    /// Changed only while `queue` is locked.
    bytes: AtomicUsize,
    capacity: usize,
    max_bytes: usize,
    dropped: AtomicU64,
    /// Also notified when there is something else for the supervisor to look at.
    pub(crate) wake: Notify,
}

impl Mailbox {
    pub(crate) fn new(capacity: usize, max_bytes: usize) -> Self {
        Self {
            queue: Mutex::new(Some(VecDeque::new())),
            bytes: AtomicUsize::new(0),
            capacity,
            max_bytes,
            dropped: AtomicU64::new(0),
            wake: Notify::new(),
        }
    }

    pub(crate) fn post(&self, notice: Notice) {
        let Some(queue) = &mut *self.queue.lock() else { return };
        let same_render = |other: &Notice| matches!((&notice, other), (Notice::Render { widget: a, .. }, Notice::Render { widget: b, .. }) if a == b);
        let bytes = self.bytes.load(Relaxed);
        let is_full =
            queue.len() >= self.capacity || bytes > 0 && bytes + notice.bytes() > self.max_bytes;
        match notice {
            Notice::Render { .. } if queue.iter().any(same_render) => {}
            Notice::Event { .. } | Notice::Hook { .. } if is_full => {
                self.dropped.fetch_add(1, Relaxed);
            }
            // Renders and flushes ignore the capacity, since there is at most one render for each
            // widget and one flush for each waiter.
            _ => {
                self.bytes.fetch_add(notice.bytes(), Relaxed);
                queue.push_back(notice);
            }
        }
        self.wake.notify_one();
    }

    pub(crate) fn take(&self) -> Option<Notice> {
        let mut queue = self.queue.lock();
        queue
            .as_mut()?
            .pop_front()
            .inspect(|notice| _ = self.bytes.fetch_sub(notice.bytes(), Relaxed))
    }

    pub(crate) fn has_work(&self) -> bool {
        self.queue.lock().iter().flatten().any(|notice| !matches!(notice, Notice::Flush { .. }))
    }

    pub(crate) fn dropped(&self) -> u64 {
        self.dropped.load(Relaxed)
    }

    pub(crate) fn close(&self) {
        *self.queue.lock() = None;
    }
}
