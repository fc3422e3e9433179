//! Threads with stacks that are large enough for SQLite's recursion.
//!
//! SQLite limits each kind of nesting, but the kinds multiply: each of 1,000 nested views can hold an
//! expression that is 1,000 deep. With the allocator hook, the [meter](super::meter) stops the descent
//! early. Without it, nothing can: SQLite calls neither the authorizer nor the progress handler while
//! it expands views or walks an expression. The stack must then hold all that the limits allow.

use std::iter::successors;
use std::thread;

/// For a statement that the meter stops after 2 MiB. The rest is for the passes that recurse without
/// allocating, some of which take far more stack for each level.
const DEEP_BYTES: usize = 64 << 20;

/// For a statement that nothing stops. An expression can be a million levels deep through views, and
/// as deep again through generated columns, and unoptimised SQLite takes up to 1.5 KiB for a level.
/// This is address space: only the pages that a statement reaches take memory, until its thread ends.
const UNMETERED_BYTES: u64 = 4 << 30;

/// Runs `work` on a stack of [`DEEP_BYTES`]. None if no such thread can be started.
pub(super) fn deep<T: Send>(work: impl FnOnce() -> T + Send) -> Option<T> {
    on_first_available([DEEP_BYTES], work)
}

/// Runs `work` on a stack of [`UNMETERED_BYTES`]. Where the system refuses that much, it takes the
/// largest half, quarter and so on that it can get, down to [`DEEP_BYTES`]. To overflow that, a
/// statement must use over half of the memory that the system would give.
pub(super) fn unmetered<T: Send>(work: impl FnOnce() -> T + Send) -> Option<T> {
    let sizes = successors(Some(UNMETERED_BYTES), |bytes| Some(bytes / 2))
        .filter_map(|bytes| usize::try_from(bytes).ok())
        .take_while(|bytes| *bytes >= DEEP_BYTES);
    on_first_available(sizes, work)
}

fn on_first_available<T: Send>(
    sizes: impl IntoIterator<Item = usize>,
    work: impl FnOnce() -> T + Send,
) -> Option<T> {
    let mut work = Some(work);
    sizes.into_iter().find_map(|bytes| {
        thread::scope(|scope| {
            let builder = thread::Builder::new().name("chattree-sql".into()).stack_size(bytes);
            let thread = builder.spawn_scoped(scope, || work.take().map(|work| work())).ok()?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}
