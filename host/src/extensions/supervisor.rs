//! An extension's life: activating it, deactivating it, and bringing it back after a failure.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use chattree_wit::host::core::LogLevel;
use chattree_wit::host::listeners::PluginError;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::ExtensionManager;
use super::dependencies::Readiness;
use super::event_loop::{End, EventLoop};
use super::handle::{Failure, Phase, StartState, SupervisorHandle};
use crate::base::CapabilitySet;
use crate::caller::CallContext;
use crate::events::ExtensionState;
use crate::events::new_event;
use crate::execution::Activation;
use crate::registrations::Registrations;
use crate::registry::Plugin;
use crate::{Error, ErrorKind, HostEvent, Result};

pub(super) struct Supervisor {
    pub(super) manager: Arc<ExtensionManager>,
    pub(super) handle: Arc<SupervisorHandle>,
    home_changes: watch::Receiver<()>,
    manager_changes: watch::Receiver<()>,
    /// The generation of the settings when they were last read.
    settings_read: AtomicU64,
}

/// What carries over from one failure to the next attempt.
#[derive(Default)]
struct FailureHistory {
    failures: u32,
    /// The last failure, which the next activation's error callback receives.
    latest: Option<PluginError>,
    last_working: Option<Arc<Registrations>>,
}

impl Supervisor {
    pub(super) fn new(manager: Arc<ExtensionManager>, handle: Arc<SupervisorHandle>) -> Self {
        let (home_changes, manager_changes) =
            (manager.store.signal.subscribe(), manager.changes.subscribe());
        Self {
            manager,
            handle,
            home_changes,
            manager_changes,
            settings_read: AtomicU64::new(u64::MAX),
        }
    }

    pub(super) async fn run(mut self) {
        let mut history = FailureHistory::default();
        while let Some(plugin) = self.current() {
            let mut start_state =
                StartState { held: plugin.grants.held, plugin, never_activated: true };
            self.note_settings(&start_state.plugin);
            match self.manager.dependencies(&start_state.plugin) {
                Ok(Readiness::Ready) => {
                    history = self.run_activation(&mut start_state, history).await
                }
                Ok(_) => {
                    self.set_phase(Phase::Starting, &start_state);
                    self.changed().await;
                }
                Err(error) => {
                    self.set_phase(
                        Phase::Failed(Failure {
                            error,
                            is_recovering: false,
                            last: history.last_working.clone(),
                        }),
                        &start_state,
                    );
                    self.changed().await;
                }
            }
        }
    }

    /// The extension as the registry has it now, if it should be running.
    pub(super) fn current(&self) -> Option<Arc<Plugin>> {
        let found = self
            .manager
            .registry
            .find(&self.handle.id)
            .inspect_err(|error| tracing::warn!("{} stops: {error}", self.handle.id));
        found.ok()?.filter(|plugin| plugin.runs_as_extension() && !self.handle.stop.is_cancelled())
    }

    /// Returns when anything that the extension's state depends on may have changed.
    pub(super) async fn changed(&mut self) {
        self.confirm_settings();
        tokio::select! {
            _ = self.home_changes.changed() => {}
            _ = self.manager_changes.changed() => {}
            () = self.handle.recheck.notified() => {}
            () = self.handle.stop.cancelled() => {}
        }
    }

    fn note_settings(&self, plugin: &Plugin) {
        let generation = self.manager.store.settings_generation(&plugin.id);
        self.settings_read.store(generation.unwrap_or(u64::MAX), SeqCst);
    }

    /// Marks the settings that were last read as delivered, which wakes the calls that wait for
    /// that.
    pub(super) fn confirm_settings(&self) {
        let read = self.settings_read.load(SeqCst);
        if self.handle.settings_delivered.swap(read, SeqCst) != read {
            self.manager.changes.send_replace(());
        }
    }

    pub(super) fn config(&self, plugin: &Plugin) -> Option<Value> {
        self.note_settings(plugin);
        self.manager.executor.services.settings.0.merged(plugin).ok()
    }

    /// Activates the extension, runs it until it ends, and returns when the next attempt is due.
    async fn run_activation(
        &mut self,
        start_state: &mut StartState,
        mut history: FailureHistory,
    ) -> FailureHistory {
        if history.failures == 0 {
            self.set_phase(Phase::Starting, start_state);
        }
        let config = self.config(&start_state.plugin);
        let registrations = Registrations::new(
            start_state.plugin.clone(),
            self.handle.values.clone(),
            &self.manager.executor.services.limits,
        );
        self.manager.directory.insert(&registrations);
        let (error, phase) = match self.activate(registrations.clone(), start_state).await {
            Err(error) => (error, "activate".to_owned()),
            Ok(activation) => {
                registrations.commit();
                start_state.never_activated = false;
                self.set_phase(Phase::Active(activation.clone()), start_state);
                let end = EventLoop::new(self, &activation, start_state, config.clone())
                    .run(history.latest.take())
                    .await;
                let failures =
                    if activation.has_served.get().is_some() { 0 } else { history.failures };
                history =
                    FailureHistory { failures, latest: None, last_working: Some(registrations) };
                match end {
                    End::Failed(PluginError { phase, cause }) => {
                        (Error::new(ErrorKind::Trap, cause), phase)
                    }
                    End::Interrupted => {
                        return self.clean_up(
                            Some(Phase::Starting),
                            start_state,
                            FailureHistory { failures: 0, ..history },
                        );
                    }
                    End::Outdated => {
                        self.deactivate(&activation, start_state).await;
                        return self.clean_up(
                            Some(Phase::Starting),
                            start_state,
                            FailureHistory::default(),
                        );
                    }
                }
            }
        };
        history.failures += 1;
        history.latest = Some(PluginError { phase, cause: error.to_string() });
        let history = self.clean_up(None, start_state, history);
        self.back_off(error, start_state, history).await
    }

