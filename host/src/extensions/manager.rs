//! The extensions of one host: starting their supervisors, and waiting for them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use chattree_wit::host::core::LogLevel;
use parking_lot::RwLock;
use tokio::sync::{oneshot, watch};

use super::handle::{Phase, SupervisorHandle};
use super::supervisor::Supervisor;
use super::{Availability, ExtensionStatus};
use crate::events::{EventSender, ExtensionState};
use crate::execution::{Activation, Executor};
use crate::registrations::{Directory, Notice, Registrations};
use crate::registry::{Plugin, Registry};
use crate::store::Store;
use crate::{Caller, Clock, Error, ErrorKind, PluginId, Result};

/// The value of `listed` that forces a new listing.
const UNLISTED: u64 = u64::MAX;

pub(crate) struct ExtensionManager {
    pub(crate) directory: Arc<Directory>,
    pub(super) store: Arc<Store>,
    pub(super) registry: Arc<Registry>,
    pub(super) executor: Arc<Executor>,
    pub(super) events: EventSender,
    pub(super) clock: Clock,
    pub(super) handles: RwLock<BTreeMap<PluginId, Arc<SupervisorHandle>>>,
    /// The registry's generation at which every extension had a supervisor.
    listed: AtomicU64,
    /// Notified whenever a phase, or the leadership, changes.
    pub(super) changes: watch::Sender<()>,
    pub(super) is_leader: AtomicBool,
}

impl ExtensionManager {
    pub(crate) fn new(
        directory: Arc<Directory>,
        store: Arc<Store>,
        registry: Arc<Registry>,
        executor: Arc<Executor>,
        events: EventSender,
        clock: Clock,
    ) -> Arc<Self> {
        Arc::new(Self {
            directory,
            store,
            registry,
            executor,
            events,
            clock,
            handles: RwLock::default(),
            listed: AtomicU64::new(UNLISTED),
            changes: watch::Sender::new(()),
            is_leader: AtomicBool::new(false),
        })
    }

    /// Gives each enabled extension a supervisor, on the current tokio runtime.
    pub(crate) fn start_missing(self: &Arc<Self>) -> Result<()> {
        let generation = self.store.registry_generation()?;
        if generation == self.listed.load(SeqCst) {
            return Ok(());
        }
        let mut supervisors = Vec::new();
        {
            // Update `listed` under the lock. Otherwise a call could see the listing as done before
            // the handles are added, and skip those extensions' `PreToolUse` hooks.
            let mut handles = self.handles.write();
            for plugin in self.registry.extensions()? {
                if plugin.enabled && !handles.contains_key(&plugin.id) {
                    let handle = handles
                        .entry(plugin.id.clone())
                        .or_insert(SupervisorHandle::new(plugin.id.clone()));
                    supervisors.push(Supervisor::new(self.clone(), handle.clone()));
                }
            }
            self.listed.store(generation, SeqCst);
        }
        for supervisor in supervisors {
            tokio::spawn(supervisor.run());
        }
        self.changes.send_replace(());
        Ok(())
    }

    /// Makes the next call look for extensions again.
    pub(crate) fn relist(&self) {
        let _handles = self.handles.write();
        self.listed.store(UNLISTED, SeqCst);
    }

    pub(super) fn remove_supervisor(&self, id: &PluginId) {
        let mut handles = self.handles.write();
        handles.remove(id);
        self.listed.store(UNLISTED, SeqCst);
        self.changes.send_replace(());
    }

    /// The availability of every extension that has a supervisor, ordered by id. It does not wait.
    pub(crate) fn availabilities(&self) -> Result<Vec<(Arc<Plugin>, Availability)>> {
        self.availabilities_of(|_| true, false)
    }

