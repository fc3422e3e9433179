//! A call that is ready to run.

use std::sync::Arc;

use chattree_wit::host::calls::{self, Trigger};
use jiff::tz::TimeZone;

use crate::caller::CallContext;
use crate::registry::Plugin;
use crate::{Error, ErrorKind, Result};

/// A call whose plugin and tool are settled.
pub(crate) struct Job {
    pub(crate) plugin: Arc<Plugin>,
    pub(crate) tool: Target,
    pub(crate) trigger: Trigger,
    pub(crate) attempt: u32,
    pub(crate) context: CallContext,
}

pub(crate) enum Target {
    /// An index into the plugin's tools.
    Declared(usize),
    /// A tool that an extension registered under this name.
    Registered(String),
    /// The `installed` or `updated` call.
    Lifecycle,
}

impl Job {
    pub(crate) fn new(
        plugin: Arc<Plugin>,
        tool: usize,
        trigger: Trigger,
        context: CallContext,
    ) -> Self {
        Self { plugin, tool: Target::Declared(tool), trigger, attempt: 1, context }
    }

    /// The tool's id and its command.
    pub(crate) fn names(&self) -> (&str, &str) {
        match &self.tool {
            Target::Declared(index) => {
                let tool = &self.plugin.tools[*index];
                (&tool.id, &tool.command)
            }
            Target::Registered(name) => (name, name),
            Target::Lifecycle => ("", ""),
        }
    }

    /// The size of the input, which stays in memory while the call waits.
    pub(super) fn input_bytes(&self) -> usize {
        match &self.trigger {
            Trigger::Text(input) | Trigger::Arguments(input) => input.len(),
            Trigger::Event(event) => event.data.len(),
            Trigger::Task(task) => task.payload.as_ref().map_or(0, String::len),
            Trigger::Installed | Trigger::Updated(_) => 0,
        }
    }

    /// Moves the input, which may be megabytes, into the call that the plugin gets.
    pub(super) fn take_call(&mut self, zone: &TimeZone) -> Result<calls::Call> {
        let trigger = std::mem::replace(&mut self.trigger, Trigger::Installed);
        let Self { plugin, attempt, context, .. } = &*self;
        let (tool_id, command) = self.names();
        let limit = plugin.budget.payload_bytes;
        if let Trigger::Text(input) | Trigger::Arguments(input) = &trigger
            && input.len() > limit
        {
            let message = format!(
                "the input has {} bytes and {} takes {limit}; send less, or {}",
                input.len(),
                plugin.id,
                plugin.budget.remedies.payload
            );
            return Err(Error::new(ErrorKind::InputTooLarge, message));
        }
        Ok(calls::Call {
            tool_id: tool_id.to_owned(),
            command: command.to_owned(),
            trigger,
            attempt: *attempt,
            session: context.session.to_wit(),
            language: context.session.details().language.clone(),
            time_zone: zone.iana_name().unwrap_or("UTC").to_owned(),
        })
    }
}
