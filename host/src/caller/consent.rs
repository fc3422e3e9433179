//! Asking the user.

use async_trait::async_trait;

use crate::{Answer, Caller, Capability, Json};

/// The user's answer to a plugin that wants a capability.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Consent {
    /// Allow it until this call ends.
    Once,
    /// Grant it.
    Always,
    /// Refuse it for this call; a later call may ask again.
    NotNow,
    /// Revoke it, so that the plugin cannot ask again.
    Never,
}

impl Consent {
    pub(super) fn of(answer: Answer) -> Self {
        match answer {
            Answer::Once => Self::Once,
            Answer::Always => Self::Always,
            _ => Self::NotNow,
        }
    }
}

/// Puts questions to the user. The call's deadline is paused until they answer.
#[async_trait]
pub trait ConsentProvider: Send + Sync + 'static {
    /// A plugin is about to do `action`, and needs capabilities that it declares but that the user
    /// has neither granted nor revoked.
    async fn request(&self, caller: &Caller, capabilities: &[Capability], action: &str) -> Consent;

    /// A yes-or-no question, such as a hook's `ask`. The text may come from a plugin.
    async fn confirm(&self, caller: &Caller, question: &str) -> bool;

    /// A model wants to call a tool of `caller`'s that can send or change something. Show the user
    /// all of the arguments. `Always` allows that tool from now on. By default, this asks
    /// [`Self::confirm`].
    async fn approve(&self, caller: &Caller, tool: &str, arguments: &Json) -> Consent {
        let question = format!("May the assistant call {tool} with {arguments}?");
        if self.confirm(caller, &question).await { Consent::Once } else { Consent::NotNow }
    }
}
