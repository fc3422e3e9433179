//! What happens when a plugin tries something that it does not hold: consent, or a recorded denial.

use std::sync::Arc;

use chattree_wit::host::types::Denial;
use futures::FutureExt;

use super::{CallContext, Caller, Consent, ConsentProvider};
use crate::base::panics::contain;
use crate::base::{CapabilitySet, Needs};
use crate::registry::Plugin;
use crate::store::{Store, StoreError};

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
        if let Consent::Always | Consent::Never = answer {
            let (id, granted) = (caller.plugin_id().clone(), answer == Consent::Always);
            let decide = self.store.write_to_completion(move |it| it.decide(&id, missing, granted));
            if let Err(error) = decide.await {
                let id = caller.plugin_id();
                tracing::warn!("the answer for {id} holds for this call only: {error}");
            }
        }
        matches!(answer, Consent::Once | Consent::Always).then_some(missing)
    }

    /// Puts a question to the user. None means that nobody could be asked.
    pub(super) async fn confirm(&self, caller: &Caller, question: &str) -> Option<bool> {
        let answer = self.consent.as_ref()?.confirm(caller, question).map(Ok);
        caller.waiting_for_person(contain("asking the user", answer)).await.ok()
    }

    pub(super) async fn audit(&self, caller: &Caller, denial: &Denial) {
        let (id, detail) = (caller.plugin_id().clone(), detail(denial));
        let record = self.store.write_to_completion(move |it| it.record_denial(&id, &detail));
        warn_if_unrecorded(caller, record.await);
    }

    /// As [`Self::audit`], for a host call that cannot await.
    pub(super) fn audit_now(&self, caller: &Caller, denial: &Denial) {
        let writer = self.store.blocking_writer_within(|| caller.time_left());
        let recorded = writer.and_then(|it| it.record_denial(caller.plugin_id(), &detail(denial)));
        warn_if_unrecorded(caller, recorded);
    }
}

fn detail(denial: &Denial) -> String {
    format!("{}: {}", denial.action, denial.missing_capabilities.join(", "))
}

fn warn_if_unrecorded(caller: &Caller, recorded: Result<(), StoreError>) {
    if let Err(error) = recorded {
        let id = caller.plugin_id();
        tracing::warn!("a denial of {id} is missing from the audit log: {error}");
    }
}
