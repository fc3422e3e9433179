//! Compiles plugins and runs them. Nothing here belongs to one user.

mod cache;
mod compiler;
mod effort;
mod engine;
mod executable;
mod exports;
pub(crate) mod fault;
mod foreign;
mod functions;
mod inspection;
mod lanes;
mod linking;
mod loading;
mod memory;
mod program;
mod programs;
mod sandbox;
mod spare;
mod ticker;
mod turns;
mod wasi;

use std::fmt;
use std::future::poll_fn;
use std::path::{Path, PathBuf};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::Poll;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

use compiler::Compiler;
pub(crate) use effort::component_types;
use engine::Capacity;
pub(crate) use executable::Executable;
pub(crate) use foreign::ENTRY_SEPARATOR;
#[cfg(test)]
pub(crate) use foreign::{from_json, to_json};
pub(crate) use inspection::reachable_through;
pub use inspection::{Inspection, UndeclaredImport};
use lanes::Lanes;
pub(crate) use linking::WRONG_WORLD;
pub(crate) use program::{Program, invalid};
use programs::Programs;
pub(crate) use programs::{CodeSlot, LoadedProgram};
pub(crate) use sandbox::Sandbox;
pub(crate) use spare::Spare;
use ticker::Ticker;
pub(crate) use turns::Turns;

use crate::base::{descriptors, holding_until_blocked};
use crate::{Caller, Error, ErrorKind, Result};

/// The engine, the instance pool and compiled code. Clone one to share it between hosts.
#[derive(Clone)]
pub struct Runtime(Arc<Inner>);

struct Inner {
    compiler: Compiler,
    lanes: Lanes,
    programs: Programs,
    capacity: Capacity,
    call_slots: Semaphore,
    resident_slots: Arc<Semaphore>,
    spare_slots: Arc<Semaphore>,
    ticker: Ticker,
}

/// Sets up a [`Runtime`].
///
/// By default there is no cache on disk, and the pool has room for 1,024 calls and 64 extensions
/// with up to 4,096 pages of memory each. The pool reserves address space, not memory. Where even
/// that is refused, as under `ulimit -v`, instances are allocated on demand and fewer run at once.
#[derive(Clone, Debug)]
#[must_use]
pub struct RuntimeBuilder {
    cache_dir: Option<PathBuf>,
    cache_bytes: u64,
    loaded_programs: usize,
    pagemap_scan: bool,
    capacity: Capacity,
}

impl RuntimeBuilder {
    /// Keeps compiled code in `dir`, from one process to the next. It holds native code, so it is
    /// used only if nobody else can write to it. A cache that fails is skipped.
    pub fn cache_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.cache_dir = Some(dir.into());
        self
    }

    /// Caps the cache, at 2 GiB by default. The entries that were used longest ago go first.
    pub fn cache_bytes(mut self, bytes: u64) -> Self {
        self.cache_bytes = bytes;
        self
    }

    /// Sets how many different binaries stay ready to run, each of which may keep a descriptor open.
    /// The default is 256, or a quarter of the process's descriptors if that is less. Others are loaded
    /// again at their next call, without compiling.
    pub fn loaded_programs(mut self, count: usize) -> Self {
        self.loaded_programs = count;
        self
    }

    /// Sets how many calls run at once, over all hosts. More wait for their turn.
    pub fn call_slots(mut self, slots: u32) -> Self {
        self.capacity.calls = slots.max(1);
        self.capacity.spares = spare::slots_beside(slots);
        self
    }

    /// Sets how many extensions are resident at once, over all hosts.
    pub fn extension_slots(mut self, slots: u32) -> Self {
        self.capacity.residents = slots;
        self
    }

    /// Sets the size of a slot, in pages of 64 KiB. No host's limits can exceed it.
    pub fn memory_pages(mut self, pages: u64) -> Self {
        self.capacity.memory_pages = pages.clamp(1, 1 << 16);
        self
    }

    /// Lets Linux 6.7 or later say which pages a call has written, so that only those are reset and the
    /// next call finds them in place. Small calls of components take about half as long, and each slot
    /// that has been used keeps up to 4 MiB.
    ///
    /// It is off by default, as it is in wasmtime, because a page that this misses shows one call's
    /// memory to the next. That has happened under swapping, in earlier versions of wasmtime.
    pub fn pagemap_scan(mut self, is_on: bool) -> Self {
        self.pagemap_scan = is_on;
        self
    }

    /// Builds the runtime.
    pub fn build(self) -> Result<Runtime> {
        let unusable = |error: wasmtime::Error| {
            Error::new(ErrorKind::Usage, format!("the WebAssembly engine cannot start: {error:#}"))
                .with_source(error)
        };
        let (engines, capacity) =
            engine::start(self.capacity, self.pagemap_scan).map_err(unusable)?;
        Ok(Runtime(Arc::new(Inner {
            ticker: Ticker::start(&engines).map_err(|error| unusable(error.into()))?,
            compiler: Compiler::new(
                engines,
                self.cache_dir.map(|dir| cache::DiskCache::new(dir, self.cache_bytes)),
            ),
            lanes: Lanes::new(),
            programs: Programs::new(self.loaded_programs),
            call_slots: Semaphore::new(capacity.calls as usize),
            resident_slots: Arc::new(Semaphore::new(capacity.residents as usize)),
            spare_slots: Arc::new(Semaphore::new(capacity.spares as usize)),
            capacity,
        })))
    }
}

