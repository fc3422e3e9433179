//! Passes items to any number of receivers, and bounds what waits for each in count and in bytes.

use std::collections::VecDeque;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::Notify;

/// Never waits: a receiver that falls behind loses its oldest items. Receivers share the items, so
/// together they hold no more than one of them may.
pub(crate) struct Feed<T> {
    inboxes: Mutex<Vec<Weak<Inbox<T>>>>,
    max_items: usize,
    max_bytes: usize,
}

pub(crate) struct Receiver<T>(Arc<Inbox<T>>);

// No code that could panic runs while a queue is half changed.
impl<T> UnwindSafe for Receiver<T> {}
impl<T> RefUnwindSafe for Receiver<T> {}

pub(crate) enum Received<T> {
    Item(Arc<T>),
    /// So many were lost, before those that follow.
    Missed(u64),
}

struct Inbox<T> {
    queue: Mutex<Queue<T>>,
    wake: Notify,
}

struct Queue<T> {
    items: VecDeque<(Arc<T>, usize)>,
    bytes: usize,
    missed: u64,
    is_closed: bool,
}

impl<T> Feed<T> {
    pub(crate) fn new(max_items: usize, max_bytes: usize) -> Self {
        Self { inboxes: Mutex::default(), max_items, max_bytes }
    }

    /// Receives what is sent from now on.
    pub(crate) fn subscribe(&self) -> Receiver<T> {
        let queue = Queue { items: VecDeque::new(), bytes: 0, missed: 0, is_closed: false };
        let inbox = Arc::new(Inbox { queue: Mutex::new(queue), wake: Notify::new() });
        let mut inboxes = self.inboxes.lock();
        inboxes.retain(|other| other.strong_count() > 0);
        inboxes.push(Arc::downgrade(&inbox));
        Receiver(inbox)
    }

    /// The newest item is always kept, however large. `bytes` is asked only if there is a receiver.
    pub(crate) fn send(&self, item: Arc<T>, bytes: impl FnOnce(&T) -> usize) {
        let inboxes = self.inboxes.lock();
        let mut live = inboxes.iter().filter_map(Weak::upgrade).peekable();
        let Some(bytes) = live.peek().map(|_| bytes(&item)) else { return };
        for inbox in live {
            let mut queue = inbox.queue.lock();
            while (queue.items.len() >= self.max_items || queue.bytes + bytes > self.max_bytes)
                && queue.pop().is_some()
            {
                queue.missed += 1;
            }
            queue.items.push_back((item.clone(), bytes));
            queue.bytes += bytes;
            inbox.wake.notify_one();
        }
    }

    /// Ends the receivers that there are, once they have had what was sent.
    pub(crate) fn close(&self) {
        for inbox in self.inboxes.lock().drain(..).filter_map(|inbox| inbox.upgrade()) {
            inbox.queue.lock().is_closed = true;
            inbox.wake.notify_one();
        }
    }
}

impl<T> Drop for Feed<T> {
    fn drop(&mut self) {
        self.close();
    }
}

impl<T> Queue<T> {
    fn pop(&mut self) -> Option<Arc<T>> {
        let (item, bytes) = self.items.pop_front()?;
        self.bytes -= bytes;
        Some(item)
    }
}

impl<T> Receiver<T> {
    /// None once the feed is gone and all has been received. Cancelling it loses nothing.
    pub(crate) async fn next(&mut self) -> Option<Received<T>> {
        tokio::task::coop::consume_budget().await;
        loop {
            let was_closed = self.0.queue.lock().is_closed;
            match self.try_next() {
                None if !was_closed => self.0.wake.notified().await,
                received => return received,
            }
        }
    }

    pub(crate) fn try_next(&mut self) -> Option<Received<T>> {
        let mut queue = self.0.queue.lock();
        match std::mem::take(&mut queue.missed) {
            0 => queue.pop().map(Received::Item),
            missed => Some(Received::Missed(missed)),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.queue.lock().items.is_empty()
    }
}
