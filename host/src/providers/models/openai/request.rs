//! The bodies of requests, and their fallbacks for when a model refuses a parameter.

use serde_json::{Map, Value, json};

use super::endpoint;
use super::rejection::Rejection;
use crate::providers::{ChatMessage, ChatRequest, ChatTool, CompletionRequest, ToolCall};

/// A parameter that the host stops sending once a model has refused it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Parameter {
    /// OpenAI's newer models want `max_completion_tokens`, which Ollama silently ignores.
    MaxTokens,
    Temperature,
    /// This request's temperature is out of the model's range. The next request's may not be, so it
    /// is not remembered.
    TemperatureValue,
    /// The system prompt then leads the user's message.
    SystemRole,
    EncodingFormat,
    /// A stream then reports no tokens.
    StreamOptions,
}

impl Parameter {
    /// The one in `body` that the model has refused.
    pub(super) fn refused(body: &Value, rejection: &Rejection) -> Option<Self> {
        let is_refused = |key| body.get(key).is_some() && rejection.blames(key);
        // Servers also name `max_tokens` when it is merely too high, which renaming would not fix.
        let wants_new_name =
            rejection.blames("max_completion_tokens") || rejection.is_unsupported();
        if is_refused("max_tokens") && wants_new_name {
            Some(Self::MaxTokens)
        } else if is_refused("temperature") {
            let is_usual = body["temperature"].as_f64().is_some_and(|it| 0.0 < it && it < 1.0);
            let is_final = is_usual || rejection.is_unsupported();
            Some(if is_final { Self::Temperature } else { Self::TemperatureValue })
        } else if is_refused("encoding_format") {
            Some(Self::EncodingFormat)
        } else if is_refused("stream_options") {
            Some(Self::StreamOptions)
        } else {
            let is_role = rejection.blames("system") && rejection.is_unsupported();
            (is_role && body["messages"][0]["role"] == "system").then_some(Self::SystemRole)
        }
    }
}

pub(super) fn chat(request: &CompletionRequest, refused: &[Parameter]) -> Map<String, Value> {
    let message = |role: &str, content: &str| json!({"role": role, "content": content});
    let messages = match (&request.system_prompt, &request.prompt) {
        (None, prompt) => vec![message("user", prompt)],
        (Some(system), prompt) if refused.contains(&Parameter::SystemRole) => {
            vec![message("user", &format!("{system}\n\n{prompt}"))]
        }
        (Some(system), prompt) => vec![message("system", system), message("user", prompt)],
    };
    // Some servers stream unless they are told not to.
    let mut body =
        Map::from_iter([("messages".into(), messages.into()), ("stream".into(), false.into())]);
    body.extend(token_limit(request.max_tokens, refused));
    let is_refused =
        refused.contains(&Parameter::Temperature) || refused.contains(&Parameter::TemperatureValue);
    if let Some(temperature) = request.temperature.filter(|_| !is_refused) {
        body.insert("temperature".into(), temperature.into());
    }
    body
}

/// A conversation, to be answered as a stream.
pub(super) fn conversation(request: &ChatRequest, refused: &[Parameter]) -> Map<String, Value> {
    let mut messages: Vec<_> = request.messages.iter().map(message).collect();
    let instructions = &request.instructions;
    match request.messages.first() {
        _ if instructions.is_empty() => {}
        Some(first) if refused.contains(&Parameter::SystemRole) => {
            messages[0]["content"] = format!("{instructions}\n\n{}", first.content).into();
        }
        _ => messages.insert(0, json!({"role": "system", "content": instructions})),
    }
    let mut body =
        Map::from_iter([("messages".into(), messages.into()), ("stream".into(), true.into())]);
    if !refused.contains(&Parameter::StreamOptions) {
        body.insert("stream_options".into(), json!({"include_usage": true}));
    }
    // An empty list is an error to OpenAI.
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|ChatTool { name, description, parameters }| {
            let function =
                json!({"name": name, "description": description, "parameters": parameters});
            json!({"type": "function", "function": function})
        });
        body.insert("tools".into(), tools.collect());
    }
    body.extend(token_limit(request.max_tokens, refused));
    body
}

fn message(message: &ChatMessage) -> Value {
    let call = |ToolCall { id, name, arguments, extra }: &ToolCall| {
        let function = json!({"name": name, "arguments": arguments});
        let mut call = json!({"id": id, "type": "function", "function": function});
        if let Some(extra) = extra {
            call["extra_content"] = endpoint::parse(extra);
        }
        call
    };
    let mut json = json!({"role": message.role, "content": message.content});
    if !message.tool_calls.is_empty() {
        json["tool_calls"] = message.tool_calls.iter().map(call).collect();
    }
    if let Some(id) = &message.tool_call_id {
        json["tool_call_id"] = id.as_str().into();
    }
    json
}

fn token_limit(tokens: Option<u32>, refused: &[Parameter]) -> Option<(String, Value)> {
    let is_renamed = refused.contains(&Parameter::MaxTokens);
    let key = if is_renamed { "max_completion_tokens" } else { "max_tokens" };
    Some((key.into(), tokens?.into()))
}

pub(super) fn embeddings(texts: &[String], refused: &[Parameter]) -> Map<String, Value> {
    let mut body = Map::from_iter([("input".into(), texts.into())]);
    if !refused.contains(&Parameter::EncodingFormat) {
        body.insert("encoding_format".into(), "float".into());
    }
    body
}

/// Adds the user's keys, which override the host's. Their limit on tokens replaces ours under
/// either name.
pub(super) fn extend(body: &mut Map<String, Value>, extra: &Map<String, Value>) {
    const TOKEN_LIMITS: [&str; 2] = ["max_tokens", "max_completion_tokens"];
    if TOKEN_LIMITS.iter().any(|key| extra.contains_key(*key)) {
        body.retain(|key, _| !TOKEN_LIMITS.contains(&key.as_str()));
    }
    body.extend(extra.clone());
}
