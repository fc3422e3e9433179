//! From a request to the plugin and tool that it names, and through the hooks around that tool.

mod approval;
mod registered;
mod request;
mod tidy;
mod tools;
mod trigger;
mod words;

use std::sync::Arc;

use chattree_wit::host::calls::Trigger;
use serde_json::json;

use registered::Registered;
use request::Input;
pub use request::Request;
pub use tools::Tool;

use crate::base::off_worker_if_large;
use crate::execution::{Executor, Job, Target};
use crate::extensions::{ExtensionManager, Hooks};
use crate::management::PluginManager;
use crate::registrations::{Hook, HookEvent};
use crate::registry::{Plugin, Registry};
use crate::{Capability, Error, ErrorKind, Output, PluginInfo, Result};

pub(crate) struct Dispatcher {
    pub(crate) registry: Arc<Registry>,
    pub(crate) plugins: Arc<PluginManager>,
    pub(crate) extensions: Arc<ExtensionManager>,
    pub(crate) hooks: Hooks,
    pub(crate) executor: Arc<Executor>,
}

impl Dispatcher {
    pub(crate) async fn invoke(&self, request: Request) -> Result<Output> {
        let Request { target, tool, input, mut context, validates, asks_approval } = request;
        let target = target.strip_prefix('/').unwrap_or(&target);
        let (plugin, registered) = self.resolve(target).await?;
        plugin.require_enabled()?;
        let name = tool.as_deref().map(|name| name.strip_prefix('/').unwrap_or(name));
        let is_id = *target == *plugin.id;
        let declared = plugin.tool_named(name.unwrap_or(target));
        let (tool, registered_schema) =
            match (declared.or(plugin.main_tool().filter(|_| name.is_none() && is_id)), registered)
            {
                (Some(index), _) => (Target::Declared(index), None),
                (None, Some(tool)) if name.is_none() => tool.target(),
                (None, _) => {
                    let name = name.or((!is_id).then_some(target));
                    Box::pin(self.registered_tool(&plugin, name)).await?.target()
                }
            };
        let callee = trigger::Callee::new(&plugin, &tool, registered_schema.as_ref());
        let mut trigger = match input {
            Input::Text(text) => Trigger::Text(text),
            Input::Arguments(arguments) if arguments.as_str().starts_with('{') => {
                let text = arguments.as_str();
                off_worker_if_large(text, || callee.trigger(text, validates))?
            }
            Input::Arguments(_) => {
                return Err(Error::new(
                    ErrorKind::Usage,
                    "a tool's arguments must be a JSON object, such as {\"input\": \"text\"}",
                ));
            }
        };
        if let Trigger::Text(text) = &trigger {
            if plugin.grants.declared.contains(Capability::ContextRead) {
                context.slash_text.clone_from(text);
            }
            if let Some(arguments) = callee.text_as_arguments(text) {
                trigger = Trigger::Arguments(arguments?);
            }
        }
        let mut job = Job { plugin, tool, trigger, attempt: 1, context };
        if asks_approval {
            Box::pin(self.require_approval(&mut job)).await?;
        }
        let grants = job.plugin.grants;
        let granted_once = (job.context.extra_grants & grants.declared) - grants.held;
        if !granted_once.is_empty() {
            Box::pin(self.executor.gate.audit_grant_once(&job.plugin.id, granted_once)).await;
        }
        self.call(job).await
    }

    pub(crate) async fn plugin_for(&self, target: &str) -> Result<PluginInfo> {
        self.resolve(target.strip_prefix('/').unwrap_or(target))
            .await
            .map(|(plugin, _)| PluginInfo(plugin))
    }

    /// The plugin, and the tool too if the target is one that an extension registered.
    async fn resolve(&self, target: &str) -> Result<(Arc<Plugin>, Option<Registered>)> {
        match self.plugins.try_find(target)? {
            Some(plugin) => Ok((plugin, None)),
            None => {
                self.extension_with_tool(target).await.map(|(plugin, tool)| (plugin, Some(tool)))
            }
        }
    }

    /// Runs a job as a tool: the hooks before it, the tool, and the hooks after it.
    pub(crate) async fn call(&self, job: Job) -> Result<Output> {
        // Wait for the extensions that may hook this call. If the plugin can publish on the bus,
        // also wait for those that may listen, so that they are subscribed before it does.
        let publishes = job.plugin.grants.declared.contains(Capability::BusWrite);
        let is_involved = |extension: &Plugin| {
            extension.may_hold(Capability::HooksSubscribe)
                || publishes && extension.may_hold(Capability::BusRead)
        };
        if self.extensions.ready(is_involved).await?.is_empty() {
            return self.executor.run(job, self).await;
        }
        Box::pin(self.call_with_hooks(job)).await
    }

    async fn call_with_hooks(&self, job: Job) -> Result<Output> {
        let mut hook = Hook::new(HookEvent::PreToolUse, &job.context.session).tool(job.names().1);
        hook.private |= job.context.ephemeral;
        let hook = hook.input_json(|| input_json(&job.trigger));
        let run = async { self.executor.run(job, self).await };
        let after = |hook: Hook, result: &Result<Output>| match result {
            Ok(output) => hook.then(HookEvent::PostToolUse).output(&output.text()),
            Err(error)
                if matches!(error.kind(), ErrorKind::Plugin | ErrorKind::PermissionDenied) =>
            {
                hook.then(HookEvent::PostToolUse).error(&error.to_string())
            }
            Err(error) => hook.then(HookEvent::PostToolUseError).error(&error.to_string()),
        };
        self.hooks.around(hook, run, after).await?
    }
}

/// A tool's input as hooks see it.
fn input_json(trigger: &Trigger) -> String {
    match trigger {
        Trigger::Text(text) => json!({"input": text}).to_string(),
        Trigger::Arguments(json) => json.clone(),
        Trigger::Event(event) => event.data.clone(),
        Trigger::Task(task) => task.payload.clone().unwrap_or_else(|| "{}".into()),
        Trigger::Installed | Trigger::Updated(_) => "{}".into(),
    }
}
