//! The thread that advances wasmtime's epoch, so that running guests yield and see their deadline.
//!
//! It is an OS thread because a guest that spins can starve every tokio worker, timers included.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::{Engine, EngineWeak};

/// How long a guest keeps a worker before other tasks get a turn.
const TICK: Duration = Duration::from_millis(5);

pub(super) struct Ticker {
    shared: Arc<Shared>,
    thread: Thread,
}

#[derive(Default)]
struct Shared {
    running: AtomicUsize,
    parked: AtomicBool,
    stopped: AtomicBool,
}

impl Ticker {
    pub(super) fn start(engines: &[Engine; 2]) -> std::io::Result<Self> {
        let shared = Arc::<Shared>::default();
        let (state, engines) = (shared.clone(), engines.each_ref().map(Engine::weak));
        let handle = thread::Builder::new()
            .name("chattree-epoch".into())
            .spawn(move || state.tick(&engines))?;
        Ok(Self { shared, thread: handle.thread().clone() })
    }

    /// Keeps the epoch advancing until the guard is dropped.
    #[inline]
    pub(super) fn enter(&self) -> impl Drop + '_ {
        self.shared.running.fetch_add(1, SeqCst);
        if self.shared.parked.load(SeqCst) {
            self.thread.unpark();
        }
        Running(&self.shared)
    }
}

impl Shared {
    fn tick(&self, engines: &[EngineWeak]) {
        while !self.stopped.load(SeqCst) {
            // Either `enter` sees `parked` set or this thread sees `running` raised, so no wake-up
            // is lost.
            self.parked.store(true, SeqCst);
            if self.running.load(SeqCst) == 0 {
                thread::park();
            }
            self.parked.store(false, SeqCst);
            thread::sleep(TICK);
            for engine in engines.iter().filter_map(EngineWeak::upgrade) {
                engine.increment_epoch();
            }
        }
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.shared.stopped.store(true, SeqCst);
        self.thread.unpark();
    }
}

struct Running<'a>(&'a Shared);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.running.fetch_sub(1, SeqCst);
    }
}