    /// With `needs_settings`, an extension that has not yet been given its changed settings counts
    /// as `Changing`.
    fn availabilities_of(
        &self,
        wanted: impl Fn(&Plugin) -> bool,
        needs_settings: bool,
    ) -> Result<Vec<(Arc<Plugin>, Availability)>> {
        let handles: Vec<_> = self.handles.read().values().cloned().collect();
        let mut availabilities = Vec::new();
        for handle in handles {
            match self.registry.find(&handle.id)?.filter(|plugin| plugin.runs_as_extension()) {
                None => handle.recheck.notify_one(),
                Some(plugin) if !wanted(&plugin) => {}
                Some(plugin) => {
                    let has_stale_settings =
                        needs_settings && handle.has_stale_settings(&plugin, &self.store);
                    let availability = if has_stale_settings {
                        Availability::Changing
                    } else {
                        handle.availability(&plugin)
                    };
                    if matches!(availability, Availability::Changing) {
                        handle.recheck.notify_one();
                    }
                    availabilities.push((plugin, availability));
                }
            }
        }
        Ok(availabilities)
    }

    /// Waits until each `wanted` extension is active or has failed, and returns them ordered by id.
    pub(crate) async fn ready(
        self: &Arc<Self>,
        wanted: impl Fn(&Plugin) -> bool,
    ) -> Result<Vec<(Arc<Plugin>, Availability)>> {
        self.wait(wanted, |availability| matches!(availability, Availability::Changing)).await
    }

    /// As [`Self::ready`], but it also waits for those that are recovering.
    pub(crate) async fn recovered(
        self: &Arc<Self>,
        wanted: impl Fn(&Plugin) -> bool,
    ) -> Result<Vec<(Arc<Plugin>, Availability)>> {
        self.wait(wanted, |availability| match availability {
            Availability::Changing => true,
            Availability::Active(_) => false,
            Availability::Failed(failure) => failure.is_recovering,
        })
        .await
    }

    async fn wait(
        self: &Arc<Self>,
        wanted: impl Fn(&Plugin) -> bool,
        is_pending: fn(&Availability) -> bool,
    ) -> Result<Vec<(Arc<Plugin>, Availability)>> {
        let mut changes = None;
        loop {
            self.start_missing()?;
            let availabilities = self.availabilities_of(&wanted, true)?;
            // A supervisor may have exited since `start_missing`. List again, so that its extension
            // is not missed.
            if self.listed.load(SeqCst) == UNLISTED {
                continue;
            }
            if !availabilities.iter().any(|(_, availability)| is_pending(availability)) {
                return Ok(availabilities);
            }
            // Subscribe only when a wait is needed. Then check once more before waiting, so that a
            // change just before the subscription is not missed.
            match &mut changes {
                None => changes = Some(self.changes.subscribe()),
                Some(changes) => drop(changes.changed().await),
            }
        }
    }

    /// Waits until the notices that were queued have been handled, with those that they led to, and
    /// if `with_restarts`, until the extensions that crashed on one are back.
    pub(crate) async fn drain(self: &Arc<Self>, with_restarts: bool) -> Result<()> {
        let activations = async || -> Result<Vec<_>> {
            let availabilities = if with_restarts {
                self.recovered(|_| true).await?
            } else {
                self.availabilities()?
            }
            .into_iter();
            Ok(availabilities.filter_map(|(_, availability)| availability.active()).collect())
        };
        // The depth limit ends chains of notices, so the rounds below are enough. Their bound stops
        // a stream of outside events from keeping the loop going.
        let mut quiet_rounds = 0;
        for _ in 0..=2 * usize::from(self.executor.services.limits.events.depth) + 2 {
            let activations = activations().await?;
            let has_work =
                activations.iter().any(|activation| activation.registrations.mailbox.has_work());
            quiet_rounds = if has_work { 0 } else { quiet_rounds + 1 };
            if quiet_rounds > 2 {
                break;
            }
            for activation in activations {
                let (sender, reached) = oneshot::channel();
                activation.registrations.mailbox.post(Notice::Flush { _reached: sender });
                let _ = reached.await;
            }
        }
        Ok(())
    }

    /// The activations of the extensions that are active now.
    pub(super) fn activations(&self) -> Result<Vec<Arc<Activation>>> {
        Ok(self.availabilities()?.into_iter().filter_map(|(_, it)| it.active()).collect())
    }

    /// An extension's instance, after any restart that is under way, and the plugin as it is now.
    pub(crate) async fn activation(
        self: &Arc<Self>,
        id: &PluginId,
    ) -> Result<(Arc<Plugin>, Arc<Activation>)> {
        match self.recovered(|extension| extension.id == *id).await?.pop() {
            Some((plugin, Availability::Active(activation))) => Ok((plugin, activation)),
            Some((_, Availability::Failed(failure))) => {
                Err(failure.error.map_message(|cause| format!("{id} is not running: {cause}")))
            }
            _ => Err(Error::new(
                ErrorKind::NotFound,
                format!(
                    "{id} is not an extension that runs here; install or load it, and enable it"
                ),
            )),
        }
    }

