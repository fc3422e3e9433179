//! Keeps work that blocks from holding up tokio's other tasks.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use tokio::runtime::{Handle, RuntimeFlavor};

/// Runs work that blocks on a thread of its own. Dropping the future does not stop it.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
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
    let is_multi_thread = |handle: Handle| handle.runtime_flavor() == RuntimeFlavor::MultiThread;
    let is_in_task = tokio::task::try_id().is_some();
    // In a `LocalSet`'s task, tokio panics before it calls `wait`, and has no way to ask first. So
    // the attempt is made only where a panic can be caught.
    if !(cfg!(panic = "unwind") && is_in_task && Handle::try_current().is_ok_and(is_multi_thread)) {
        return wait();
    }
    let mut wait = Some(wait);
    let attempt = || tokio::task::block_in_place(|| wait.take().map(|wait| wait()));
    match (catch_unwind(AssertUnwindSafe(attempt)), wait) {
        (_, Some(wait)) => wait(),
        (Ok(value), None) => value.expect("`wait` was taken, so it ran"),
        (Err(panic), None) => resume_unwind(panic),
    }
}
