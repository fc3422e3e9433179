//! Keeps the next instance of a large plugin ready, once it has been called.

use std::sync::{Arc, Weak};

use chattree_wit::host::handler;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, RwLock, Semaphore};
use wasmtime::Store;

use super::Executor;
use crate::Caller;
use crate::caller::CallContext;
use crate::runtime::{Executable, Program, Sandbox, Spare};

/// So that one of a server's users cannot hold all of the pool's spares.
const SPARES_PER_USER: usize = 4;

/// What one home's plugins share.
pub(crate) struct Spares {
    places: Arc<Semaphore>,
    /// Each thread that makes or drops an instance reads this, since it keeps the home's files open.
    threads: Arc<RwLock<()>>,
}

/// One plugin's spare, in one home.
pub(super) type SpareSlot = Arc<Mutex<NextInstance>>;

#[derive(Default)]
pub(super) enum NextInstance {
    #[default]
    None,
    /// For as long as the thread that makes it holds the other end.
    BeingMade(Weak<()>),
    /// It has the limits that `executable` has, and serves no other.
    Ready { executable: Arc<Executable>, spare: Box<Spare>, _place: OwnedSemaphorePermit },
}

/// Where one call gets its sandboxes, and returns them.
pub(super) struct Sandboxes<'a> {
    pub(super) executor: &'a Executor,
    pub(super) slot: &'a SpareSlot,
    pub(super) executable: &'a Arc<Executable>,
    pub(super) program: &'a Arc<Program>,
    pub(super) caller: &'a Caller,
}

impl Spares {
    pub(super) fn new(is_users_home: bool) -> Self {
        let places = if is_users_home { SPARES_PER_USER } else { Semaphore::MAX_PERMITS };
        Self { places: Arc::new(Semaphore::new(places)), threads: Arc::default() }
    }

    /// Waits for the instances that are being made or dropped.
    pub(crate) async fn settle(&self) {
        drop(self.threads.write().await);
    }

    /// While [`Self::settle`] waits, `work` is dropped instead.
    fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        if let Ok(running) = self.threads.clone().try_read_owned() {
            tokio::task::spawn_blocking(move || {
                work();
                drop(running);
            });
        }
    }
}

impl Sandboxes<'_> {
    /// The spare with its handler, or else a store that has no instance yet.
    pub(super) fn take(&self) -> (Store<Sandbox>, Option<handler::Guest>) {
        match self.program.is_large().then(|| self.take_spare()).flatten() {
            Some(spare) => {
                tracing::trace!("the call took a spare instance");
                let (store, handler) = spare.into_parts(self.caller.clone());
                self.schedule_spare();
                (store, Some(handler))
            }
            None => (self.empty_store(self.caller.clone()), None),
        }
    }

    /// A large instance is dropped on another thread, with nothing of its call left in it but its memory.
    pub(super) fn put_away(&self, store: Store<Sandbox>) {
        if self.program.is_large() {
            self.schedule_spare();
            let Executor { runtime, spares, .. } = self.executor;
            if let Some(used) = runtime.set_aside(self.program, store, self.placeholder_caller()) {
                spares.spawn(move || drop(used));
            }
        }
    }

    fn take_spare(&self) -> Option<Box<Spare>> {
        let mut next = self.slot.lock();
        match std::mem::take(&mut *next) {
            NextInstance::Ready { executable, spare, .. } => {
                Arc::ptr_eq(&executable, self.executable).then_some(spare)
            }
            other => {
                *next = other;
                None
            }
        }
    }

    fn schedule_spare(&self) {
        let (Executor { runtime, spares, .. }, mut next) = (self.executor, self.slot.lock());
        if !next.is_missing() || !self.executable.can_have_spare() {
            return;
        }
        let place = spares.places.clone().try_acquire_owned().ok();
        let Some((_place, slots)) = place.zip(runtime.reserve_spare(self.program)) else { return };
        let maker = Arc::new(());
        *next = NextInstance::BeingMade(Arc::downgrade(&maker));
        let (slot, runtime) = (self.slot.clone(), runtime.clone());
        let (executable, program) = (self.executable.clone(), self.program.clone());
        let store = self.empty_store(self.placeholder_caller());
        spares.spawn(move || {
            let Some(spare) = runtime.make_spare(&program, slots, store).map(Box::new) else {
                return executable.give_up_on_spares();
            };
            let mut next = slot.lock();
            // The slot is emptied when its plugin changes.
            if matches!(&*next, NextInstance::BeingMade(it) if it.as_ptr() == Arc::as_ptr(&maker)) {
                *next = NextInstance::Ready { executable, spare, _place };
            }
        });
    }

    fn empty_store(&self, caller: Caller) -> Store<Sandbox> {
        Sandbox::new(self.program, self.executor.services.clone(), caller)
    }

    /// A caller of the same plugin, in no session.
    fn placeholder_caller(&self) -> Caller {
        self.executor.gate.caller(self.caller.plugin().clone(), CallContext::default())
    }
}

impl NextInstance {
    fn is_missing(&self) -> bool {
        match self {
            Self::None => true,
            Self::BeingMade(maker) => maker.strong_count() == 0,
            Self::Ready { .. } => false,
        }
    }
}
