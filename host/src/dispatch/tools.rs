//! The tools that a model or a menu can offer.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::Dispatcher;
use crate::package::tools::text_schema;
use crate::registrations::RegisteredTool;
use crate::registry::Plugin;
use crate::{Capability, Effects, PluginId, Result, Schema};

/// A tool of a plugin. Call it with `Request::arguments(&tool.plugin, …).tool(&tool.id)`, or by its
/// name alone.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tool {
    /// The plugin that has it.
    pub plugin: PluginId,
    /// Its id within that plugin.
    pub id: String,
    /// Its command, or the name that an extension gave it. Hooks match on this.
    pub name: String,
    /// Its name for people.
    pub title: String,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub input_schema: Map<String, Value>,
    /// Whether a person can type it as a slash command.
    pub is_command: bool,
    /// The schema of its data, if it says that every result is data.
    pub output_schema: Option<Schema>,
    /// What a call can do.
    pub effects: Effects,
}

impl Dispatcher {
    pub(crate) async fn tools(&self) -> Result<Vec<Tool>> {
        let plugins = self.plugins.installed()?;
        self.extensions.ready(registers_tools).await?;
        Ok(plugins
            .iter()
            .filter(|plugin| plugin.is_enabled())
            .flat_map(|plugin| self.list_tools(&plugin.0))
            .collect())
    }

    pub(crate) async fn extension_tools(&self) -> Result<Vec<Tool>> {
        self.plugins.reconcile()?;
        self.extensions.ready(registers_tools).await?;
        let extensions = self.registry.extensions()?;
        let installed = extensions.iter().filter(|plugin| plugin.enabled && plugin.path.is_none());
        Ok(installed.flat_map(|plugin| self.list_tools(plugin)).collect())
    }

    pub(crate) fn tools_of(&self, plugin: &str) -> Result<Vec<Tool>> {
        Ok(self.list_tools(&self.plugins.find(plugin)?))
    }

    fn list_tools(&self, plugin: &Arc<Plugin>) -> Vec<Tool> {
        let visible = plugin.tools.iter().filter(|tool| !tool.declaration.hidden);
        let declared = visible.map(|tool| Tool {
            plugin: plugin.id.clone(),
            id: tool.id.clone(),
            name: tool.command.clone(),
            title: tool.declaration.display_name.as_ref().unwrap_or(&plugin.manifest.name).clone(),
            description: with_folders(tool.description(&plugin.manifest), plugin),
            input_schema: tool.input_schema(),
            is_command: true,
            output_schema: tool.output_schema().cloned(),
            effects: plugin.effects(Some(tool)),
        });
        declared.chain(self.registered_tools(plugin)).collect()
    }

    /// The tools and commands that the extension has registered. A command is left out if a plugin
    /// that was installed later declares it, since a manifest's command takes precedence.
    pub(super) fn registered_tools(&self, plugin: &Arc<Plugin>) -> Vec<Tool> {
        let Some(registrations) = self.extensions.registrations(plugin) else {
            return Vec::new();
        };
        let describe = |tool: &RegisteredTool| {
            let name = &tool.handler.name;
            Tool {
                plugin: plugin.id.clone(),
                id: name.clone(),
                name: name.clone(),
                title: name.clone(),
                description: with_folders(tool.description.clone(), plugin),
                input_schema: (tool.schema.as_ref())
                    .map_or_else(|| text_schema(name), |it| it.as_written().clone()),
                is_command: tool.schema.is_none(),
                output_schema: None,
                effects: plugin.effects(None),
            }
        };
        let mut tools: Vec<_> = registrations.items.lock().tools.iter().map(describe).collect();
        tools.retain(|tool| {
            !tool.is_command || !matches!(self.registry.find(&tool.name), Ok(Some(_)))
        });
        tools
    }
}

/// A model can name a file only if it knows where the plugin may look.
fn with_folders(description: String, plugin: &Plugin) -> String {
    let folders: Vec<_> = plugin.folders().map(|it| it.in_sandbox().to_string()).collect();
    if folders.is_empty() {
        return description;
    }
    let sentence = format!("It can use {}; give whole paths.", folders.join(" and "));
    format!("{description}\n\n{sentence}").trim_start().to_owned()
}

pub(super) fn registers_tools(extension: &Plugin) -> bool {
    extension.may_hold(Capability::ToolsRegister)
        || extension.may_hold(Capability::CommandsRegister)
}
