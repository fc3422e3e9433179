//! From a request to the plugin and tool that it names, and through the hooks around that tool.

use std::sync::Arc;
use std::time::Instant;

use chattree_wit::host::calls::Trigger;
use futures::future::BoxFuture;
use serde_json::{Map, Value, json};

use super::Host;
use super::registered::Registered;
use crate::call::{Input, Job, Target, nulls};
use crate::extensions::{Hook, HookEvent};
use crate::package::tools;
use crate::registry::Plugin;
use crate::{Capability, Error, ErrorKind, Output, PluginInfo, PluginKind, Request, Result};

impl Host {
    /// Calls a tool, with extensions' hooks around it. Dropping the future cancels the call.
    ///
    /// The call sees every write, grant and revocation that any process committed before it began.
    pub async fn invoke(&self, request: impl Into<Request>) -> Result<Output> {
        let Request { target, tool, input, mut circumstances } = request.into();
        let target = target.strip_prefix('/').unwrap_or(&target);
        let (plugin, registered) = self.resolve(target).await?;
        require_enabled(&plugin)?;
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
        let trigger = match input {
            Input::Text(text) => Trigger::Text(text),
            Input::Arguments(Value::Object(arguments)) => {
                trigger_for(&plugin, &tool, registered_schema.as_deref(), arguments)
            }
            Input::Arguments(_) => {
                return Err(Error::new(
                    ErrorKind::Usage,
                    "a tool's arguments must be a JSON object, such as {\"input\": \"text\"}",
                ));
            }
        };
        if let Trigger::Text(text) = &trigger
            && plugin.grants.declared.contains(Capability::ContextRead)
        {
            circumstances.slash_text.clone_from(text);
        }
        self.call(Job { plugin, tool, trigger, attempt: 1, circumstances }).await
    }

    /// The plugin that a request with this target would go to. Unlike [`Self::plugin`], this knows
    /// the tools that extensions register, and may start them to find out.
    pub async fn plugin_for(&self, target: &str) -> Result<PluginInfo> {
        self.resolve(target.strip_prefix('/').unwrap_or(target))
            .await
            .map(|(plugin, _)| PluginInfo(plugin))
    }

    /// The plugin, and the tool too if the target is one that an extension registered.
    async fn resolve(&self, target: &str) -> Result<(Arc<Plugin>, Option<Registered>)> {
        match self.try_find(target)? {
            Some(plugin) => Ok((plugin, None)),
            None => {
                self.extension_with_tool(target).await.map(|(plugin, tool)| (plugin, Some(tool)))
            }
        }
    }

    /// Runs a job as a tool: the hooks before it, the tool, and the hooks after it.
    pub(crate) async fn call(&self, job: Job) -> Result<Output> {
        // A message that is published now must find its listeners there.
        let publishes = job.plugin.grants.declared.contains(Capability::BusWrite);
        let takes_part = |extension: &Plugin| {
            extension.may_hold(Capability::HooksSubscribe)
                || publishes && extension.may_hold(Capability::BusRead)
        };
        if self.0.extensions.ready(takes_part).await?.is_empty() {
            return self.run(job).await;
        }
        Box::pin(self.call_with_hooks(job)).await
    }

    async fn call_with_hooks(&self, job: Job) -> Result<Output> {
        let mut hook =
            Hook::new(HookEvent::PreToolUse, &job.circumstances.session).tool(job.names().1);
        hook.private |= job.circumstances.ephemeral;
        let hook = hook.input_json(|| input_json(&job.trigger));
        self.require_allowed(hook.clone()).await?;
        let start = Instant::now();
        let result = self.run(job).await;
        let hook = hook.elapsed(start.elapsed());
        let hook = match &result {
            Ok(output) => hook.then(HookEvent::PostToolUse).output(&output.text()),
            Err(error)
                if matches!(error.kind(), ErrorKind::Plugin | ErrorKind::PermissionDenied) =>
            {
                hook.then(HookEvent::PostToolUse).error(&error.to_string())
            }
            Err(error) => hook.then(HookEvent::PostToolUseError).error(&error.to_string()),
        };
        self.notify_hooks(hook).await;
        result
    }

    /// Boxed, so that the future of a call, which its callers move about, stays small.
    fn run(&self, job: Job) -> BoxFuture<'_, Result<Output>> {
        match job.plugin.kind {
            PluginKind::Extension => Box::pin(self.run_resident(job)),
            _ => Box::pin(self.0.executor.run(job)),
        }
    }

    /// Waits for the extension if it is restarting, so that the call after a crash works.
    async fn run_resident(&self, mut job: Job) -> Result<Output> {
        let trigger = std::mem::replace(&mut job.trigger, Trigger::Installed);
        let executor = &self.0.executor;
        let call = Arc::new(executor.wit_call(
            &job.plugin,
            job.names(),
            trigger,
            job.attempt,
            &job.circumstances,
        )?);
        let _turn = job
            .plugin
            .live
            .admission
            .enter()
            .await
            .ok_or_else(|| crate::call::busy(&job.plugin.id))?;
        loop {
            let (plugin, activation) = self.activation(&job.plugin.id).await?;
            let handler = match &job.tool {
                Target::Registered(name) => {
                    let handler = activation
                        .registrations
                        .items
                        .lock()
                        .tool(name)
                        .map(|tool| tool.handler.id);
                    Some(handler.ok_or_else(|| self.no_such_tool(&plugin, name))?)
                }
                _ => None,
            };
            let caller = activation.caller(&plugin, job.circumstances.clone());
            if let Some(answer) = activation.call_tool(&caller, handler, call.clone()).await? {
                return executor.accept(&caller, answer);
            }
        }
    }

    pub(crate) fn find_enabled(&self, name: &str) -> Result<Arc<Plugin>> {
        self.find(name).and_then(|plugin| require_enabled(&plugin).map(|()| plugin))
    }
}

fn require_enabled(plugin: &Plugin) -> Result<()> {
    match plugin.enabled {
        true => Ok(()),
        false => Err(Error::new(
            ErrorKind::Disabled,
            format!("{} is disabled; enable it first", plugin.id),
        )),
    }
}

/// Arguments that are nothing but `input` stand for slash text, unless the tool has its own use for them.
fn trigger_for(
    plugin: &Plugin,
    tool: &Target,
    registered_schema: Option<&Map<String, Value>>,
    mut arguments: Map<String, Value>,
) -> Trigger {
    nulls::drop_disallowed(&mut arguments, || match tool {
        Target::Declared(index) => plugin.tools[*index].input_schema(),
        _ => registered_schema.cloned().unwrap_or_else(|| tools::text_schema("")),
    });
    let text = match tool {
        Target::Declared(index) => plugin.tools[*index].slash_text(&arguments),
        _ => tools::plain_input(&arguments).filter(|_| registered_schema.is_none()),
    };
    let Some(text) = text else { return Trigger::Arguments(Value::Object(arguments).to_string()) };
    // A model that presses a card's button may pass its whole line, the plugin's own command included.
    let (first, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let is_own_command =
        first.strip_prefix('/').is_some_and(|command| plugin.tool_named(command).is_some());
    Trigger::Text(if is_own_command { rest.trim_start() } else { text }.to_owned())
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
