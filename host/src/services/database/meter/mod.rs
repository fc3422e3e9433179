//! Bounds one connection's memory, temporary files and stack.
//!
//! SQLite limits memory only for the whole process, and temporary files not at all. But a
//! connection works on one thread at a time, so its allocations and writes are charged to a meter
//! in a thread-local. On a thread without a meter, as for the host's store or an application's own
//! connections, nothing is counted or refused.
//!
//! SQLite's limits on nesting also allow more recursion than an ordinary stack holds. It allocates as
//! it descends and unwinds cleanly from a failed allocation, so the meter stops it by refusing memory
//! far down the stack. Without the allocator hook, [`stack`](super::stack) guards against that instead.

mod files;
mod memory;

use std::cell::Cell;

pub(super) use files::file_system;
pub(super) use memory::{hook_allocator, is_allocator_hooked};

use crate::limits::DatabaseLimits;

#[derive(Clone, Copy)]
enum Resource {
    Memory,
    /// Temporary tables, sorts, and VACUUM's copy.
    TemporaryFiles,
    /// The journal that undoes one statement. It has its own, larger quota, since
    /// deleting every row of a full database copies each page here.
    StatementJournal,
}

/// What ran out, where SQLite's error code does not tell.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shortage {
    TemporarySpace,
    Disk,
    Stack,
}

/// How far down any thread's stack SQLite may go. It is a small part of the stack, because some
/// passes over a statement take more of it than those that allocate.
const STACK_BYTES: usize = 128 << 10;
/// The same on a thread from [`stack`](super::stack).
const DEEP_STACK_BYTES: usize = 2 << 20;

#[derive(Clone, Copy)]
pub(super) struct Meter {
    /// The bytes that are left of each [`Resource`].
    room: [i64; 3],
    /// The stack's address where the work began.
    stack_start: usize,
    /// How far from there it may go.
    stack_bytes: usize,
    is_enforced: bool,
    shortage: Option<Shortage>,
}

thread_local! {
    // Constant and without a destructor, so that it can be reached at any point of a thread's life.
    static CURRENT: Cell<Option<Meter>> = const { Cell::new(None) };
}

impl Meter {
    pub(super) fn new(limits: &DatabaseLimits) -> Self {
        let room = [limits.memory_bytes, limits.file_bytes, limits.file_bytes.saturating_mul(2)];
        let room = room.map(|bytes| bytes.try_into().unwrap_or(i64::MAX));
        Self { room, stack_start: 0, stack_bytes: 0, is_enforced: true, shortage: None }
    }

    /// Charges this meter for what SQLite takes during `work`, which must use one connection only.
    pub(super) fn measure<T>(&mut self, work: impl FnOnce() -> T) -> T {
        self.shortage = None;
        self.resume(work)
    }

    /// As [`Self::measure`], for a thread from [`stack`](super::stack), where SQLite may go deeper.
    pub(super) fn measure_deep<T>(&mut self, work: impl FnOnce() -> T) -> T {
        self.shortage = None;
        self.run(DEEP_STACK_BYTES, work)
    }

    /// As [`Self::measure`], but remembers an earlier shortage.
    pub(super) fn resume<T>(&mut self, work: impl FnOnce() -> T) -> T {
        self.run(STACK_BYTES, work)
    }

    fn run<T>(&mut self, stack_bytes: usize, work: impl FnOnce() -> T) -> T {
        /// Takes the meter off the thread after a panic too.
        struct Running<'a>(&'a mut Meter);

        impl Drop for Running<'_> {
            fn drop(&mut self) {
                *self.0 = CURRENT.take().unwrap_or(*self.0);
            }
        }

        CURRENT.set(Some(Self { stack_start: stack_position(), stack_bytes, ..*self }));
        let _running = Running(self);
        work()
    }

    pub(super) fn shortage(&self) -> Option<Shortage> {
        self.shortage
    }
}

/// Counts but refuses nothing during `work`, which must be small or bounded otherwise.
pub(super) fn without_limit<T>(work: impl FnOnce() -> T) -> T {
    adjust(|meter| meter.is_enforced = false);
    let value = work();
    adjust(|meter| meter.is_enforced = true);
    value
}

fn adjust(change: impl FnOnce(&mut Meter)) {
    if let Some(mut meter) = CURRENT.get() {
        change(&mut meter);
        CURRENT.set(Some(meter));
    }
}

/// Whether SQLite has recursed as far as it may. If so, records that as the meter's shortage.
pub(super) fn is_too_deep() -> bool {
    let is_past = |Meter { stack_start, stack_bytes, is_enforced, .. }| {
        is_enforced && stack_start.abs_diff(stack_position()) > stack_bytes
    };
    let is_too_deep = CURRENT.get().is_some_and(is_past);
    if is_too_deep {
        adjust(|meter| meter.shortage = Some(Shortage::Stack));
    }
    is_too_deep
}

fn stack_position() -> usize {
    let marker = 0_u8;
    std::hint::black_box(&raw const marker).addr()
}

fn is_running() -> bool {
    CURRENT.get().is_some()
}

fn has_room(resource: Resource, bytes: i64) -> bool {
    CURRENT
        .get()
        .is_none_or(|meter| bytes <= meter.room[resource as usize].max(0) || !meter.is_enforced)
}

/// A negative amount gives room back.
fn charge(resource: Resource, bytes: i64) {
    adjust(|meter| {
        meter.room[resource as usize] = meter.room[resource as usize].saturating_sub(bytes)
    });
}
