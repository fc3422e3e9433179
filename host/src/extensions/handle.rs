//! What a supervisor shares with callers: the extension's last phase, and what it was started with.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::base::CapabilitySet;
use crate::events::ExtensionState;
use crate::execution::{Activation, InstanceEnd};
use crate::registrations::{Registrations, SessionValues};
use crate::registry::Plugin;
use crate::store::Store;
use crate::{Capability, Error, ErrorKind, PluginId};

/// Capabilities that an extension uses to register things in `activate`. Gaining one restarts the
/// extension, so that it can register them.
const REGISTERING: CapabilitySet = {
    use Capability::*;
    CapabilitySet::of(&[
        ToolsRegister,
        HooksSubscribe,
        ContextEnrich,
        CommandsRegister,
        BusPlugin,
        BusRead,
        UiContribute,
        UiThemes,
        UiOverlay,
        CronSchedule,
        ChannelsRegister,
        NotificationsRead,
    ])
};

/// How an extension is doing in this process.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ExtensionStatus {
    /// The extension.
    pub plugin: PluginId,
    /// Its stage.
    pub state: ExtensionState,
    /// Why it is in error.
    pub error: Option<Error>,
    /// Calls of its tools since it was activated.
    pub tool_calls: u64,
    /// Calls of its hooks since it was activated.
    pub hook_calls: u64,
    /// Notices that did not fit its queue since it was activated.
    pub dropped_notices: u64,
}

pub(super) struct SupervisorHandle {
    pub(super) id: PluginId,
    pub(super) status: Mutex<Status>,
    pub(super) values: Arc<Mutex<SessionValues>>,
    /// Wakes the supervisor when a caller is waiting for it to read the registry again.
    pub(super) recheck: Notify,
    pub(super) stop: CancellationToken,
    /// The generation of the settings that the extension was last given.
    pub(super) settings_delivered: AtomicU64,
}

pub(super) struct Status {
    pub(super) phase: Phase,
    /// None until the supervisor has looked at the registry.
    pub(super) start_state: Option<StartState>,
}

#[derive(Clone)]
pub(super) enum Phase {
    Starting,
    Active(Arc<Activation>),
    Stopping,
    Failed(Failure),
}

#[derive(Clone)]
pub(crate) struct Failure {
    pub(crate) error: Error,
    /// The supervisor will try to start it again.
    pub(crate) is_recovering: bool,
    /// What it had registered when it last worked. The `PreToolUse` hooks among these deny the
    /// tools that they match for as long as it is down.
    pub(crate) last: Option<Arc<Registrations>>,
}

/// The code and the grants that an extension was started with.
#[derive(Clone)]
pub(super) struct StartState {
    pub(super) plugin: Arc<Plugin>,
    /// The capabilities that it held, including those that the user allowed during `activate`.
    pub(super) held: CapabilitySet,
    /// `activate` has not succeeded yet. Any new grant may be the one that it lacked, and so is a
    /// reason to try again.
    pub(super) never_activated: bool,
}

impl StartState {
    /// Whether an instance that was started like this can go on, with the plugin as it is `now`.
    pub(super) fn is_valid_for(&self, now: &Arc<Plugin>) -> bool {
        if Arc::ptr_eq(&self.plugin, now) {
            return true;
        }
        let gained = now.grants.held - self.held;
        now.enabled
            && now.sha256 == self.plugin.sha256
            && now.edits == self.plugin.edits
            && now.manifest == self.plugin.manifest
            && now.folders().eq(self.plugin.folders())
            && (now.grants.revoked & self.held).is_empty()
            && (self.plugin.grants.held - now.grants.held).is_empty()
            && if self.never_activated {
                gained.is_empty() && now.domains == self.plugin.domains
            } else {
                (gained & REGISTERING).is_empty()
            }
    }
}

/// What a caller can expect of an extension.
#[derive(Clone)]
pub(crate) enum Availability {
    /// It is starting, stopping or being replaced, which is worth waiting for.
    Changing,
    Active(Arc<Activation>),
    Failed(Failure),
}

impl Availability {
    pub(crate) fn active(self) -> Option<Arc<Activation>> {
        if let Self::Active(activation) = self { Some(activation) } else { None }
    }

    /// What it has registered, or had before it failed.
    pub(crate) fn registrations(&self) -> Option<&Arc<Registrations>> {
        match self {
            Self::Changing => None,
            Self::Active(activation) => Some(&activation.registrations),
            Self::Failed(failure) => failure.last.as_ref(),
        }
    }
}

impl SupervisorHandle {
    pub(super) fn new(id: PluginId) -> Arc<Self> {
        let status = Mutex::new(Status { phase: Phase::Starting, start_state: None });
        Arc::new(Self {
            id,
            status,
            values: Arc::default(),
            recheck: Notify::new(),
            stop: CancellationToken::new(),
            settings_delivered: AtomicU64::new(u64::MAX),
        })
    }

    pub(super) fn has_stale_settings(&self, plugin: &Plugin, store: &Store) -> bool {
        store
            .settings_generation(&plugin.id)
            .is_some_and(|now| now != self.settings_delivered.load(SeqCst))
    }

    pub(super) fn availability(&self, plugin: &Arc<Plugin>) -> Availability {
        let status = self.status.lock();
        if self.stop.is_cancelled()
            || !status
                .start_state
                .as_ref()
                .is_some_and(|start_state| start_state.is_valid_for(plugin))
        {
            return Availability::Changing;
        }
        match &status.phase {
            Phase::Starting | Phase::Stopping => Availability::Changing,
            Phase::Failed(failure) => Availability::Failed(failure.clone()),
            Phase::Active(activation) => match activation.end() {
                None => Availability::Active(activation.clone()),
                Some(InstanceEnd::Interrupted) => Availability::Changing,
                // The supervisor has not yet seen this failure, but is about to record it.
                Some(InstanceEnd::Failed(failure)) => Availability::Failed(Failure {
                    error: Error::new(ErrorKind::Trap, failure.cause.clone()),
                    is_recovering: true,
                    last: Some(activation.registrations.clone()),
                }),
            },
        }
    }
}
