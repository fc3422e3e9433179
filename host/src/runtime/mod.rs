//! Compiles plugins and runs them. Nothing here belongs to one user.

mod cache;
mod engine;
mod executable;
pub(crate) mod fault;
mod inspection;
mod memory;
mod program;
mod sandbox;
mod ticker;
mod wasi;

use std::collections::HashMap;
use std::fmt;
use std::future::poll_fn;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

use engine::Capacity;
pub(crate) use executable::Executable;
pub use inspection::{Inspection, UndeclaredImport, Validation};
use program::Compiler;
pub(crate) use program::Program;
pub(crate) use sandbox::Sandbox;
use ticker::Ticker;

use crate::base::blocking;
use crate::{Caller, Error, ErrorKind, PluginKind, Result};

/// Each compilation already spreads over all cores, and a large one takes a gigabyte.
const COMPILATIONS_AT_ONCE: usize = 2;

/// The engine, the instance pool and compiled code. Clone one to share it between hosts.
#[derive(Clone)]
pub struct Runtime(Arc<Inner>);

struct Inner {
    compiler: Compiler,
    compilations: Arc<Semaphore>,
    /// By the binary's hash. Plugins hold the strong references, and the lock makes concurrent
    /// first calls share one compilation.
    programs: Mutex<HashMap<String, Arc<tokio::sync::Mutex<Weak<Program>>>>>,
    capacity: Capacity,
    call_slots: Semaphore,
    resident_slots: Arc<Semaphore>,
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

    /// Sets how many calls run at once, over all hosts. More wait for their turn.
    pub fn call_slots(mut self, slots: u32) -> Self {
        self.capacity.calls = slots.max(1);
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

    /// Builds the runtime.
    pub fn build(self) -> Result<Runtime> {
        let unusable = |error: wasmtime::Error| {
            Error::new(ErrorKind::Usage, format!("the WebAssembly engine cannot start: {error:#}"))
                .with_source(error)
        };
        let (engine, capacity) = engine::start(self.capacity).map_err(unusable)?;
        Ok(Runtime(Arc::new(Inner {
            ticker: Ticker::start(&engine).map_err(|error| unusable(error.into()))?,
            compiler: Compiler::new(
                engine,
                self.cache_dir.map(|dir| cache::DiskCache::new(dir, self.cache_bytes)),
            ),
            compilations: Arc::new(Semaphore::new(COMPILATIONS_AT_ONCE)),
            programs: Mutex::default(),
            call_slots: Semaphore::new(capacity.calls as usize),
            resident_slots: Arc::new(Semaphore::new(capacity.residents as usize)),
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
            capacity: Capacity { calls: 1024, residents: 64, memory_pages: 4096 },
        }
    }

    pub(crate) fn call_slots(&self) -> usize {
        self.0.capacity.calls as usize
    }

    pub(crate) fn memory_pages(&self) -> u64 {
        self.0.capacity.memory_pages
    }

    /// The code for a binary with this hash. `read_binary` runs only if it has to be compiled.
    pub(crate) async fn program(
        &self,
        sha256: &str,
        kind: PluginKind,
        read_binary: impl FnOnce() -> Result<Arc<[u8]>> + Send + 'static,
    ) -> Result<Arc<Program>> {
        let mut known = self.entry(sha256).lock_owned().await;
        if let Some(program) = known.upgrade() {
            return Ok(program);
        }
        let (runtime, hash) = (self.clone(), sha256.to_owned());
        let program = match blocking(move || runtime.0.compiler.cached(&hash, kind)).await {
            Some(program) => program?,
            None => {
                // Move the permit and the lock into the closure, because dropping this future does
                // not stop the compiler.
                let permit = self.0.compilations.clone().acquire_owned().await;
                let (runtime, hash) = (self.clone(), sha256.to_owned());
                let compile = move || {
                    (
                        read_binary()
                            .and_then(|wasm| runtime.0.compiler.compile(&hash, kind, &wasm)),
                        known,
                        permit,
                    )
                };
                let (program, lock, _permit) = blocking(compile).await;
                known = lock;
                program?
            }
        };
        if program.slots > self.0.capacity.calls {
            let message = format!(
                "it takes {} slots, and the runtime has {}; give the runtime more",
                program.slots, self.0.capacity.calls
            );
            return Err(Error::new(ErrorKind::InvalidModule, message));
        }
        let program = Arc::new(program);
        *known = Arc::downgrade(&program);
        Ok(program)
    }

    fn entry(&self, sha256: &str) -> Arc<tokio::sync::Mutex<Weak<Program>>> {
        let mut programs = self.0.programs.lock();
        if !programs.contains_key(sha256) {
            let in_use = |entry: &Arc<tokio::sync::Mutex<Weak<Program>>>| {
                Arc::strong_count(entry) > 1
                    || entry.try_lock().is_ok_and(|program| program.strong_count() > 0)
            };
            programs.retain(|_, entry| in_use(entry));
        }
        programs.entry(sha256.to_owned()).or_default().clone()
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
    /// The future comes pinned because it is large, and taking it by value would copy it.
    pub(crate) async fn supervise<T>(
        &self,
        caller: &Caller,
        mut guest: Pin<&mut impl Future<Output = T>>,
    ) -> Option<T> {
        // The epoch needs to advance only while the guest has the thread, not while it waits.
        let ticking = poll_fn(|context| {
            let _running = self.0.ticker.enter();
            guest.as_mut().poll(context)
        });
        caller.deadline().limit(ticking).await
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runtime").field("capacity", &self.0.capacity).finish_non_exhaustive()
    }
}
