//! Tools and slash commands that an extension registers.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use chattree_wit::host::tools::ToolDefinition;
use serde_json::{Map, Value};

use super::{Dependencies, Result, Service, bind};
use crate::base::check;
use crate::base::text::{self, quoted};
use crate::events::EventSender;
use crate::limits::ExtensionLimits;
use crate::registrations::{Directory, Handler, RegisteredTool, Registrations};
use crate::store::{Claim, Store};
use crate::{Caller, HostEvent, Schema, ServiceError};

bind!(tools {
    async fn register_tool(tool: ToolDefinition, handler: u32) -> Result<()> = [ToolsRegister];
    async fn register_command(name: String, description: String, handler: u32) -> Result<()> = [CommandsRegister];
    async fn call_count() -> u64 = [];
});

const MAX_NAME_BYTES: usize = 64;

pub(crate) struct Tools {
    store: Arc<Store>,
    directory: Arc<Directory>,
    events: EventSender,
    limits: ExtensionLimits,
}

impl Service for Tools {
    fn new(dependencies: &Dependencies) -> Self {
        let Dependencies { store, directory, events, limits, .. } = dependencies;
        Self {
            store: store.clone(),
            directory: directory.clone(),
            events: events.clone(),
            limits: limits.extensions,
        }
    }
}

impl Tools {
    async fn register_tool(
        &self,
        caller: &Caller,
        tool: ToolDefinition,
        handler: u32,
    ) -> Result<()> {
        let ToolDefinition { name, description, input_schema } = tool;
        if !text::is_name(&name.to_ascii_lowercase(), MAX_NAME_BYTES, "_-") {
            return Err(ServiceError::InvalidArgument(format!(
                "{} is no name for a tool; use up to {MAX_NAME_BYTES} letters, digits, _ and -",
                quoted(&name)
            )));
        }
        check::bytes("a tool's schema", input_schema.len(), self.limits.schema_bytes)?;
        let mut schema: Map<String, Value> = serde_json::from_str(&input_schema)
            .map_err(|error| check::not_json("a tool's schema", &error))?;
        if *schema.entry("type").or_insert_with(|| "object".into()) != "object" {
            return Err(ServiceError::InvalidArgument(
                "a tool's schema must have the type \"object\", since arguments have names".into(),
            ));
        }
        self.add(
            caller,
            RegisteredTool {
                handler: Handler { name, id: handler },
                description,
                schema: Some(Schema::new(schema)),
            },
        )
    }

    async fn register_command(
        &self,
        caller: &Caller,
        name: String,
        description: String,
        handler: u32,
    ) -> Result<()> {
        let name = name.strip_prefix('/').unwrap_or(&name).to_ascii_lowercase();
        if !text::is_name(&name, MAX_NAME_BYTES, "-") {
            return Err(ServiceError::InvalidArgument(format!(
                "{} is no command; use up to {MAX_NAME_BYTES} letters, digits and -",
                quoted(&name)
            )));
        }
        // Ignore the `@` suffix of ids. A copy that runs from a path claims no commands in the
        // store, and may register the same ones as the installed plugin.
        let is_other = |id: &str| id.split('@').next() != Some(&caller.plugin().manifest.id);
        let _naming = self.directory.naming.lock();
        let has_it = |other: &&Arc<Registrations>| {
            is_other(&other.plugin.id)
                && other.items.lock().tool(&name).is_some_and(|tool| tool.schema.is_none())
        };
        let extension =
            self.directory.all().iter().find(has_it).map(|other| other.plugin.id.clone());
        if let Some(holder) = self
            .store
            .holder_of(Claim::Command, &name)?
            .filter(|holder| is_other(holder))
            .or(extension)
        {
            return Err(ServiceError::Blocked(format!(
                "the command /{name} belongs to {holder}; pick another name"
            )));
        }
        self.add(
            caller,
            RegisteredTool { handler: Handler { name, id: handler }, description, schema: None },
        )
    }

    fn add(&self, caller: &Caller, tool: RegisteredTool) -> Result<()> {
        check::chars("a description", &tool.description, self.limits.description_chars)?;
        let name = tool.handler.name.clone();
        let registrations = caller.registrations()?;
        registrations.add(&name, |items| {
            let is_taken = caller.plugin().tool_named(&name).is_some()
                || items.tools.iter().any(|other| other.handler.name.eq_ignore_ascii_case(&name));
            Handler::require_free("a tool or a command", &name, is_taken)?;
            items.tools.push(tool);
            Ok(())
        })?;
        if registrations.is_committed() {
            self.events.send(HostEvent::PluginsChanged);
        }
        Ok(())
    }

    async fn call_count(&self, caller: &Caller) -> u64 {
        caller.registrations().map_or(0, |registrations| registrations.tool_calls.load(Relaxed))
    }
}
