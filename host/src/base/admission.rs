//! Caps how many calls run, and how many and how much waits.

use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};

pub(crate) struct Admission {
    running: Semaphore,
    queued: Mutex<Queued>,
    max_queued: Queued,
}

#[derive(Default)]
struct Queued {
    calls: usize,
    bytes: usize,
}

impl Admission {
    pub(crate) fn new(max_running: usize, max_queued: usize, max_queued_bytes: usize) -> Self {
        Self {
            running: Semaphore::new(max_running.clamp(1, Semaphore::MAX_PERMITS)),
            queued: Mutex::default(),
            max_queued: Queued { calls: max_queued, bytes: max_queued_bytes },
        }
    }

    /// Waits for a permit, first come first served. Returns `None` if the queue is full, or has no room
    /// for an input of so many `bytes`.
    pub(crate) async fn enter(&self, bytes: usize) -> Option<SemaphorePermit<'_>> {
        if let Ok(permit) = self.running.try_acquire() {
            return Some(permit);
        }
        let _place = self.queue(bytes)?;
        self.running.acquire().await.ok()
    }

    fn queue(&self, bytes: usize) -> Option<Place<'_>> {
        let (mut queued, max) = (self.queued.lock(), &self.max_queued);
        let fits =
            queued.calls < max.calls && (queued.calls == 0 || queued.bytes + bytes <= max.bytes);
        fits.then(|| {
            *queued = Queued { calls: queued.calls + 1, bytes: queued.bytes + bytes };
            Place { queued: &self.queued, bytes }
        })
    }
}

/// Leaves the queue when a call is admitted or cancelled.
struct Place<'a> {
    queued: &'a Mutex<Queued>,
    bytes: usize,
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let mut queued = self.queued.lock();
        *queued = Queued { calls: queued.calls - 1, bytes: queued.bytes - self.bytes };
    }
}