    async fn activate(
        &self,
        registrations: Arc<Registrations>,
        start_state: &mut StartState,
    ) -> Result<Arc<Activation>> {
        let executor = &self.manager.executor;
        executor.run_lifecycle(&start_state.plugin, &CallContext::default()).await?;
        let activation = Activation::new(executor.clone(), registrations).await?;
        let caller = activation.caller(&start_state.plugin, CallContext::default());
        let activated = activation.activate(&caller).await;
        start_state.held = caller.held();
        activated.map(|()| activation)
    }

    /// Waits for the extension's dependents to deactivate, and then deactivates it.
    async fn deactivate(&mut self, activation: &Arc<Activation>, start_state: &StartState) {
        self.set_phase(Phase::Stopping, start_state);
        while self.manager.has_running_dependents(&self.handle.id)
            && self.manager_changes.changed().await.is_ok()
        {}
        // `deactivate` runs with the current grants, and not at all after an uninstall.
        if let Ok(Some(plugin)) = self.manager.registry.find(&self.handle.id) {
            EventLoop::new(self, activation, start_state, None).stop_channels(&plugin).await;
            if let Err(error) =
                activation.deactivate(&activation.caller(&plugin, CallContext::default())).await
            {
                self.log(&plugin, LogLevel::Warning, &format!("deactivate failed: {error}"));
            }
        }
        activation.discard().await;
    }

    /// Removes the instance's registrations and closes its sockets, whose ids the next instance
    /// would not know.
    fn clean_up(
        &self,
        phase: Option<Phase>,
        start_state: &StartState,
        history: FailureHistory,
    ) -> FailureHistory {
        self.manager.directory.remove(&self.handle.id);
        self.manager.executor.services.release(&self.handle.id, CapabilitySet::EMPTY);
        if let Some(phase) = phase.filter(|_| self.current().is_some()) {
            self.set_phase(phase, start_state);
        }
        history
    }

    /// Waits until it is time to try again, or until a change gives the extension a fresh start.
    async fn back_off(
        &mut self,
        error: Error,
        start_state: &StartState,
        history: FailureHistory,
    ) -> FailureHistory {
        let limits = self.manager.executor.services.limits.extensions;
        // A retry cannot supply a missing grant, and would only ask the user again.
        let is_recovering =
            history.failures < limits.failures && error.kind() != ErrorKind::PermissionDenied;
        let outlook = if is_recovering {
            "it will be restarted"
        } else {
            "it stays off until its code, grants or settings change"
        };
        self.log(
            &start_state.plugin,
            LogLevel::Error,
            &format!("the extension failed, and {outlook}: {error}"),
        );
        let config = self.config(&start_state.plugin);
        self.set_phase(
            Phase::Failed(Failure { error, is_recovering, last: history.last_working.clone() }),
            start_state,
        );

        let delay = Duration::from_millis(
            limits.restart_delay_ms.saturating_mul(2_u64.saturating_pow(history.failures - 1)),
        );
        let mut delay = std::pin::pin!(tokio::time::sleep(delay));
        loop {
            match self.current().filter(|plugin| start_state.is_valid_for(plugin)) {
                None => return FailureHistory::default(),
                Some(plugin) if self.config(&plugin) != config => {
                    return FailureHistory { failures: 0, ..history };
                }
                Some(_) => tokio::select! {
                    () = &mut delay, if is_recovering => return history,
                    () = self.changed() => {}
                },
            }
        }
    }

    pub(super) fn log(&self, plugin: &Plugin, level: LogLevel, message: &str) {
        self.manager.executor.services.logs.write_for(plugin, level, message, &[]);
    }

    fn set_phase(&self, phase: Phase, start_state: &StartState) {
        let state = phase.state();
        let phase_changed = {
            let mut status = self.handle.status.lock();
            let summary = |phase: &Phase| {
                (
                    phase.state(),
                    if let Phase::Failed(failure) = phase {
                        Some((failure.error.clone(), failure.is_recovering))
                    } else {
                        None
                    },
                )
            };
            let same_snapshot = status
                .start_state
                .as_ref()
                .is_some_and(|old| Arc::ptr_eq(&old.plugin, &start_state.plugin));
            let phase_changed =
                summary(&status.phase) != summary(&phase) || status.start_state.is_none();
            (status.phase, status.start_state) = (phase, Some(start_state.clone()));
            // Every supervisor wakes on `changes` and may then call `set_phase`, so sending without
            // a real change would loop for ever.
            if phase_changed || !same_snapshot {
                self.manager.changes.send_replace(());
            }
            phase_changed
        };
        if phase_changed {
            self.announce(state);
        }
    }

    fn announce(&self, state: ExtensionState) {
        let ExtensionManager { events, directory, clock, .. } = &*self.manager;
        let plugin = self.handle.id.clone();
        let event =
            new_event(clock, &format!("plugin:{}", state.name()), &json!({"pluginId": plugin}));
        directory.publish(event, 0, false, |_| true);
        events.send(HostEvent::ExtensionChanged { plugin, state });
        if matches!(
            state,
            ExtensionState::Active | ExtensionState::Deactivating | ExtensionState::Error
        ) {
            events.send(HostEvent::PluginsChanged);
            events.send(HostEvent::InterfaceChanged);
        }
    }
}

/// Also runs when the tokio runtime drops the task, so that no caller waits for a supervisor that
/// is gone.
impl Drop for Supervisor {
    fn drop(&mut self) {
        self.manager.directory.remove(&self.handle.id);
        self.handle.status.lock().phase = Phase::Stopping;
        self.manager.remove_supervisor(&self.handle.id);
        self.announce(ExtensionState::Inactive);
    }
}
