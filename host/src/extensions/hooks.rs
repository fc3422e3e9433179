//! Extensions' hooks and enrichers, around an assistant's loop and around each tool.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Instant;

use chattree_wit::host::hooks::Decision;
use futures::future::join_all;
use serde_json::Value;

use super::{Availability, ExtensionManager};
use crate::base::text::prefix;
use crate::caller::CallContext;
use crate::registrations::{Hook, HookEvent, Verdict};
use crate::registry::Plugin;
use crate::{AuditAction, Caller, Capability, Error, ErrorKind, PluginId, Result, Session};

/// The limit on a hook's reason for a denial, or its question.
const MESSAGE_BYTES: usize = 2048;
const AUDITED_NAME_BYTES: usize = 120;

/// An extension's text for the system prompt.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Section {
    /// The extension.
    pub plugin: PluginId,
    /// The enricher's name.
    pub name: String,
    /// The text.
    pub text: String,
}

/// Fires hooks and runs enrichers, and combines what the extensions answer.
pub(crate) struct Hooks {
    pub(crate) extensions: Arc<ExtensionManager>,
}

impl Hooks {
    pub(crate) async fn start_session(&self, session: &Session) -> Result<()> {
        self.fire(Hook::new(HookEvent::SessionStart, session)).await.map(drop)
    }

    pub(crate) async fn end_session(&self, session: &Session) -> Result<()> {
        let fired = self.fire(Hook::new(HookEvent::SessionEnd, session)).await;
        self.extensions.end_session(session.id());
        fired.map(drop)
    }

    pub(crate) async fn submit_prompt(&self, session: &Session, prompt: &str) -> Result<()> {
        self.require_allowed(Hook::new(HookEvent::UserPromptSubmit, session).prompt(prompt)).await
    }

    pub(crate) async fn run_tool<T: Display, E: Display>(
        &self,
        session: &Session,
        name: &str,
        arguments: &Value,
        tool: impl Future<Output = Result<T, E>>,
    ) -> Result<Result<T, E>> {
        let hook = Hook::new(HookEvent::PreToolUse, session).tool(name).input(arguments);
        self.around(hook, tool, |hook, result| match result {
            Ok(output) => hook.then(HookEvent::PostToolUse).output(&output.to_string()),
            Err(error) => hook.then(HookEvent::PostToolUseError).error(&error.to_string()),
        })
        .await
    }

    /// Runs `tool` if the hook `before` allows it, and then fires the hook that `after` makes of its
    /// result.
    pub(crate) async fn around<R>(
        &self,
        before: Hook,
        tool: impl Future<Output = R>,
        after: impl FnOnce(Hook, &R) -> Hook,
    ) -> Result<R> {
        self.require_allowed(before.clone()).await?;
        let start = Instant::now();
        let result = tool.await;
        let hook = after(before.elapsed(start.elapsed()), &result);
        self.notify(hook).await;
        Ok(result)
    }

    pub(crate) async fn enrich(&self, session: &Session) -> Result<Vec<Section>> {
        let availabilities = self
            .extensions
            .ready(|extension| extension.may_hold(Capability::ContextEnrich))
            .await?;
        let each = availabilities
            .iter()
            .map(|(plugin, availability)| self.sections(plugin, availability, session));
        Ok(join_all(each).await.concat())
    }

    async fn sections(
        &self,
        plugin: &Arc<Plugin>,
        availability: &Availability,
        session: &Session,
    ) -> Vec<Section> {
        let Availability::Active(activation) = availability else { return Vec::new() };
        let enrichers = activation.registrations.items.lock().enrichers.clone();
        let mut sections = Vec::new();
        for enricher in enrichers {
            let caller = activation.caller(plugin, CallContext::in_session(session));
            match activation.enrich(&caller, enricher.id).await {
                Ok(text) if text.trim().is_empty() => {}
                Ok(text) => {
                    let text = prefix(
                        &text,
                        self.extensions.executor.services.limits.extensions.text_bytes,
                    )
                    .to_owned();
                    sections.push(Section { plugin: plugin.id.clone(), name: enricher.name, text });
                }
                Err(error) => self.extensions.log_failure(&caller, "an enricher", &error),
            }
        }
        sections
    }

    /// Runs the hooks of an event, and audits a denial. Its reason may quote a payload, and so is left out.
    pub(crate) async fn fire(&self, hook: Hook) -> Result<Verdict> {
        let (event, tool) = (hook.event, hook.payload.tool_name.clone());
        let verdict = self.decide(hook).await?;
        if let Verdict::Deny { plugin, .. } = &verdict {
            let tool = tool.map(|name| format!(": {}", prefix(&name, AUDITED_NAME_BYTES)));
            let detail = format!("{event}{}", tool.unwrap_or_default());
            self.extensions.executor.gate.record(plugin, AuditAction::Refused, detail).await;
        }
        Ok(verdict)
    }

