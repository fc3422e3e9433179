//! Makes and drops large instances off their calls' path.
//!
//! Linking an interpreter's modules takes a millisecond, and so does returning its pages. A spare serves
//! one call, as any fresh instance does, and nothing has run in it but its start functions.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use chattree_wit::host::handler;
use tokio::sync::OwnedSemaphorePermit;
use wasmtime::Store;

use super::program::Code;
use super::{Program, Runtime, Sandbox};
use crate::Caller;

/// An instance with less memory costs less to make and drop than to hand to another thread.
const MIN_PAGES: u64 = 64;
/// What a spare may hold while it waits.
const MAX_BYTES: u64 = 64 << 20;
/// An instance that takes more slices of time to start is left to its call.
const MAX_SLICES: usize = 4;
/// Spares leave this many slots to the instances that are being dropped.
const SLOTS_FOR_DROPPING: usize = 4;

/// An instance that is ready for its call.
pub(crate) struct Spare {
    store: Store<Sandbox>,
    handler: handler::Guest,
    /// Declared last, so that the store returns its instance to the pool first.
    _slots: OwnedSemaphorePermit,
}

/// The slots for spares in a pool for so many calls. A command that makes one call has none.
pub(super) fn slots_beside(calls: u32) -> u32 {
    if calls < 256 { 0 } else { 32 }
}

impl Spare {
    /// Hands the instance to a call, which must hold its own room in the pool.
    pub(crate) fn into_parts(mut self, caller: Caller) -> (Store<Sandbox>, handler::Guest) {
        Sandbox::hand_over(&mut self.store, caller);
        (self.store, self.handler)
    }
}

impl Program {
    #[inline]
    pub(crate) fn is_large(&self) -> bool {
        self.initial_pages >= MIN_PAGES
    }
}

impl Runtime {
    /// None if there is no room for another spare.
    pub(crate) fn reserve_spare(&self, program: &Program) -> Option<OwnedSemaphorePermit> {
        let slots = &self.0.spare_slots;
        let has_room = slots.available_permits() >= program.slots as usize + SLOTS_FOR_DROPPING;
        has_room.then(|| slots.clone().try_acquire_many_owned(program.slots).ok())?
    }

    /// Instantiates a program whose start functions are known not to call the host. This blocks.
    pub(crate) fn make_spare(
        &self,
        program: &Program,
        slots: OwnedSemaphorePermit,
        mut store: Store<Sandbox>,
    ) -> Option<Spare> {
        let Code::Component(component) = &program.code else { return None };
        let handler = {
            let (_running, mut context) =
                (self.0.ticker.enter(), Context::from_waker(Waker::noop()));
            let mut start = pin!(component.instantiate(&mut store));
            (0..MAX_SLICES).find_map(|_| match start.as_mut().poll(&mut context) {
                Poll::Ready(handler) => Some(handler.ok()),
                Poll::Pending => None,
            })??
        };
        let is_fit = store.data().memory_bytes() <= MAX_BYTES && !store.data().has_used_the_host();
        is_fit.then_some(Spare { store, handler, _slots: slots })
    }

    /// Moves a used instance from its call's room in the pool to that of the spares, and gives it to
    /// `placeholder`, so that it can be dropped later. If there is no room, it is dropped now.
    pub(crate) fn set_aside(
        &self,
        program: &Program,
        mut store: Store<Sandbox>,
        placeholder: Caller,
    ) -> Option<impl Send + use<>> {
        let slots = self.0.spare_slots.clone().try_acquire_many_owned(program.slots).ok()?;
        Sandbox::hand_over(&mut store, placeholder);
        // A tuple is dropped in this order.
        Some((store, slots))
    }
}
