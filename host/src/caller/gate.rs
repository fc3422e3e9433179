//! What happens when a plugin tries something that it does not hold: consent, or a recorded denial. Also
//! who may grant what.

use std::sync::Arc;

use chattree_wit::host::types::Denial;
use futures::FutureExt;

use super::{CallContext, Caller, Consent, ConsentProvider};
use crate::base::panics::contain;
use crate::base::{CapabilitySet, Needs};
use crate::registry::Plugin;
use crate::store::{Store, StoreError};
use crate::{Ask, AuditAction, Capability, Error, ErrorKind, Json, PluginId, Result};

/// What reaches the server's own network, and so is not for its users to grant.
pub(crate) const OPERATORS_ALONE: CapabilitySet = CapabilitySet::of(&[Capability::NetworkLocal]);

/// On whose word a host acts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Authority {
    /// Whoever the machine belongs to.
    Operator,
    /// One of a server's users, who decides about their own data only.
    User,
}

impl Authority {
    /// `action` goes on from "may".
    pub(crate) fn require_operator(self, action: &str) -> Result<()> {
        match self {
            Self::Operator => Ok(()),
            Self::User => {
                let message = format!("only the server's operator may {action}; ask them to");
                Err(Error::new(ErrorKind::PermissionDenied, message))
            }
        }
    }

    /// Gives `capabilities` back, if they may be granted for good or for once.
    #[inline]
    pub(crate) fn may_grant(self, capabilities: CapabilitySet) -> Result<CapabilitySet> {
        let reserved = capabilities & OPERATORS_ALONE;
        if !reserved.is_empty() {
            self.require_operator(&format!("grant {}", reserved.names().join(", ")))?;
        }
        Ok(capabilities)
    }
}

pub(crate) struct PermissionGate {
    pub(crate) store: Arc<Store>,
    pub(crate) consent: Option<Arc<dyn ConsentProvider>>,
    /// Who may be answering its questions.
    pub(crate) answered_by: Authority,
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
        if self.consent.is_none() && !caller.has_asker() {
            return None;
        }
        let undecided = caller.plugin().grants.undecided();
        let missing = needs.missing(caller.held(), undecided);
        self.answered_by.may_grant(missing).ok()?;
        if !(missing - undecided).is_empty() || !caller.first_time_asking(missing) {
            return None;
        }
        let ask = Ask::Consent { capabilities: missing.to_vec(), action: action.to_owned() };
        let answer = self.put(caller, ask).await?;
        if answer == Consent::Once {
            self.audit_grant_once(caller.plugin_id(), missing).await;
        }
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
        let answer = self.put(caller, Ask::Confirmation { text: question.to_owned() }).await?;
        Some(matches!(answer, Consent::Once | Consent::Always))
    }

    /// Asks whether a model may make a call. None means that nobody could be asked.
    pub(crate) async fn approve(
        &self,
        caller: &Caller,
        tool: &str,
        arguments: Json,
    ) -> Option<Consent> {
        self.put(caller, Ask::Approval { tool: tool.to_owned(), arguments }).await
    }

    /// Asks the session's own listener if it has one, or else the consent provider.
    async fn put(&self, caller: &Caller, ask: Ask) -> Option<Consent> {
        if caller.has_asker() {
            return caller.ask(ask).await.map(Consent::of);
        }
        let provider = self.consent.as_ref()?;
        let answer = async {
            match &ask {
                Ask::Consent { capabilities, action } => {
                    provider.request(caller, capabilities, action).await
                }
                Ask::Approval { tool, arguments } => {
                    provider.approve(caller, tool, arguments).await
                }
                Ask::Confirmation { text } if provider.confirm(caller, text).await => Consent::Once,
                Ask::Confirmation { .. } | Ask::File { .. } => Consent::NotNow,
            }
        };
        caller.waiting_for_person(contain("asking the user", answer.map(Ok))).await.ok()
    }

    pub(super) async fn audit(&self, caller: &Caller, denial: &Denial) {
        self.record(caller.plugin_id(), AuditAction::Denied, detail(denial)).await
    }

    pub(crate) async fn audit_grant_once(&self, plugin: &PluginId, granted: CapabilitySet) {
        self.record(plugin, AuditAction::GrantedOnce, granted.names().join(", ")).await
    }

    pub(crate) async fn record(&self, plugin: &PluginId, action: AuditAction, detail: String) {
        let id = plugin.clone();
        let record = self.store.write_to_completion(move |it| it.audit(&id, action, &detail));
        warn_if_unrecorded(plugin, action, record.await);
    }

    /// As [`Self::audit`], for a host call that cannot await.
    pub(super) fn audit_now(&self, caller: &Caller, denial: &Denial) {
        let (plugin, action) = (caller.plugin_id(), AuditAction::Denied);
        let writer = self.store.blocking_writer_within(|| caller.time_left());
        let recorded = writer.and_then(|it| it.audit(plugin, action, &detail(denial)));
        warn_if_unrecorded(plugin, action, recorded);
    }
}

fn detail(denial: &Denial) -> String {
    format!("{}: {}", denial.action, denial.missing_capabilities.join(", "))
}

fn warn_if_unrecorded(plugin: &PluginId, action: AuditAction, recorded: Result<(), StoreError>) {
    if let Err(error) = recorded {
        let action = action.name();
        tracing::warn!("an entry for {plugin} ({action}) is missing from the audit log: {error}");
    }
}
