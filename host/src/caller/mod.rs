//! Who is calling a service, and what they may do.

mod activity;
mod builder;
mod consent;
mod context;
mod gate;
mod reads;
mod trace;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use chattree_wit::host::types::Denial;
use parking_lot::Mutex;

use activity::Activity;
pub use builder::CallerBuilder;
pub use consent::{Consent, ConsentProvider};
pub(crate) use context::CallContext;
pub(crate) use gate::{Authority, OPERATORS_ALONE, PermissionGate};
use reads::Reads;
pub(crate) use reads::{Fingerprint, Read};
pub use trace::{HostCall, Trace};

use crate::base::{CapabilitySet, Deadline, Needs, Origin, text};
use crate::registrations::Registrations;
use crate::registry::Plugin;
use crate::{Answer, Ask, PluginId, ServiceError, Session};

/// How much of its output a failed call reports.
pub(crate) const ERROR_OUTPUT_BYTES: usize = 4096;

/// The plugin and the conversation on whose behalf a provider is asked. To test a provider without
/// a host, make one with [`Caller::builder`].
#[derive(Clone)]
pub struct Caller(Arc<Inner>);

struct Inner {
    plugin: Arc<Plugin>,
    /// `None` for a caller from `Caller::builder`, which asks for no consent and audits nothing.
    gate: Option<Arc<PermissionGate>>,
    /// The capabilities that the plugin held when the call began.
    held: CapabilitySet,
    context: CallContext,
    deadline: Deadline,
    progress: Mutex<Progress>,
    reads: Reads,
    activity: Activity,
    is_preempted: AtomicBool,
}

/// What has happened during the call.
#[derive(Default)]
struct Progress {
    asked: CapabilitySet,
    consented: CapabilitySet,
    denied: CapabilitySet,
    host_events: usize,
    reported_tokens: Option<u64>,
    error_output: String,
    refusal: String,
}

