//! What happens when a plugin tries something that it does not hold: consent, or a recorded denial.

use std::sync::Arc;

use chattree_wit::host::types::Denial;
use futures::FutureExt;

use super::{CallContext, Caller, Consent, ConsentProvider};
use crate::base::panics::contain;
use crate::base::{CapabilitySet, Needs};
use crate::registry::Plugin;
use crate::store::{Store, StoreError, Writer};

pub(crate) struct PermissionGate {
    pub(crate) store: Arc<Store>,
    pub(crate) consent: Option<Arc<dyn ConsentProvider>>,
}

impl PermissionGate {
    /// Begins a call, and starts its deadline.
    pub(crate) fn caller(self: &Arc<Self>, plugin: Arc<Plugin>, context: CallContext) -> Caller {
        Caller::new(plugin, Some(self.clone()), context)
    }

    /// Asks the user for what `caller` lacks, if that is declared and undecided, and returns what
    /// they allowed.
    pub(super) async fn ask(
        &self,
        caller: &Caller,
        needs: Needs,
        action: &str,
    ) -> Option<CapabilitySet> {
        let consent = self.consent.as_ref()?;
        let undecided = caller.plugin().grants.undecided();
        let missing = needs.missing(caller.held(), undecided);
        if !(missing - undecided).is_empty() || !caller.first_time_asking(missing) {
            return None;
        }
        let capabilities: Vec<_> = missing.iter().collect();
        let request = consent.request(caller, &capabilities, action).map(Ok);
        let answer = caller.waiting_for_person(contain("asking the user", request)).await.ok()?;
        if let Consent::Always | Consent::Never = answer
            && let Err(error) = (self.store.writer().await).and_then(|writer| {
                writer.decide(caller.plugin_id(), missing, answer == Consent::Always)
            })
        {
            tracing::warn!(
                "the answer for {} holds for this call only: {error}",
                caller.plugin_id()
            );
        }
        matches!(answer, Consent::Once | Consent::Always).then_some(missing)
    }

    /// Puts a question to the user. None means that nobody could be asked.
    pub(super) async fn confirm(&self, caller: &Caller, question: &str) -> Option<bool> {
        let answer = self.consent.as_ref()?.confirm(caller, question).map(Ok);
        caller.waiting_for_person(contain("asking the user", answer)).await.ok()
    }

    pub(super) async fn audit(&self, caller: &Caller, denial: &Denial) {
        record(self.store.writer().await, caller, denial);
    }

    /// As [`Self::audit`], for a host call that cannot await.
    pub(super) fn audit_now(&self, caller: &Caller, denial: &Denial) {
        record(self.store.blocking_writer_within(|| caller.time_left()), caller, denial);
    }
}

fn record(writer: Result<Writer<'_>, StoreError>, caller: &Caller, denial: &Denial) {
    let id = caller.plugin_id();
    let detail = format!("{}: {}", denial.action, denial.missing_capabilities.join(", "));
    if let Err(error) = writer.and_then(|writer| writer.record_denial(id, &detail)) {
        tracing::warn!("a denial of {id} is missing from the audit log: {error}");
    }
}
