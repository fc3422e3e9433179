//! Turns the text after a slash command into arguments, by the examples in its `intentContract`.

use chattree_host::manifest::IntentContract;
use chattree_host::providers::{ChatMessage, ChatRequest, Role};
use chattree_host::{Error, ErrorKind, Json, PluginInfo, Result, Schema};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::results::cut;
use crate::{Assistant, instructions};

impl Assistant {
    /// The arguments that `text` stands for, when it is typed after `command` of `plugin`.
    ///
    /// None if the text goes to the plugin as it is: it is blank or JSON, or the tool has no examples.
    /// After an error, it should go as it is too.
    pub async fn interpret(
        &self,
        plugin: &PluginInfo,
        command: &str,
        text: &str,
    ) -> Result<Option<Json>> {
        let tool = plugin.tool(command.strip_prefix('/').unwrap_or(command));
        let contract = tool.and_then(|tool| tool.intent_contract.as_ref());
        let Some(contract) = contract.filter(|it| !it.examples.is_empty() && plugin.is_enabled())
        else {
            return Ok(None);
        };
        let text = text.trim();
        if text.is_empty() || text.starts_with(['{', '[']) && text.parse::<Json>().is_ok() {
            return Ok(None);
        }
        let reply =
            self.host.ask_model(&*self.model, &self.request(contract, text), &|_| {}).await?;
        let schema = Schema::new(tool.and_then(|it| it.input_schema.clone()).unwrap_or_default());
        let arguments = first_object(&reply.text).filter(|it| fits(contract, &schema, it));
        let arguments = arguments.ok_or_else(|| {
            let reply = cut(reply.text.trim(), 200);
            Error::new(ErrorKind::Model, format!("the model wrote no usable arguments: {reply:?}"))
        })?;
        Ok(Some(Json::from(&arguments.into())))
    }

    fn request(&self, contract: &IntentContract, text: &str) -> ChatRequest {
        let mut request = ChatRequest::default();
        let description = cut(&describe(contract), self.options.part_bytes());
        request.instructions = format!(
            "Turn the user's text into the arguments of a tool. Answer with one JSON object, as in \
             the examples, and nothing else.\n\n{description}\n\n{}",
            instructions::now(&self.host)
        );
        let mut room = self.options.part_bytes();
        for example in &contract.examples {
            let output = Value::from(example.output.clone()).to_string();
            let Some(left) = room.checked_sub(example.input.len() + output.len()) else { break };
            room = left;
            request.messages.push(ChatMessage::new(Role::User, &example.input));
            request.messages.push(ChatMessage::new(Role::Assistant, output));
        }
        request.messages.push(ChatMessage::new(Role::User, text));
        request.max_tokens = contract.max_response_tokens.filter(|&tokens| tokens > 0);
        request
    }
}

fn describe(contract: &IntentContract) -> String {
    let mut lines = vec![contract.description.clone()];
    if !contract.valid_intents.is_empty() {
        lines.push(format!("The intents are: {}", contract.valid_intents.join(", ")));
    }
    for field in &contract.fields {
        let need = if field.required { "required" } else { "optional" };
        let key = field.key.as_ref().unwrap_or(&field.name);
        lines.push(format!("- {key} ({}, {need}): {}", field.value_type, field.description));
    }
    lines.join("\n")
}

/// Models like to put a code fence or a sentence around their JSON.
fn first_object(reply: &str) -> Option<Map<String, Value>> {
    Map::deserialize(&mut serde_json::Deserializer::from_str(&reply[reply.find('{')?..])).ok()
}

/// The model follows the examples, so it is held to the schema only if they are.
fn fits(contract: &IntentContract, schema: &Schema, arguments: &Map<String, Value>) -> bool {
    let intents = &contract.valid_intents;
    let is_intent = |intent: &Value| intents.is_empty() || intents.iter().any(|it| intent == it);
    let passes = |it: &Map<_, _>| schema.problems(&Json::from(&it.clone().into())).is_empty();
    !arguments.is_empty()
        && arguments.get("intent").is_none_or(is_intent)
        && (passes(arguments) || contract.examples.first().is_some_and(|it| !passes(&it.output)))
}
