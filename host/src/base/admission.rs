//! Caps how many calls run, and how many wait.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tokio::sync::{Semaphore, SemaphorePermit};

pub(crate) struct Admission {
    running: Semaphore,
    queued: AtomicUsize,
    max_queued: usize,
}

impl Admission {
    pub(crate) fn new(max_running: usize, max_queued: usize) -> Self {
        let running = Semaphore::new(max_running.clamp(1, Semaphore::MAX_PERMITS));
        Self { running, queued: AtomicUsize::new(0), max_queued }
    }

    /// Waits for a permit, first come first served. Returns `None` if the queue is full.
    pub(crate) async fn enter(&self) -> Option<SemaphorePermit<'_>> {
        if let Ok(permit) = self.running.try_acquire() {
            return Some(permit);
        }
        let ahead = self.queued.fetch_add(1, Relaxed);
        let _queued = QueueGuard(&self.queued);
        if ahead >= self.max_queued {
            return None;
        }
        self.running.acquire().await.ok()
    }
}

/// Decrements the count of queued calls when a call is admitted, refused or cancelled.
struct QueueGuard<'a>(&'a AtomicUsize);

impl Drop for QueueGuard<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}