impl Caller {
    /// Starts the deadline.
    fn new(plugin: Arc<Plugin>, gate: Option<Arc<PermissionGate>>, context: CallContext) -> Self {
        let held = plugin.grants.held | (context.extra_grants & plugin.grants.declared);
        let deadline = Deadline::after(plugin.budget.timeout);
        Self(Arc::new(Inner {
            plugin,
            gate,
            held,
            context,
            deadline,
            progress: Mutex::default(),
            reads: Reads::default(),
            activity: Activity::default(),
            is_preempted: AtomicBool::new(false),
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
        &self.0.context.session
    }

    /// How long the call may still take. A provider's future is dropped when that has passed.
    pub fn time_left(&self) -> Duration {
        self.0.deadline.left()
    }

    pub(crate) fn plugin(&self) -> &Arc<Plugin> {
        &self.0.plugin
    }

    pub(crate) fn context(&self) -> &CallContext {
        &self.0.context
    }

    /// The calling extension's registrations. Fails if the caller is not an active extension.
    pub(crate) fn registrations(&self) -> Result<&Arc<Registrations>, ServiceError> {
        self.0.context.registrations.as_ref().ok_or_else(|| {
            let message = "only an active extension can do this; build for the `extension` world, \
                           and do it in a callback";
            ServiceError::Unsupported(message.into())
        })
    }

    pub(crate) fn deadline(&self) -> &Deadline {
        &self.0.deadline
    }

    #[inline]
    pub(crate) fn reads(&self) -> &Reads {
        &self.0.reads
    }

    pub(crate) fn activity(&self) -> &Activity {
        &self.0.activity
    }

    /// Times a host call until the guard is dropped, for the record of calls and for any trace.
    #[inline]
    pub(crate) fn time_host_call(&self, function: &'static str) -> impl Sized + Send + '_ {
        let trace = self.0.context.trace.as_ref().map(|trace| trace.time(function));
        (trace, self.0.activity.time(function))
    }

    /// The guest has used up its slice of time, and is about to give up the thread.
    pub(crate) fn mark_preempted(&self) {
        self.0.is_preempted.store(true, Relaxed);
    }

    pub(crate) fn take_preempted(&self) -> bool {
        self.0.is_preempted.swap(false, Relaxed)
    }

    /// Waits for a person, with the call's deadline paused.
    pub(crate) async fn waiting_for_person<T>(&self, answer: impl Future<Output = T>) -> T {
        self.reads().note_effect();
        let _paused = self.0.deadline.pause();
        answer.await
    }

    /// Whether the session takes its calls' questions itself, in place of the providers.
    pub(crate) fn has_asker(&self) -> bool {
        self.session().details().asker.is_some()
    }

    /// Puts a question to the session. None means that nobody could be asked.
    pub(crate) async fn ask(&self, ask: Ask) -> Option<Answer> {
        let asker = self.session().details().asker.as_ref()?;
        let origin = Origin {
            plugin: self.plugin_id().clone(),
            plugin_name: self.plugin_name().to_owned(),
            session: self.session().id().to_owned(),
        };
        self.waiting_for_person(asker.ask(origin, ask)).await
    }

    /// Puts a yes-or-no question to the user. None means that nobody could be asked.
    pub(crate) async fn confirm(&self, question: &str) -> Option<bool> {
        self.0.gate.as_ref()?.confirm(self, question).await
    }

    pub(crate) fn held(&self) -> CapabilitySet {
        self.0.held | self.0.progress.lock().consented
    }

    #[inline]
    pub(crate) fn holds(&self, needs: impl Into<Needs>) -> bool {
        let needs = needs.into();
        needs.is_met_by(self.0.held) || needs.is_met_by(self.held())
    }

    /// Checks `needs` without asking the user. If they are not met, records a denial and fails.
    #[inline]
    pub(crate) fn require_now(
        &self,
        needs: impl Into<Needs>,
        action: &str,
    ) -> Result<(), ServiceError> {
        let needs = needs.into();
        if self.holds(needs) { Ok(()) } else { Err(self.deny_now(needs, action)) }
    }

    #[cold]
    fn deny_now(&self, needs: Needs, action: &str) -> ServiceError {
        let denial = self.denial(needs, action);
        if let Some(gate) = &self.0.gate {
            gate.audit_now(self, &denial);
        }
        ServiceError::PermissionDenied(denial)
    }

    /// Checks `needs`, and asks the user about undecided capabilities. If they are still not met,
    /// records a denial and fails.
    pub(crate) async fn require(
        &self,
        needs: impl Into<Needs>,
        action: &str,
    ) -> Result<(), ServiceError> {
        let needs = needs.into();
        // Boxed, because this rare path would otherwise enlarge every host call's future.
        if self.holds(needs) { Ok(()) } else { Box::pin(self.ask_or_deny(needs, action)).await }
    }

    async fn ask_or_deny(&self, needs: Needs, action: &str) -> Result<(), ServiceError> {
        let Some(gate) = &self.0.gate else { return Err(self.deny_now(needs, action)) };
        if let Some(allowed) = gate.ask(self, needs, action).await {
            let mut progress = self.0.progress.lock();
            progress.consented = progress.consented | allowed;
        }
        if self.holds(needs) {
            return Ok(());
        }
        let denial = self.denial(needs, action);
        gate.audit(self, &denial).await;
        Err(ServiceError::PermissionDenied(denial))
    }

    /// Records the missing capabilities as denied in this call, and builds the `Denial`.
    fn denial(&self, needs: Needs, action: &str) -> Denial {
        // It goes into the audit log.
        self.reads().note_effect();
        let missing = needs.missing(self.held(), self.plugin().grants.declared);
        self.record_denial(missing);
        Denial {
            plugin_id: self.plugin_id().to_string(),
            action: action.to_owned(),
            missing_capabilities: missing.names().into_iter().map(str::to_owned).collect(),
        }
    }

    pub(crate) fn record_denial(&self, missing: CapabilitySet) {
        if let Some(trace) = &self.0.context.trace {
            trace.record_denial(missing);
        }
        let mut progress = self.0.progress.lock();
        progress.denied = progress.denied | missing;
    }

    /// Every capability denied during this call, even if the plugin ignored the error.
    pub(crate) fn denied(&self) -> CapabilitySet {
        self.0.progress.lock().denied
    }

    /// Marks the capabilities as asked for, and returns false if any already was, so that a plugin
    /// cannot repeat a question within a call.
    fn first_time_asking(&self, capabilities: CapabilitySet) -> bool {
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

    /// Notes what a model's server says that the request in progress has cost.
    pub(crate) fn report_tokens(&self, tokens: Option<u64>) {
        self.0.progress.lock().reported_tokens = tokens;
    }

    pub(crate) fn take_reported_tokens(&self) -> Option<u64> {
        self.0.progress.lock().reported_tokens.take()
    }

    /// Keeps the end of the guest's stderr and panic messages, to show if it then fails.
    pub(crate) fn add_error_output(&self, line: &str) {
        let kept = &mut self.0.progress.lock().error_output;
        // A panic has its cause at the start of a long line, and a command at the end.
        let start = text::prefix(line, ERROR_OUTPUT_BYTES / 2);
        let rest = &line[start.len()..];
        let end = text::suffix(rest, ERROR_OUTPUT_BYTES / 2 - "…\n".len());
        kept.extend([start, if end.len() < rest.len() { "…" } else { "" }, end, "\n"]);
        kept.drain(..kept.len() - text::suffix(kept, ERROR_OUTPUT_BYTES).len());
    }

    pub(crate) fn has_error_output(&self) -> bool {
        !self.0.progress.lock().error_output.is_empty()
    }

    /// Keeps why WASI last refused something. Its error codes have no room for a cause or a remedy.
    pub(crate) fn note_refusal(&self, explanation: &str) {
        self.0.progress.lock().refusal = text::prefix(explanation, ERROR_OUTPUT_BYTES).to_owned();
    }

    /// `message`, with what the guest wrote of its failure and what it was refused.
    pub(crate) fn with_error_output(&self, message: &str) -> String {
        let Progress { error_output, refusal, .. } = &*self.0.progress.lock();
        let parts = [message, error_output.trim(), refusal];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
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
