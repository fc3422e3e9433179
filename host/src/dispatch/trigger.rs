//! From a structured call's arguments to what the plugin is called with.

use chattree_wit::host::calls::Trigger;
use serde_json::{Map, Value};

use super::{tidy, words};
use crate::base::json::leading_literal;
use crate::base::off_worker_if_large;
use crate::execution::Target;
use crate::package::tools::{DeclaredTool, plain_input, text_schema};
use crate::registry::Plugin;
use crate::{Error, ErrorKind, Json, Result, Schema};

/// The tool that arguments are meant for.
pub(super) struct Callee<'a> {
    plugin: &'a Plugin,
    declared: Option<&'a DeclaredTool>,
    registered_schema: Option<&'a Schema>,
}

impl<'a> Callee<'a> {
    pub(super) fn new(plugin: &'a Plugin, tool: &Target, schema: Option<&'a Schema>) -> Self {
        let declared = if let Target::Declared(at) = tool { plugin.tools.get(*at) } else { None };
        Self { plugin, declared, registered_schema: schema }
    }

    /// Arguments that hold only `input` become slash text, unless the tool's own schema gives them a
    /// meaning. Slash text is never validated.
    pub(super) fn trigger(&self, arguments: &str, validates: bool) -> Result<Trigger> {
        let json = tidy::drop_nulls(arguments, || match (self.declared, self.registered_schema) {
            (Some(tool), _) => tool.input_schema(),
            (None, Some(schema)) => schema.as_written().clone(),
            (None, None) => text_schema(""),
        });
        let plain = plain_arguments(&json);
        if let Some(text) = plain.as_ref().and_then(|it| self.slash_text(it)) {
            return Ok(Trigger::Text(self.without_own_command(text).unwrap_or(text).to_owned()));
        }
        // A tool whose schema has `input` gets a button's line there, and nothing else.
        let line = plain.as_ref().and_then(plain_input);
        let is_button = line.and_then(|line| self.without_own_command(line)).is_some();
        let schema = || self.declared.map_or(self.registered_schema, DeclaredTool::enforced_schema);
        match (validates && !is_button).then(schema).flatten() {
            Some(schema) => validated(&json, schema)
                .map(Trigger::Arguments)
                .map_err(|problems| misfit(&problems, "correct them and call it again")),
            None => Ok(Trigger::Arguments(json)),
        }
    }

    /// None unless the tool has `textArguments` and a schema.
    pub(super) fn text_as_arguments(&self, text: &str) -> Option<Result<String>> {
        let tool = self.declared?;
        let (names, schema) = (tool.declaration.text_arguments.as_ref()?, tool.enforced_schema()?);
        let arguments = off_worker_if_large(text, || {
            let properties = schema.flat().remove("properties").unwrap_or_default();
            validated(&Value::from(words::arguments(text, names, &properties)).to_string(), schema)
        });
        Some(arguments.map_err(|problems| {
            let words: String = names.iter().map(|it| format!(" {}", it.to_uppercase())).collect();
            misfit(&problems, &format!("write /{}{words}", tool.command))
        }))
    }

    fn slash_text<'t>(&self, arguments: &'t Map<String, Value>) -> Option<&'t str> {
        match self.declared {
            Some(tool) => tool.slash_text(arguments),
            None => plain_input(arguments).filter(|_| self.registered_schema.is_none()),
        }
    }

    /// What follows the command, if `line` starts with one of this plugin's. A model that presses a
    /// card's button passes the button's whole line.
    fn without_own_command<'t>(&self, line: &'t str) -> Option<&'t str> {
        let (first, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        self.plugin.tool_named(first.strip_prefix('/')?).map(|_| rest.trim_start())
    }
}

/// The arguments as the plugin gets them, or else how they do not fit `schema`.
fn validated(arguments: &str, schema: &Schema) -> Result<String, Vec<String>> {
    let problems = |text: &str| text.parse::<Json>().map(|it| schema.problems(&it));
    if problems(arguments).is_ok_and(|problems| problems.is_empty()) {
        return Ok(arguments.to_owned());
    }
    let mended = tidy::drop_nulls_and_quotes(arguments, schema.flat());
    let problems = problems(&mended).unwrap_or_default();
    if problems.is_empty() { Ok(mended) } else { Err(problems) }
}

fn misfit(problems: &[String], remedy: &str) -> Error {
    let problems = problems.join("; ");
    let message = format!("the arguments do not fit the tool's schema: {problems}; {remedy}");
    Error::new(ErrorKind::Usage, message)
}

/// The arguments, parsed, if they are no more than one string. Only those can be slash text.
fn plain_arguments(json: &str) -> Option<Map<String, Value>> {
    let members = json.strip_prefix('{')?.strip_suffix('}')?;
    let is_plain = members.is_empty() || {
        let value = &members[leading_literal(members).len() + 1..];
        value.starts_with('"') && leading_literal(value) == value
    };
    serde_json::from_str(Some(json).filter(|_| is_plain)?).ok()
}
