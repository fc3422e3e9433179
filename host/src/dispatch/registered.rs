//! Finds the tools and commands that extensions have registered.

use std::sync::Arc;

use super::Dispatcher;
use crate::base::text::quoted;
use crate::execution::{Job, ResidentTool, Residents, Target};
use crate::extensions::Availability;
use crate::registrations::RegisteredTool;
use crate::registry::Plugin;
use crate::{Error, ErrorKind, PluginKind, Result, Schema};

pub(super) struct Registered {
    name: String,
    /// None for a slash command.
    schema: Option<Schema>,
}

impl Registered {
    fn of(tool: &RegisteredTool) -> Self {
        Self { name: tool.handler.name.clone(), schema: tool.schema.clone() }
    }

    /// What to call, and its schema unless it takes slash text.
    pub(super) fn target(self) -> (Target, Option<Schema>) {
        (Target::Registered(self.name), self.schema)
    }
}

impl Dispatcher {
    /// The extension that has registered a tool or a command of this name. A command belongs to one
    /// extension and takes precedence. Several extensions may have a tool of the same name, which
    /// is a conflict.
    pub(super) async fn extension_with_tool(
        &self,
        name: &str,
    ) -> Result<(Arc<Plugin>, Registered)> {
        let manager = &self.extensions;
        let mut found = holders(name, manager.availabilities()?);
        if found.is_empty() {
            found = holders(name, manager.ready(super::tools::registers_tools).await?);
        }
        match &found[..] {
            [] => Err(self.plugins.unknown(name)),
            [(first, Registered { schema: Some(_), .. }), (second, _), ..] => {
                let message = format!(
                    "{} and {} both have a tool {}; name the plugin too",
                    first.id,
                    second.id,
                    quoted(name)
                );
                Err(Error::new(ErrorKind::Conflict, message))
            }
            _ => Ok(found.swap_remove(0)),
        }
    }

    /// The plugin's registered tool of this name, or its first one if no name is given.
    pub(super) async fn registered_tool(
        &self,
        plugin: &Arc<Plugin>,
        name: Option<&str>,
    ) -> Result<Registered> {
        if plugin.kind == PluginKind::Extension {
            let (_, activation) = self.extensions.activation(&plugin.id).await?;
            let items = activation.registrations.items.lock();
            if let Some(tool) = name.map_or(items.tools.first(), |name| items.tool(name)) {
                return Ok(Registered::of(tool));
            }
        }
        Err(match name {
            Some(name) => self.no_such_tool(plugin, name),
            None if plugin.kind == PluginKind::Library && !plugin.commands.is_empty() => {
                let names = plugin.commands.keys().cloned().collect::<Vec<_>>().join(", ");
                let message = format!("{} has several tools; name one of {names}", plugin.id);
                Error::new(ErrorKind::Usage, message)
            }
            None => Error::new(
                ErrorKind::NotFound,
                format!("{} offers no tool to call, so name another plugin", plugin.id),
            ),
        })
    }

    fn no_such_tool(&self, plugin: &Arc<Plugin>, name: &str) -> Error {
        let registered = self.registered_tools(plugin).into_iter().map(|tool| tool.name);
        let names: Vec<_> = plugin.commands.keys().cloned().chain(registered).collect();
        let has = if names.is_empty() { "none".into() } else { names.join(", ") };
        Error::new(
            ErrorKind::NotFound,
            format!("{} has no tool {}; it has {has}", plugin.id, quoted(name)),
        )
    }
}

impl Residents for Dispatcher {
    async fn locate(&self, job: &Job) -> Result<ResidentTool> {
        let (plugin, activation) = self.extensions.activation(&job.plugin.id).await?;
        let mut handler = None;
        if let Target::Registered(name) = &job.tool {
            let found = activation.registrations.items.lock().tool(name).map(|it| it.handler.id);
            handler = Some(found.ok_or_else(|| self.no_such_tool(&plugin, name))?);
        }
        Ok(ResidentTool { plugin, activation, handler })
    }
}

/// The extensions that have registered `name`. Those that have it as a command come first.
fn holders(
    name: &str,
    availabilities: Vec<(Arc<Plugin>, Availability)>,
) -> Vec<(Arc<Plugin>, Registered)> {
    let holds = |(plugin, availability): (Arc<Plugin>, Availability)| {
        let tool = Registered::of(availability.registrations()?.items.lock().tool(name)?);
        Some((plugin, tool))
    };
    let mut holders: Vec<_> = availabilities.into_iter().filter_map(holds).collect();
    holders.sort_by_key(|(_, tool)| tool.schema.is_some());
    holders
}
