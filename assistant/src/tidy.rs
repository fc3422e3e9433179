//! Mends and checks the form of a model's calls, before the host sees them.

use std::collections::{HashMap, HashSet};

use chattree_host::providers::ToolCall;
use chattree_host::{Error, ErrorKind, Json, Result};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::ModelTool;
use crate::results::cut;

/// How much of broken arguments is quoted back to the model.
const QUOTED_BYTES: usize = 500;

/// A call as it goes into the conversation.
pub(crate) struct Call {
    pub(crate) call: ToolCall,
    pub(crate) arguments: Result<Json>,
}

/// Gives each call an id of its own, and arguments that are an object. Servers refuse a conversation
/// with anything else in it, even though their own model wrote it.
pub(crate) fn tidy(calls: Vec<ToolCall>, is_cut_short: bool) -> Result<Vec<Call>> {
    let (mut ids, count) = (HashSet::new(), calls.len());
    let tidy = |(number, mut call): (usize, ToolCall)| {
        if call.id.is_empty() || !ids.insert(call.id.clone()) {
            call.id = new_id()?;
        }
        let arguments = if is_cut_short && number == count && call.arguments.trim().is_empty() {
            Err(Error::new(ErrorKind::Usage, "not called: the reply ended before the arguments"))
        } else {
            object(&call.arguments)
        };
        call.arguments = arguments.as_ref().map_or("{}", Json::as_str).to_owned();
        Ok(Call { call, arguments })
    };
    (1..).zip(calls).map(tidy).collect()
}

fn object(text: &str) -> Result<Json> {
    let text = if matches!(text.trim(), "" | "null") { "{}" } else { text.trim() };
    let problem = match text.parse::<Json>() {
        Ok(json) if text.starts_with('{') => return Ok(json),
        Ok(_) => String::new(),
        Err(error) => format!(" ({error})"),
    };
    let text = cut(text, QUOTED_BYTES);
    Err(Error::new(ErrorKind::Usage, format!("the arguments are no JSON object{problem}: {text}")))
}

/// Nine letters and digits, the only form that Mistral's models take.
fn new_id() -> Result<String> {
    let number = getrandom::u32().map_err(|error| {
        Error::new(ErrorKind::Model, format!("the system gives no random numbers: {error}"))
    })?;
    Ok(format!("c{number:08x}"))
}

/// A schema seldom forbids other keys, and a tool that takes slash text has none to be checked against.
/// A small model that makes up its arguments would never learn of it.
pub(crate) fn require_listed_keys(tool: &ModelTool, arguments: &Json) -> Result<()> {
    let schema = tool.input_schema();
    let is_open =
        ["additionalProperties", "patternProperties"].iter().any(|it| schema.contains_key(*it));
    let listed = schema.get("properties").and_then(Value::as_object).filter(|it| !it.is_empty());
    let Some(listed) = listed.filter(|_| !is_open) else { return Ok(()) };
    let given: HashMap<String, &RawValue> =
        serde_json::from_str(arguments.as_str()).unwrap_or_default();
    let takes_only_text = listed.len() == 1 && schema["properties"]["input"]["type"] == "string";
    let problem = match given.get("input").map(|it| it.get()) {
        Some(input) if takes_only_text && !input.starts_with('"') && input != "null" => {
            "`input` is no string".to_owned()
        }
        None if !given.is_empty() && !given.keys().any(|key| listed.contains_key(key)) => {
            format!("it takes only `{}`", Vec::from_iter(listed.keys().cloned()).join("`, `"))
        }
        _ => return Ok(()),
    };
    let message =
        format!("the arguments do not fit the tool: {problem}; correct them and call it again");
    Err(Error::new(ErrorKind::Usage, message))
}
