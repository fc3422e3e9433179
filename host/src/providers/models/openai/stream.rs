//! Puts a reply together from its pieces.

use serde_json::Value;

use super::{endpoint, reasoning};
use crate::providers::{ChatReply, TextSink, ToolCall};

/// For the text, any reasoning in it, and the calls together.
const MAX_BYTES: usize = 2 << 20;
const MAX_CALLS: usize = 128;

/// What the endpoint did wrong, and the remedy.
type Fault = &'static str;

pub(super) struct PartialReply<'a> {
    on_text: &'a TextSink<'a>,
    reasoning: reasoning::Filter,
    reply: ChatReply,
    /// The server's number for each of the reply's calls.
    indexes: Vec<Option<u64>>,
    finish_reason: Option<String>,
    bytes: usize,
}

impl<'a> PartialReply<'a> {
    pub(super) fn new(on_text: &'a TextSink<'a>) -> Self {
        let (reasoning, reply) = Default::default();
        Self { on_text, reasoning, reply, indexes: Vec::new(), finish_reason: None, bytes: 0 }
    }

    /// Takes a chunk of a stream, or a whole reply from a server that does not stream.
    pub(super) fn add(&mut self, chunk: &Value) -> Result<(), Fault> {
        let choice = &chunk["choices"][0];
        let delta = choice.get("delta").filter(|it| it.is_object()).unwrap_or(&choice["message"]);
        let parts = delta["content"].as_array().into_iter().flatten().map(|part| &part["text"]);
        for text in parts.chain([&delta["content"], &delta["refusal"]]).filter_map(Value::as_str) {
            self.count(text)?;
            let answer = self.reasoning.push(text);
            self.show(&answer);
        }
        for call in delta["tool_calls"].as_array().into_iter().flatten() {
            self.add_to_call(call)?;
        }
        self.reply.tokens = endpoint::tokens(chunk).or(self.reply.tokens);
        if let Some(reason) = choice["finish_reason"].as_str().filter(|it| !it.is_empty()) {
            self.finish_reason = Some(reason.to_owned());
        }
        Ok(())
    }

    /// Servers differ: some number every call 0 or not at all, some give no ids, and some repeat the
    /// id and the name with each piece.
    fn add_to_call(&mut self, piece: &Value) -> Result<(), Fault> {
        let (index, function) = (piece["index"].as_u64(), &piece["function"]);
        let [id, name] =
            [&piece["id"], &function["name"]].map(|it| it.as_str().unwrap_or_default());
        let arguments = match &function["arguments"] {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            object => object.to_string(),
        };
        let extra = piece.get("extra_content").filter(|it| !it.is_null()).map(Value::to_string);
        for text in [id, name, &arguments, extra.as_deref().unwrap_or_default()] {
            self.count(text)?;
        }
        let calls = &mut self.reply.tool_calls;
        let starts_another = |call: &ToolCall| {
            let is_named_again = !name.is_empty() && !call.name.is_empty();
            is_named_again && if id.is_empty() { index.is_none() } else { id != call.id }
        };
        let known = self.indexes.iter().rposition(|known| *known == index);
        let at = known.filter(|at| !starts_another(&calls[*at])).unwrap_or(calls.len());
        if at == MAX_CALLS {
            return Err("asked for over 128 calls at once; try again, or use another model");
        }
        if at == calls.len() {
            calls.push(ToolCall::default());
            self.indexes.push(index);
        }
        let call = &mut calls[at];
        for (known, given) in [(&mut call.id, id), (&mut call.name, name)] {
            if known.is_empty() {
                known.push_str(given);
            }
        }
        call.arguments.push_str(&arguments);
        call.extra = extra.or(call.extra.take());
        Ok(())
    }

    fn count(&mut self, text: &str) -> Result<(), Fault> {
        self.bytes += text.len();
        match self.bytes <= MAX_BYTES {
            true => Ok(()),
            false => Err("wrote over 2 MiB in one reply; set max_tokens in its extra_body"),
        }
    }

    fn show(&mut self, text: &str) {
        if !text.is_empty() {
            (self.on_text)(text);
            self.reply.text.push_str(text);
        }
    }

    /// Whether the server has said that the reply is complete.
    pub(super) fn has_ended(&self) -> bool {
        self.finish_reason.is_some()
    }

    pub(super) fn finish(mut self) -> Result<ChatReply, Fault> {
        let held_back = std::mem::take(&mut self.reasoning).finish();
        self.show(&held_back);
        match self.finish_reason.as_deref() {
            Some("content_filter") => Err("stopped the reply with a content filter; reword it"),
            Some("abort" | "error") => Err("gave up its reply; try again"),
            reason => Ok(ChatReply { is_cut_short: reason == Some("length"), ..self.reply }),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn calls(pieces: Value) -> Vec<String> {
        let mut partial = PartialReply::new(&|_| {});
        for piece in pieces.as_array().unwrap() {
            let [index, id, name, arguments] = [0, 1, 2, 3].map(|at| &piece[at]);
            let function = json!({"name": name, "arguments": arguments});
            let call = json!({"index": index, "id": id, "function": function});
            partial.add(&json!({"choices": [{"delta": {"tool_calls": [call]}}]})).unwrap();
        }
        let calls = partial.finish().unwrap().tool_calls;
        calls.iter().map(|call| format!("{}{}", call.name, call.arguments)).collect()
    }

    #[test]
    fn calls_are_put_together_however_the_server_numbers_them() {
        for pieces in [
            json!([
                [0, "x", "a", ""],
                [1, "y", "b", "{"],
                [0, null, null, "{}"],
                [1, null, null, "}"]
            ]),
            json!([[0, "x", "a", "{}"], [0, "y", "b", "{}"]]),
            json!([[null, "", "a", {}], [null, "", "b", {}]]),
            json!([[0, "x", "a", "{"], [0, "x", "a", "}"], [1, "x", "b", "{"], [1, "z", "", "}"]]),
        ] {
            assert_eq!(calls(pieces.clone()), ["a{}", "b{}"], "{pieces}");
        }
    }
}
