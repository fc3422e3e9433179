//! One instance of an extension, which runs one callback at a time.

use std::pin::pin;
use std::sync::{Arc, OnceLock};

use chattree_adapter::Fault;
use chattree_wit::host::listeners::PluginError;
use chattree_wit::host::{callbacks, handler};
use futures::future::BoxFuture;
use tokio::sync::{Mutex, OwnedSemaphorePermit};
use tracing::Instrument;
use wasmtime::Store;

use super::Executor;
use crate::caller::CallContext;
use crate::registrations::Registrations;
use crate::registry::Plugin;
use crate::runtime::{Sandbox, fault};
use crate::{Caller, Error, ErrorKind, Result};

pub(crate) struct Activation {
    pub(crate) registrations: Arc<Registrations>,
    pub(super) executor: Arc<Executor>,
    /// Taken out for each callback, and put back only if that returns.
    instance: Mutex<Option<Box<Instance>>>,
    /// Why there is no instance any more.
    end: OnceLock<InstanceEnd>,
    /// Set once it has done useful work, which resets the count of consecutive failures.
    pub(crate) has_served: OnceLock<()>,
}

pub(super) struct Instance {
    pub(super) store: Store<Sandbox>,
    pub(super) handler: handler::Guest,
    pub(super) callbacks: callbacks::Guest,
    /// Declared last, so that the store returns its instance to the pool before the permit is
    /// released.
    _slots: OwnedSemaphorePermit,
}

#[derive(Clone)]
pub(crate) enum InstanceEnd {
    Failed(PluginError),
    /// A callback was cancelled midway, or the instance is being replaced. Neither counts as a
    /// failure.
    Interrupted,
}

impl Activation {
    /// Instantiates the extension; its `activate` has yet to be called.
    pub(crate) async fn new(
        executor: Arc<Executor>,
        registrations: Arc<Registrations>,
    ) -> Result<Arc<Self>> {
        let plugin = &registrations.plugin;
        let (_, program) = executor.executable(&executor.state(plugin), plugin).await?;
        let slots = executor.runtime.reserve_resident(&program)?;
        let caller = executor.gate.caller(plugin.clone(), CallContext::default());
        let mut store = Sandbox::new(&program, executor.services.clone(), caller.clone());
        let exports = executor
            .runtime
            .supervise(&caller, &[&executor.turns], pin!(program.instantiate_extension(&mut store)))
            .await;
        let (handler, callbacks) =
            Sandbox::conclude(&mut store, exports.map(|exports| exports.map_err(Fault::Wasm)))?;
        let instance =
            Mutex::new(Some(Box::new(Instance { store, handler, callbacks, _slots: slots })));
        Ok(Arc::new(Self {
            registrations,
            executor,
            instance,
            end: OnceLock::new(),
            has_served: OnceLock::new(),
        }))
    }

    /// Starts the deadline of one callback. `plugin` is the snapshot whose grants it gets.
    pub(crate) fn caller(&self, plugin: &Arc<Plugin>, context: CallContext) -> Caller {
        let context = CallContext { registrations: Some(self.registrations.clone()), ..context };
        self.executor.gate.caller(plugin.clone(), context)
    }

    pub(crate) fn end(&self) -> Option<&InstanceEnd> {
        self.end.get()
    }

    /// Waits for the instance and runs guest code on it. Returns `None`, having run nothing, if the
    /// instance had already ended.
    pub(super) async fn enter<T>(
        &self,
        caller: &Caller,
        phase: &str,
        run: impl for<'i> FnOnce(&'i mut Instance) -> BoxFuture<'i, wasmtime::Result<T>>,
    ) -> Result<Option<T>> {
        let mut slot = caller
            .deadline()
            .limit(self.instance.lock())
            .await
            .ok_or_else(|| fault::timed_out_in_queue(caller))?;
        // Restart the deadline, or time spent in a long queue would make a healthy instance time
        // out.
        caller.deadline().restart(caller.plugin().budget.timeout);
        if let Some(instance) = &mut *slot {
            Sandbox::begin(&mut instance.store, caller.clone())?;
        }
        let Some(mut instance) = slot.take() else { return Ok(None) };
        let cancelled = EndOnDrop(self);
        let span = tracing::debug_span!("callback", plugin = caller.plugin_id().as_str(), phase);
        let outcome = self
            .executor
            .runtime
            .supervise(caller, &[&self.executor.turns], pin!(run(&mut instance).instrument(span)))
            .await;
        let result = Sandbox::conclude(
            &mut instance.store,
            outcome.map(|outcome| outcome.map_err(Fault::Wasm)),
        );
        std::mem::forget(cancelled);
        match &result {
            Ok(_) => *slot = Some(instance),
            Err(error) => {
                // The cause is passed on to logs and other sessions, so leave out its text if that
                // could quote a device notification or a restricted session.
                let is_private =
                    caller.context().ephemeral || caller.session().details().restricted;
                let cause = if is_private {
                    format!("{} in a private call", error.kind().code())
                } else {
                    error.to_string()
                };
                self.mark_ended(InstanceEnd::Failed(PluginError {
                    phase: phase.to_owned(),
                    cause,
                }));
            }
        }
        result.map(Some)
    }

    /// Waits until the callback that is running has returned, or for as long as one may take.
    pub(crate) async fn wait_until_free(&self) {
        let _ =
            tokio::time::timeout(self.registrations.plugin.budget.timeout, self.instance.lock())
                .await;
    }

    fn mark_ended(&self, end: InstanceEnd) {
        self.end.get_or_init(|| end);
        self.registrations.mailbox.wake.notify_one();
    }

    /// Waits for the callback that is running, and drops the instance.
    pub(crate) async fn discard(&self) {
        self.mark_ended(InstanceEnd::Interrupted);
        self.instance.lock().await.take();
    }

    pub(crate) fn restarting(&self) -> Error {
        Error::new(
            ErrorKind::Busy,
            format!("{} is restarting; try again shortly", self.registrations.plugin.id),
        )
    }
}

/// Marks the instance as ended if a callback's future is dropped, because a component that is
/// stopped halfway through a call can never be entered again.
struct EndOnDrop<'a>(&'a Activation);

impl Drop for EndOnDrop<'_> {
    fn drop(&mut self) {
        self.0.mark_ended(InstanceEnd::Interrupted);
    }
}
