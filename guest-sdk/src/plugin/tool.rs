use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{Call, Error, Output, Result, Trigger};

/// A function that people call with a slash command, and models as a tool. Give it to [`tools!`].
///
/// The function's argument type is the tool's schema. The type's doc comment describes the tool, and a
/// field's describes that argument. Slash text fills the required fields, or else the first one.
///
/// ```
/// use chattree_sdk::{Result, Tool};
///
/// chattree_sdk::tools!(Tool::new("repeat", repeat));
///
/// /// Says something several times.
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Repeat {
///     /// How often.
///     times: u8,
///     text: String,
/// }
///
/// fn repeat(Repeat { times, text }: Repeat) -> Result<String> {
///     Ok(text.repeat(times.into()))
/// }
/// # fn main() {}
/// ```
///
/// [`tools!`]: crate::tools
#[must_use]
pub struct Tool {
    command: &'static str,
    run: Box<dyn Fn(Call) -> Result<Output>>,
    schema: fn() -> Value,
    is_hidden: bool,
    topics: Vec<&'static str>,
    on_install: bool,
    on_update: bool,
}

impl Tool {
    /// `command` has letters, digits and `-`. The function gives anything that converts into an
    /// [`Output`].
    pub fn new<A: DeserializeOwned + JsonSchema, O: Into<Output>>(
        command: &'static str,
        function: impl Fn(A) -> Result<O> + 'static,
    ) -> Self {
        Self::with_call(command, move |arguments, _| function(arguments))
    }

    /// As [`Self::new`], for a function that also wants the session, the language or the trigger.
    pub fn with_call<A: DeserializeOwned + JsonSchema, O: Into<Output>>(
        command: &'static str,
        function: impl Fn(A, Call) -> Result<O> + 'static,
    ) -> Self {
        Self {
            command,
            run: Box::new(move |call| Ok(function(call.arguments()?, call)?.into())),
            schema: schema_of::<A>,
            is_hidden: false,
            topics: Vec::new(),
            on_install: false,
            on_update: false,
        }
    }

    /// Keeps it from models and menus, as a target for tasks and events.
    pub fn hidden(self) -> Self {
        Self { is_hidden: true, ..self }
    }

    /// Also calls it for each event of this topic, with the event's data as its arguments.
    pub fn on_event(mut self, topic: &'static str) -> Self {
        self.topics.push(topic);
        self
    }

    /// Also calls it once after the plugin is installed, without arguments.
    pub fn on_install(self) -> Self {
        Self { on_install: true, ..self }
    }

    /// Also calls it once after the plugin's version has changed, without arguments.
    pub fn on_update(self) -> Self {
        Self { on_update: true, ..self }
    }

    fn declaration(&self) -> Value {
        let mut schema = (self.schema)();
        let description = schema.as_object_mut().and_then(|schema| {
            // That is the name of a Rust type.
            schema.shift_remove("title");
            schema.shift_remove("description")
        });
        json!({
            "command": self.command, "description": description, "hidden": self.is_hidden,
            "inputSchema": schema,
        })
    }
}

fn schema_of<A: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.into_generator().into_root_schema_for::<A>().to_value()
}

#[doc(hidden)]
pub fn dispatch(tools: &[Tool], call: Call) -> Result<Output> {
    let tool = tools.iter().find(|tool| match call.trigger {
        Trigger::Installed => tool.on_install,
        Trigger::Updated(_) => tool.on_update,
        _ => tool.command.eq_ignore_ascii_case(&call.command),
    });
    let unknown = || format!("its code has no tool `{}`; run `chattree build`", call.command);
    (tool.ok_or_else(|| Error::NotFound(unknown()))?.run)(call)
}

#[doc(hidden)]
pub fn describe(tools: &[Tool]) -> Value {
    let consumer = |tool: &Tool| json!({"eventTypes": tool.topics, "targetAction": tool.command});
    let lifecycle = [
        tools.iter().any(|tool| tool.on_install).then_some("installed"),
        tools.iter().any(|tool| tool.on_update).then_some("updated"),
    ];
    json!({
        "tools": Value::from_iter(tools.iter().map(Tool::declaration)),
        "eventConsumers": Value::from_iter(tools.iter().filter(|it| !it.topics.is_empty()).map(consumer)),
        "lifecycle": Value::from_iter(lifecycle.into_iter().flatten()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Repeats a text.
    #[derive(serde::Deserialize, JsonSchema)]
    struct Repeat {
        /// What to say.
        text: String,
        times: Option<u8>,
    }

    #[derive(serde::Deserialize, JsonSchema)]
    struct Nothing {}

    fn tools() -> [Tool; 2] {
        let repeat = |it: Repeat| Ok(it.text.repeat(it.times.unwrap_or(1).into()));
        let set_up = Tool::new("set-up", |Nothing {}| Ok("ready"));
        [Tool::new("repeat", repeat), set_up.hidden().on_install().on_event("reset")]
    }

    #[test]
    fn the_argument_type_describes_the_tool() {
        let catalog = describe(&tools());
        let (repeat, set_up) = (&catalog["tools"][0], &catalog["tools"][1]);
        assert_eq!(repeat["description"], "Repeats a text.");
        assert_eq!(repeat["inputSchema"]["required"], json!(["text"]));
        assert_eq!(repeat["inputSchema"]["properties"]["text"]["description"], "What to say.");
        assert_eq!(set_up["hidden"], true);
        assert_eq!(catalog["lifecycle"], json!(["installed"]));
        assert_eq!(
            catalog["eventConsumers"],
            json!([{"eventTypes": ["reset"], "targetAction": "set-up"}])
        );
    }

    #[test]
    fn a_call_reaches_the_tool_of_its_command_or_its_lifecycle_event() {
        let call = |command: &str, trigger| {
            dispatch(&tools(), Call { command: command.into(), ..Call::from(trigger) })
        };
        let arguments = || Trigger::Arguments(r#"{"text": "ab", "times": 2}"#.into());
        assert_eq!(call("repeat", arguments()), Ok("abab".into()));
        assert_eq!(call("", Trigger::Installed), Ok("ready".into()));
        assert!(matches!(call("other", arguments()), Err(Error::NotFound(_))));
    }
}
