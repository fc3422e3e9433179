//! Keeps work that blocks from holding up tokio's other tasks.

use std::cell::Cell;
use std::panic::resume_unwind;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Wake, Waker};

use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::task::JoinHandle;

thread_local! {
    static HELD_UNTIL_BLOCKED: Cell<Option<Box<dyn Send>>> = const { Cell::new(None) };
}

/// Runs `work`, and drops `held` when that ends or calls [`off_worker`], whichever comes first.
pub(crate) fn holding_until_blocked<T>(held: Box<dyn Send>, work: impl FnOnce() -> T) -> T {
    HELD_UNTIL_BLOCKED.set(Some(held));
    let value = work();
    HELD_UNTIL_BLOCKED.take();
    value
}

/// Runs work that blocks on a thread of its own. Dropping the future does not stop it.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let span = tracing::Span::current();
    joined(tokio::task::spawn_blocking(move || span.in_scope(work))).await
}

/// What a task gives. Its panic goes on here.
pub(crate) async fn joined<T>(task: JoinHandle<T>) -> T {
    match task.await.map_err(|error| error.try_into_panic()) {
        Ok(value) => value,
        Err(Ok(panic)) => resume_unwind(panic),
        // The tokio runtime is shutting down, and is about to drop this task.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// Runs `wait` on this thread, after handing the worker's other tasks to another thread. It is for
/// code that cannot await, such as a synchronous host call.
///
/// A single-threaded runtime or a `LocalSet` has nowhere to hand its tasks, so they wait too.
pub(crate) fn off_worker<T>(wait: impl FnOnce() -> T) -> T {
    HELD_UNTIL_BLOCKED.take();
    let is_multi_thread = |handle: Handle| handle.runtime_flavor() == RuntimeFlavor::MultiThread;
    match Handle::try_current().is_ok_and(is_multi_thread) && is_on_worker() {
        true => tokio::task::block_in_place(wait),
        false => wait(),
    }
}

/// Runs `work` on `input`, as [`off_worker`] does if reading that takes a millisecond or more.
pub(crate) fn off_worker_if_large<T>(input: &str, work: impl FnOnce() -> T) -> T {
    const LARGE_BYTES: usize = 128 * 1024;
    if input.len() < LARGE_BYTES { work() } else { off_worker(work) }
}

/// `block_in_place` panics in a `LocalSet`, and tokio has no stable way to tell its thread from a
/// worker. But a task that yields is woken later on a worker, and at once on any other thread.
fn is_on_worker() -> bool {
    struct Woken(AtomicBool);

    impl Wake for Woken {
        fn wake(self: Arc<Self>) {
            self.0.store(true, Relaxed);
        }
    }

    let woken = Arc::new(Woken(AtomicBool::new(false)));
    let waker = Waker::from(woken.clone());
    let _ = pin!(tokio::task::yield_now()).poll(&mut Context::from_waker(&waker));
    !woken.0.load(Relaxed)
}
