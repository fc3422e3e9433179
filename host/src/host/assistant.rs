//! What an assistant's loop tells extensions and asks of them.

use std::fmt::Display;

use serde_json::Value;

use super::Host;
use crate::extensions::{Hook, Section, Verdict};
use crate::{Result, Session};

impl Host {
    /// Fires `SessionStart`.
    pub async fn start_session(&self, session: &Session) -> Result<()> {
        self.0.hooks.start_session(session).await
    }

    /// Fires `SessionEnd`, and then drops the values and hooks that extensions keep for the
    /// session.
    pub async fn end_session(&self, session: &Session) -> Result<()> {
        self.0.hooks.end_session(session).await
    }

    /// Fires `UserPromptSubmit`. An error of the kind
    /// [`DeniedByHook`](crate::ErrorKind::DeniedByHook) means that the prompt must not go to the
    /// model.
    pub async fn submit_prompt(&self, session: &Session, prompt: &str) -> Result<()> {
        self.0.hooks.submit_prompt(session, prompt).await
    }

    /// Runs one of your own tools with the hooks around it. It is not started if they deny it.
    pub async fn run_tool<T: Display, E: Display>(
        &self,
        session: &Session,
        name: &str,
        arguments: &Value,
        tool: impl Future<Output = Result<T, E>>,
    ) -> Result<Result<T, E>> {
        self.0.hooks.run_tool(session, name, arguments, tool).await
    }

    /// The sections that extensions add to the system prompt, by plugin id and then in the order
    /// that they were registered. Empty and failed ones are left out.
    pub async fn enrich(&self, session: &Session) -> Result<Vec<Section>> {
        self.0.hooks.enrich(session).await
    }

    /// Runs every hook for an event, and returns what they decided: deny over ask, over defer, over
    /// allow. A question goes to the consent provider, and is a denial where nobody can answer.
    ///
    /// The host fires the tool events around plugins' tools itself, and `CronFired` and
    /// `WebhookReceived`; the others are yours to fire.
    pub async fn fire(&self, hook: Hook) -> Result<Verdict> {
        self.0.hooks.fire(hook).await
    }
}