impl Runtime {
    /// Starts from the defaults that [`RuntimeBuilder`] lists.
    pub fn builder() -> RuntimeBuilder {
        RuntimeBuilder {
            cache_dir: None,
            cache_bytes: 2 << 30,
            loaded_programs: descriptors::share(),
            pagemap_scan: false,
            capacity: Capacity { calls: 0, residents: 64, spares: 0, memory_pages: 4096 },
        }
        .call_slots(1024)
    }

    pub(crate) fn call_slots(&self) -> usize {
        self.0.capacity.calls as usize
    }

    pub(crate) fn has_half_of_resident_slots_free(&self) -> bool {
        self.0.resident_slots.available_permits() >= self.0.capacity.residents as usize / 2
    }

    pub(crate) fn cache_dir(&self) -> Option<&Path> {
        self.0.compiler.cache.as_ref().map(cache::DiskCache::dir)
    }

    pub(crate) fn memory_pages(&self) -> u64 {
        self.0.capacity.memory_pages
    }

    /// Waits for room in the pool.
    pub(crate) async fn reserve_call(&self, program: &Program) -> Option<SemaphorePermit<'_>> {
        self.0.call_slots.acquire_many(program.slots).await.ok()
    }

    /// Reserves room in the pool for an extension. It fails instead of waiting, because extensions
    /// keep their slots indefinitely.
    pub(crate) fn reserve_resident(&self, program: &Program) -> Result<OwnedSemaphorePermit> {
        self.0.resident_slots.clone().try_acquire_many_owned(program.slots).map_err(|_| {
            let message = format!(
                "all {} slots for extensions are taken; disable one, or give the runtime more",
                self.0.capacity.residents
            );
            Error::new(ErrorKind::Busy, message)
        })
    }

    /// Runs guest code under the caller's deadline, and returns `None` if the deadline passes.
    ///
    /// Each time that it has used up a slice, it waits in `queues`. The future comes pinned because it
    /// is large, and taking it by value would copy it.
    pub(crate) async fn supervise<T>(
        &self,
        caller: &Caller,
        queues: &[&Turns],
        mut guest: Pin<&mut impl Future<Output = T>>,
    ) -> Option<T> {
        let slices = async {
            let mut turn = None;
            loop {
                let slice = poll_fn(|context| {
                    // The epoch needs to advance only while the guest has the thread.
                    let _running = self.0.ticker.enter();
                    let mut run = || guest.as_mut().poll(context);
                    let poll = match turn.take() {
                        Some(turn) => holding_until_blocked(turn, run),
                        None => run(),
                    };
                    match poll {
                        Poll::Pending if caller.take_preempted() => Poll::Ready(None),
                        poll => poll.map(Some),
                    }
                });
                match slice.await {
                    Some(value) => return value,
                    None => turn = Some(Box::pin(turns::wait(queues)).await),
                }
            }
        };
        caller.deadline().limit(pin!(slices)).await
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runtime").field("capacity", &self.0.capacity).finish_non_exhaustive()
    }
}
