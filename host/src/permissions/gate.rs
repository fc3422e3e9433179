//! What happens when a plugin tries something that it does not hold: consent, or a recorded denial.

use std::sync::Arc;

use chattree_wit::host::types::Denial;
use futures::FutureExt;

use super::audit::{Audit, AuditAction};
use super::{Capability, CapabilitySet, grants};
use crate::events::journal;
use crate::panics::contain;
use crate::providers::{Consent, ConsentProvider};
use crate::store::{Slot, Store, StoreError};
use crate::{Caller, PluginId};

/// The capabilities that an operation takes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Needs {
    All(CapabilitySet),
    Any(CapabilitySet),
}

impl Needs {
    #[inline]
    pub(crate) fn is_met_by(self, held: CapabilitySet) -> bool {
        match self {
            Self::All(needed) => (needed - held).is_empty(),
            Self::Any(needed) => !(needed & held).is_empty(),
        }
    }

    pub(crate) fn capabilities(self) -> CapabilitySet {
        let (Self::All(capabilities) | Self::Any(capabilities)) = self;
        capabilities
    }

    /// What to add to `held`. Of alternatives it takes one, and one from `preferred` if it can.
    fn missing(self, held: CapabilitySet, preferred: CapabilitySet) -> CapabilitySet {
        match self {
            Self::All(needed) => needed - held,
            Self::Any(needed) => (needed & preferred).iter().chain(needed.iter()).take(1).collect(),
        }
    }
}

impl From<Capability> for Needs {
    fn from(capability: Capability) -> Self {
        Self::All(capability.into())
    }
}

pub(crate) struct Gate {
    pub(crate) store: Arc<Store>,
    pub(crate) audit: Audit,
    pub(crate) consent: Option<Arc<dyn ConsentProvider>>,
}

impl Gate {
    /// Asks the user for what `caller` lacks, if that is declared and undecided, and returns what
    /// they allowed.
    pub(crate) async fn ask(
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
            && let Err(error) = self.decide(caller.plugin_id(), missing, answer == Consent::Always)
        {
            tracing::warn!(
                "the answer for {} holds for this call only: {error}",
                caller.plugin_id()
            );
        }
        matches!(answer, Consent::Once | Consent::Always).then_some(missing)
    }

    /// Puts a question to the user. None means that nobody could be asked.
    pub(crate) async fn confirm(&self, caller: &Caller, question: &str) -> Option<bool> {
        let answer = self.consent.as_ref()?.confirm(caller, question).map(Ok);
        caller.waiting_for_person(contain("asking the user", answer)).await.ok()
    }

    #[cold]
    pub(crate) fn deny(&self, caller: &Caller, needs: Needs, action: &str) -> Denial {
        let missing = needs.missing(caller.held(), caller.plugin().grants.declared);
        caller.record_denial(missing);
        let detail = format!("{action}: {}", names(missing).join(", "));
        let id = caller.plugin_id();
        if let Err(error) =
            self.store.write(|db| Ok(self.audit.record(db, id, AuditAction::Denied, &detail)?))
        {
            tracing::warn!("a denial of {id} is missing from the audit log: {error}");
        }
        Denial {
            plugin_id: id.to_string(),
            action: action.to_owned(),
            missing_capabilities: names(missing),
        }
    }

    /// Stores a grant or a revocation.
    pub(crate) fn decide(
        &self,
        id: &PluginId,
        capabilities: CapabilitySet,
        granted: bool,
    ) -> Result<(), StoreError> {
        self.store
            .change(&[Slot::REGISTRY], |db| Ok(self.decide_in(db, id, capabilities, granted)?))
    }

    pub(crate) fn decide_in(
        &self,
        db: &rusqlite::Connection,
        id: &PluginId,
        capabilities: CapabilitySet,
        granted: bool,
    ) -> rusqlite::Result<()> {
        if capabilities.is_empty() {
            return Ok(());
        }
        grants::decide(db, id, capabilities, granted)?;
        if !granted {
            journal::end_work_needing(db, id, capabilities)?;
        }
        let action = if granted { AuditAction::Granted } else { AuditAction::Revoked };
        self.audit.record(db, id, action, &names(capabilities).join(", "))
    }
}

fn names(capabilities: CapabilitySet) -> Vec<String> {
    capabilities.iter().map(|capability| capability.name().to_owned()).collect()
}