    /// What an extension has registered. For one that has crashed and will be restarted, what it
    /// had registered before.
    pub(crate) fn registrations(&self, plugin: &Arc<Plugin>) -> Option<Arc<Registrations>> {
        match self.handles.read().get(&plugin.id)?.availability(plugin) {
            Availability::Failed(failure) if !failure.is_recovering => None,
            availability => availability.registrations().cloned(),
        }
    }

    pub(crate) fn statuses(&self) -> Result<Vec<ExtensionStatus>> {
        Ok(self.registry.extensions()?.iter().map(|plugin| self.status(&plugin.id)).collect())
    }

    fn status(&self, plugin: &PluginId) -> ExtensionStatus {
        let phase =
            self.handles.read().get(plugin).map(|handle| handle.status.lock().phase.clone());
        let mut status = ExtensionStatus {
            plugin: plugin.clone(),
            state: ExtensionState::Inactive,
            error: None,
            tool_calls: 0,
            hook_calls: 0,
            dropped_notices: 0,
        };
        status.state = phase.as_ref().map_or(ExtensionState::Inactive, Phase::state);
        match phase {
            Some(Phase::Failed(failure)) => status.error = Some(failure.error),
            Some(Phase::Active(activation)) => {
                let registrations = &activation.registrations;
                status.tool_calls = registrations.tool_calls.load(SeqCst);
                status.hook_calls = registrations.hook_calls.load(SeqCst);
                status.dropped_notices = registrations.mailbox.dropped();
            }
            _ => {}
        }
        status
    }

    pub(super) fn log_failure(&self, caller: &Caller, what: &str, error: &Error) {
        let message = format!("{what} failed: {error}");
        self.executor.services.logs.write(caller, LogLevel::Warning, &message, &[]);
    }

    /// Drops the values and the hooks that belong to a session.
    pub(crate) fn end_session(&self, session: &str) {
        for handle in self.handles.read().values() {
            handle.values.lock().end_session(session);
        }
        for registrations in self.directory.all() {
            registrations
                .items
                .lock()
                .hooks
                .retain(|hook| hook.session.as_deref() != Some(session));
        }
    }

    pub(crate) async fn wait_for_any_supervisor(&self) {
        let mut changes = self.changes.subscribe();
        let is_empty = || self.handles.read().is_empty();
        while is_empty() && changes.changed().await.is_ok() {}
    }

    /// Lets this process run channels and cron jobs until the guard is dropped.
    pub(crate) fn become_leader(self: &Arc<Self>) -> impl Drop + Send + use<> {
        self.set_leader(true);
        Leadership(self.clone())
    }

    fn set_leader(&self, is_leader: bool) {
        self.is_leader.store(is_leader, SeqCst);
        self.changes.send_replace(());
    }

    /// Asks one extension, or all, to deactivate. A later call starts them anew.
    pub(crate) fn stop(&self, plugin: Option<&PluginId>) {
        for handle in
            self.handles.read().values().filter(|handle| plugin.is_none_or(|id| *id == handle.id))
        {
            handle.stop.cancel();
        }
    }

    /// Stops all extensions, and waits until they have deactivated.
    pub(crate) async fn stop_all(&self) {
        self.stop(None);
        let is_done =
            |_: &()| !self.handles.read().values().any(|handle| handle.stop.is_cancelled());
        let mut changes = self.changes.subscribe();
        while !is_done(&()) && changes.changed().await.is_ok() {}
    }
}

impl Phase {
    pub(super) fn state(&self) -> ExtensionState {
        match self {
            Self::Starting => ExtensionState::Activating,
            Self::Active(_) => ExtensionState::Active,
            Self::Stopping => ExtensionState::Deactivating,
            Self::Failed(_) => ExtensionState::Error,
        }
    }
}

struct Leadership(Arc<ExtensionManager>);

impl Drop for Leadership {
    fn drop(&mut self) {
        self.0.set_leader(false);
    }
}
