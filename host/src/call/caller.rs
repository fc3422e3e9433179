//! Who is calling a service, and what they may do.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::{Deadline, Session, Trace};
use crate::extensions::Registrations;
use crate::permissions::{CapabilitySet, Gate, Needs};
use crate::registry::Plugin;
use crate::{PluginId, ServiceError};

/// The plugin and the conversation on whose behalf a provider is asked.
#[derive(Clone)]
pub struct Caller(Arc<Inner>);

struct Inner {
    plugin: Arc<Plugin>,
    gate: Arc<Gate>,
    /// What it held when the call began.
    held: CapabilitySet,
    circumstances: Circumstances,
    deadline: Deadline,
    progress: Mutex<Progress>,
}

/// What a call brings with it, apart from its input.
#[derive(Clone, Default)]
pub(crate) struct Circumstances {
    pub(crate) session: Session,
    /// The text after the command, kept only for a plugin that may ask for it.
    pub(crate) slash_text: String,
    /// Granted for this call only.
    pub(crate) extra_grants: CapabilitySet,
    /// The call handles a device notification, so nothing of it may reach the disk.
    pub(crate) ephemeral: bool,
    /// How many bus messages in a row led to this call.
    pub(crate) depth: u8,
    pub(crate) trace: Option<Trace>,
    /// Those of the extension whose callback this is.
    pub(crate) registrations: Option<Arc<Registrations>>,
}

impl Circumstances {
    pub(crate) fn in_session(session: &Session) -> Self {
        Self { session: session.clone(), ..Self::default() }
    }
}

#[derive(Default)]
struct Progress {
    asked: CapabilitySet,
    consented: CapabilitySet,
    denied: CapabilitySet,
    host_events: usize,
    last_words: String,
}

impl Caller {
    /// Starts the deadline.
    pub(crate) fn new(plugin: Arc<Plugin>, gate: Arc<Gate>, circumstances: Circumstances) -> Self {
        let held = plugin.grants.held | (circumstances.extra_grants & plugin.grants.declared);
        let deadline = Deadline::after(plugin.budget.timeout);
        Self(Arc::new(Inner {
            plugin,
            gate,
            held,
            circumstances,
            deadline,
            progress: Mutex::default(),
        }))
    }

    /// The plugin's id.
    pub fn plugin_id(&self) -> &PluginId {
        &self.0.plugin.id
    }

    /// The plugin's name for people, as its author wrote it.
    pub fn plugin_name(&self) -> &str {
        &self.0.plugin.manifest.name
    }

    /// The conversation.
    pub fn session(&self) -> &Session {
        &self.0.circumstances.session
    }

    /// How long the call may still take. A provider's future is dropped when that has passed.
    pub fn time_left(&self) -> Duration {
        self.0.deadline.left()
    }

    pub(crate) fn plugin(&self) -> &Arc<Plugin> {
        &self.0.plugin
    }

    pub(crate) fn circumstances(&self) -> &Circumstances {
        &self.0.circumstances
    }

    pub(crate) fn deadline(&self) -> &Deadline {
        &self.0.deadline
    }

    /// Waits for a person, off the call's clock.
    pub(crate) async fn waiting_for_person<T>(&self, answer: impl Future<Output = T>) -> T {
        let _paused = self.0.deadline.pause();
        answer.await
    }

    /// Puts a yes-or-no question to the user. None means that nobody could be asked.
    pub(crate) async fn confirm(&self, question: &str) -> Option<bool> {
        self.0.gate.confirm(self, question).await
    }

    pub(crate) fn held(&self) -> CapabilitySet {
        self.0.held | self.0.progress.lock().consented
    }

    #[inline]
    pub(crate) fn holds(&self, needs: impl Into<Needs>) -> bool {
        let needs = needs.into();
        needs.is_met_by(self.0.held) || needs.is_met_by(self.held())
    }

    /// Checks without asking anyone, and records a denial.
    #[inline]
    pub(crate) fn require_now(
        &self,
        needs: impl Into<Needs>,
        action: &str,
    ) -> Result<(), ServiceError> {
        let needs = needs.into();
        if self.holds(needs) {
            Ok(())
        } else {
            Err(ServiceError::PermissionDenied(self.0.gate.deny(self, needs, action)))
        }
    }

    /// Checks, asks the user about what is undecided, and records a denial.
    pub(crate) async fn require(
        &self,
        needs: impl Into<Needs>,
        action: &str,
    ) -> Result<(), ServiceError> {
        let needs = needs.into();
        // Boxed, because this rare path would otherwise enlarge every host call's future.
        if !self.holds(needs)
            && let Some(allowed) = Box::pin(self.0.gate.ask(self, needs, action)).await
        {
            let mut progress = self.0.progress.lock();
            progress.consented = progress.consented | allowed;
        }
        self.require_now(needs, action)
    }

    pub(crate) fn record_denial(&self, missing: CapabilitySet) {
        if let Some(trace) = &self.0.circumstances.trace {
            trace.record_denial(missing);
        }
        let mut progress = self.0.progress.lock();
        progress.denied = progress.denied | missing;
    }

    /// All that this call has been denied, whatever the plugin made of it.
    pub(crate) fn denied(&self) -> CapabilitySet {
        self.0.progress.lock().denied
    }

    /// True once for each set, so that a plugin cannot wear the user down within a call.
    pub(crate) fn first_time_asking(&self, capabilities: CapabilitySet) -> bool {
        let mut progress = self.0.progress.lock();
        let is_new = (progress.asked & capabilities).is_empty();
        progress.asked = progress.asked | capabilities;
        is_new
    }

    /// Counts a host event, and returns how many this call has raised.
    pub(crate) fn count_host_event(&self) -> usize {
        let mut progress = self.0.progress.lock();
        progress.host_events += 1;
        progress.host_events
    }

    /// Keeps the end of what the guest said about failing, to show if it then traps.
    pub(crate) fn add_last_words(&self, words: &str) {
        const KEPT_BYTES: usize = 4096;
        let kept = &mut self.0.progress.lock().last_words;
        kept.push_str(crate::text::prefix(words, KEPT_BYTES));
        kept.push('\n');
        kept.drain(..kept.ceil_char_boundary(kept.len().saturating_sub(KEPT_BYTES + 1)));
    }

    pub(crate) fn last_words(&self) -> String {
        self.0.progress.lock().last_words.trim().to_owned()
    }
}

impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caller")
            .field("plugin", self.plugin_id())
            .field("session", &self.session().id())
            .finish_non_exhaustive()
    }
}
