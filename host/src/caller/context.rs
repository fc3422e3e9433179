//! What a call brings with it, apart from its input.

use std::sync::Arc;

use super::Trace;
use crate::base::CapabilitySet;
use crate::registrations::Registrations;
use crate::{Session, Shown};

#[derive(Clone, Default)]
pub(crate) struct CallContext {
    pub(crate) session: Session,
    /// The text after the command, kept only for a plugin that may ask for it.
    pub(crate) slash_text: String,
    /// Granted for this call only.
    pub(crate) extra_grants: CapabilitySet,
    /// The call handles a device notification, so the host must write none of its content to disk.
    pub(crate) ephemeral: bool,
    /// The length of the chain of bus messages, immediate tasks or notices that led to this call.
    pub(crate) depth: u8,
    /// For a task's call, which has no conversation: the id of the one that scheduled it.
    pub(crate) scheduled_in: String,
    pub(crate) trace: Option<Trace>,
    pub(crate) on_shown: Option<Arc<dyn Fn(Shown) + Send + Sync>>,
    /// The extension's registrations, if this call is one of its callbacks.
    pub(crate) registrations: Option<Arc<Registrations>>,
}

impl CallContext {
    pub(crate) fn in_session(session: &Session) -> Self {
        Self { session: session.clone(), ..Self::default() }
    }
}
