//! The data of a wasmtime store: one instance's view of the host, and its limits.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;

use chattree_adapter::Fault;
use wasmtime::{CallHook, Store, Trap, UpdateDeadline};

use super::engine::FUEL_SCALE;
use super::memory::Limiter;
use super::wasi::Wasi;
use super::{Program, fault};
use crate::services::{Imports, Services};
use crate::{Caller, Limits, Result};

/// Reading the clock at every host call would add a tenth to the cost of a cheap one.
const HOST_CALLS_PER_CLOCK_READING: u32 = 16;

pub(crate) struct Sandbox {
    pub(crate) imports: Imports,
    limiter: Limiter,
    legacy: chattree_adapter::State,
    host_calls: u32,
    /// Made at the first WASI call, unless the guest has folders, variables or arguments.
    pub(super) wasi: Option<Box<Wasi>>,
}

impl Sandbox {
    pub(crate) fn new(program: &Program, services: Arc<Services>, caller: Caller) -> Store<Self> {
        let budget = caller.plugin().budget;
        let limiter = Limiter::new(budget.memory_pages);
        let copy_bytes = largest_argument(&services.limits).saturating_add(budget.payload_bytes);
        let max_resources = services.limits.call.wasi_resources;
        let sandbox = Self {
            imports: Imports { services, caller },
            limiter,
            legacy: Default::default(),
            host_calls: 0,
            wasi: None,
        };
        let mut store = Store::new(program.engine(), sandbox);
        if let Some(tasks) = store.concurrent_resource_table() {
            tasks.set_max_capacity(max_resources);
        }
        store.limiter(|sandbox| &mut sandbox.limiter);
        store.set_hostcall_fuel(copy_bytes);
        store.call_hook(|mut store, moment| match moment {
            CallHook::CallingHost => store.data_mut().count_host_call(),
            CallHook::ReturningFromHost if store.data().imports.caller.reads().must_run_again() => {
                Err(Trap::Interrupt.into())
            }
            _ => Ok(()),
        });
        store.epoch_deadline_callback(|store| {
            let caller = &store.data().imports.caller;
            if caller.time_left().is_zero() {
                return Ok(UpdateDeadline::Interrupt);
            }
            // This wakes nobody: `Runtime::supervise` sees the mark, and goes on at the guest's next turn.
            caller.mark_preempted();
            let mut has_paused = false;
            let pause = poll_fn(move |_| match std::mem::replace(&mut has_paused, true) {
                true => Poll::Ready(()),
                false => Poll::Pending,
            });
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(pause)))
        });
        Self::refuel(&mut store);
        store
    }

    /// Checks the deadline every few host calls. wasmtime checks the epoch only in loops and at the
    /// start of functions, and a long sequence of host calls may contain neither.
    fn count_host_call(&mut self) -> wasmtime::Result<()> {
        self.host_calls = self.host_calls.wrapping_add(1);
        let is_late = self.host_calls.is_multiple_of(HOST_CALLS_PER_CLOCK_READING)
            && self.imports.caller.time_left().is_zero();
        if is_late { Err(Trap::Interrupt.into()) } else { Ok(()) }
    }

    pub(super) fn was_refused_memory(&self) -> bool {
        self.limiter.refused
    }

    pub(super) fn memory_bytes(&self) -> u64 {
        self.limiter.used_bytes
    }

    /// Whether the guest has called an import, or was given folders or variables.
    pub(super) fn has_used_the_host(&self) -> bool {
        self.wasi.is_some() || self.imports.caller.activity().has_host_calls()
    }

    /// Gives an instance to another caller of the same plugin, and closes what it has open through WASI.
    pub(super) fn hand_over(store: &mut Store<Self>, caller: Caller) {
        let sandbox = store.data_mut();
        (sandbox.wasi, sandbox.imports.caller) = (None, caller);
        store.set_epoch_deadline(1);
    }

    /// Readies a resident instance for its next callback.
    pub(crate) fn begin(store: &mut Store<Self>, caller: Caller) -> Result<()> {
        let sandbox = store.data_mut();
        if let Some(wasi) = &mut sandbox.wasi {
            wasi.set_caller(&caller);
        }
        sandbox.imports.caller = caller;
        sandbox.limiter.refused = false;
        sandbox.review_folders()?;
        Self::refuel(store);
        Ok(())
    }

    fn refuel(store: &mut Store<Self>) {
        store.set_fuel(store.data().initial_fuel()).expect("the engine consumes fuel");
        store.set_epoch_deadline(1);
    }

    fn initial_fuel(&self) -> u64 {
        let fuel = self.imports.caller.plugin().budget.fuel;
        fuel.map_or(u64::MAX, |fuel| fuel.saturating_mul(FUEL_SCALE.into()))
    }

    /// Ends a run of guest code: flushes its output, records its usage and explains any fault.
    /// `outcome` is `None` if the deadline passed.
    pub(crate) fn conclude<T>(
        store: &mut Store<Self>,
        outcome: Option<Result<T, Fault>>,
    ) -> Result<T> {
        let Self { imports: Imports { services, caller }, limiter, wasi, .. } = store.data();
        if let Some(wasi) = wasi {
            wasi.flush();
        }
        let used = store.data().initial_fuel() - store.get_fuel().unwrap_or(0);
        let fuel = used.div_ceil(FUEL_SCALE.into());
        caller.activity().set_fuel(fuel);
        if let Some(trace) = &caller.context().trace {
            trace.set_usage(fuel, limiter.used_bytes);
        }
        let error = match outcome {
            Some(Ok(value)) => return Ok(value),
            Some(Err(fault)) => fault::explain(fault, caller, limiter.refused),
            None => fault::timed_out(caller),
        };
        let error = error.with_denied(caller.denied());
        Err(error.map_message(|message| services.logs.without_secrets(caller.plugin(), message)))
    }
}

/// The size of the largest argument that any service accepts, plus half, so that an argument that
/// is a little too large gets that service's error instead of a trap.
fn largest_argument(limits: &Limits) -> usize {
    let values = [
        limits.database.value_bytes,
        limits.email.send_bytes,
        limits.files.file_bytes,
        limits.http.request_bytes,
        limits.storage.value_bytes,
        limits.websocket.message_bytes,
    ];
    let largest = values.into_iter().fold(16 << 20, usize::max);
    largest.saturating_add(largest / 2)
}

impl chattree_adapter::View for Sandbox {
    type Imports = Imports;

    fn parts(&mut self) -> (&mut Imports, &mut chattree_adapter::State) {
        (&mut self.imports, &mut self.legacy)
    }
}