    async fn decide(&self, hook: Hook) -> Result<Verdict> {
        let deny = |caller: &Caller, reason: String| Verdict::Deny {
            plugin: caller.plugin_id().clone(),
            reason,
        };
        let answers = self.answers(hook).await?;
        if let Some(verdict) = answers.iter().find_map(|(caller, answer)| {
            if let Decision::Deny(reason) = answer {
                Some(deny(caller, reason.clone()))
            } else {
                None
            }
        }) {
            return Ok(verdict);
        }
        for (caller, answer) in &answers {
            let Decision::Ask(question) = answer else { continue };
            let reason = match caller.confirm(question).await {
                Some(true) => continue,
                Some(false) => format!("the user did not agree to: {question}"),
                None => format!(
                    "it has a question, and nobody can be asked here, so try again where the user \
                     can answer: {question}"
                ),
            };
            return Ok(deny(caller, reason));
        }
        // Once the user has said yes, another hook's `defer` no longer counts.
        let has = |wanted: fn(&Decision) -> bool| answers.iter().any(|(_, answer)| wanted(answer));
        let is_deferred = has(|answer| *answer == Decision::Defer)
            && !has(|answer| matches!(answer, Decision::Ask(_)));
        Ok(if is_deferred { Verdict::Defer } else { Verdict::Allow })
    }

    async fn require_allowed(&self, hook: Hook) -> Result<()> {
        let what = hook
            .payload
            .tool_name
            .as_ref()
            .map_or_else(|| "the prompt".to_owned(), |tool| format!("the tool {tool}"));
        match self.fire(hook).await? {
            Verdict::Deny { plugin, reason } => Err(Error::new(
                ErrorKind::DeniedByHook,
                format!("{plugin} stopped {what}: {reason}"),
            )),
            Verdict::Allow | Verdict::Defer => Ok(()),
        }
    }

    /// Fires a hook for something that has already happened, so answers and failures are ignored.
    async fn notify(&self, hook: Hook) {
        if let Err(error) = self.answers(hook).await {
            tracing::warn!("hooks were skipped: {error}");
        }
    }

    /// Every handler's decision, ordered by plugin id and then by registration. Extensions run
    /// concurrently.
    async fn answers(&self, mut hook: Hook) -> Result<Vec<(Caller, Decision)>> {
        hook.cut_output(self.extensions.executor.services.limits.extensions.hook_output_bytes);
        let hook = Arc::new(hook);
        let availabilities = self
            .extensions
            .ready(|extension| extension.may_hold(Capability::HooksSubscribe))
            .await?;
        let each = availabilities
            .into_iter()
            .map(|(plugin, availability)| self.answers_of(plugin, availability, &hook));
        Ok(join_all(each).await.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    async fn answers_of(
        &self,
        mut plugin: Arc<Plugin>,
        mut availability: Availability,
        hook: &Arc<Hook>,
    ) -> Result<Vec<(Caller, Decision)>> {
        let is_guard = hook.event == HookEvent::PreToolUse;
        let failed = |error: &Error| {
            Decision::Deny(format!(
                "its guard has failed, and denies until it recovers or is disabled: {}",
                prefix(&error.to_string(), MESSAGE_BYTES)
            ))
        };
        'availability: loop {
            let handlers = availability
                .registrations()
                .map(|registrations| registrations.hook_handlers(hook))
                .unwrap_or_default();
            let activation = match &availability {
                Availability::Active(activation) => activation.clone(),
                Availability::Failed(failure) if is_guard && !handlers.is_empty() => {
                    let caller =
                        self.extensions.executor.gate.caller(plugin, CallContext::default());
                    return Ok(vec![(caller, failed(&failure.error))]);
                }
                _ => return Ok(Vec::new()),
            };
            let mut answers = Vec::new();
            for handler in handlers {
                let caller = activation.caller(&plugin, CallContext::in_session(&hook.session));
                let answer = match activation.on_hook(&caller, handler, hook.clone()).await {
                    Ok(Decision::Deny(reason)) => Decision::Deny(self.sanitize(&plugin, reason)),
                    Ok(Decision::Ask(question)) => Decision::Ask(self.sanitize(&plugin, question)),
                    Ok(answer) => answer,
                    // Another call ended the instance while this one was queued, so ask its
                    // replacement.
                    Err(error) if error.kind() == ErrorKind::Busy && answers.is_empty() => {
                        let Some(next) = self
                            .extensions
                            .ready(|extension| extension.id == plugin.id)
                            .await?
                            .pop()
                        else {
                            return Ok(answers);
                        };
                        (plugin, availability) = next;
                        continue 'availability;
                    }
                    Err(error) => {
                        self.extensions.log_failure(&caller, "a hook", &error);
                        if is_guard { failed(&error) } else { Decision::Allow }
                    }
                };
                answers.push((caller, answer));
            }
            return Ok(answers);
        }
    }

    fn sanitize(&self, plugin: &Plugin, text: String) -> String {
        prefix(&self.extensions.executor.services.logs.without_secrets(plugin, text), MESSAGE_BYTES)
            .to_owned()
    }
}
