//! The messages of a conversation.

use std::collections::HashSet;
use std::time::SystemTime;

use chattree_host::limits::HistoryLimits;
use chattree_host::providers::{ChatMessage, Role, ToolCall};
use chattree_host::{Error, ErrorKind, Message, Result};
use jiff::Timestamp;
use serde_json::json;

use crate::names::{MAX_NAME, sanitized};
use crate::results::cut;

/// Beyond this, the oldest turns are forgotten. It is about a million tokens.
const MAX_BYTES: usize = 4 << 20;
/// One huge result of a command must not push out all else.
const MAX_RECORDED_BYTES: usize = MAX_BYTES / 16;
/// The id of a command's call is this and four digits, since Mistral's models take only nine
/// characters.
const TYPED: &str = "typed";
/// The model has the whole line in the message before that call.
const QUOTED_INPUT_BYTES: usize = 400;

/// What the user, the model and the tools have said. Every call in it has its result, wherever a turn
/// failed or was cancelled.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conversation {
    pub(crate) messages: Vec<ChatMessage>,
    /// How many of the oldest messages the model's last request left out.
    pub(crate) left_out: usize,
}

impl Conversation {
    /// Goes on from earlier [`Self::messages`]. It fails if calls and results do not pair up, which
    /// model APIs refuse.
    pub fn from_messages(messages: Vec<ChatMessage>) -> Result<Self> {
        let invalid = |at: usize, problem: &str| {
            Err(Error::new(ErrorKind::Usage, format!("messages[{at}] {problem}")))
        };
        let unanswered = "has a call without a result; follow it with a `tool` message for each";
        let (mut caller, mut open_calls) = (0, HashSet::new());
        for (at, message) in messages.iter().enumerate() {
            if message.role != Role::Assistant && !message.tool_calls.is_empty() {
                return invalid(at, "has `toolCalls`, which only the assistant makes");
            }
            if message.role == Role::Tool {
                if !message.tool_call_id.as_ref().is_some_and(|id| open_calls.remove(id)) {
                    return invalid(at, "answers no call; keep or drop calls with their results");
                }
            } else if open_calls.is_empty() {
                (caller, open_calls) = (at, message.tool_calls.iter().map(|it| &it.id).collect());
            } else {
                break;
            }
        }
        if !open_calls.is_empty() {
            return invalid(caller, unanswered);
        }
        Ok(Self { messages, left_out: 0 })
    }

    /// Oldest first.
    pub fn messages(&self) -> &[ChatMessage] {
        &self.messages
    }

    /// Adds a line that the user sent past the model, such as a slash command.
    pub fn record_line(&mut self, line: &str) {
        self.forget_oldest();
        self.push(ChatMessage::new(Role::User, cut(line, MAX_RECORDED_BYTES)));
    }

    /// Adds what the user was shown for that line. The model gets it as a tool's result, since it
    /// would take a plugin's words for its own in any other role.
    pub fn record_result(&mut self, text: &str) {
        let line = self.messages.last().map_or("", |line| line.content.trim_start_matches('/'));
        let (command, input) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let last = self.messages.iter().rev().find_map(typed_number);
        let id = format!("{TYPED}{:04x}", last.map_or(0, |last| last.wrapping_add(1)));
        let name = format!("{:.MAX_NAME$}", sanitized(command));
        let mut call = ChatMessage::new(Role::Assistant, "");
        let arguments = json!({"input": cut(input, QUOTED_INPUT_BYTES)}).to_string();
        call.tool_calls.push(ToolCall::new(&id, name, arguments));
        let mut result = ChatMessage::new(Role::Tool, cut(text, MAX_RECORDED_BYTES));
        result.tool_call_id = Some(id);
        self.push(call);
        self.push(result);
    }

    /// The last messages of the user and the assistant, for
    /// [`Session::with_history`](chattree_host::Session::with_history).
    pub fn history(&self, limits: HistoryLimits) -> Vec<Message> {
        let said = |message: &ChatMessage| {
            let role = match message.role {
                Role::User => "user",
                Role::Assistant if message.tool_calls.is_empty() => "assistant",
                Role::Tool if typed_number(message).is_some() => "assistant",
                _ => return None,
            };
            // One character more than a plugin gets, so that the host marks the cut.
            let text = message.content.chars().take(limits.message_chars.saturating_add(1));
            let time =
                message.time.and_then(|it| it.try_into().ok()).unwrap_or_else(SystemTime::now);
            Some(Message::new(role, text.collect::<String>()).at(time))
        };
        let newest = self.messages.iter().rev().filter_map(said).take(limits.max_messages);
        let mut history: Vec<_> = newest.collect();
        history.reverse();
        history
    }

    pub(crate) fn push(&mut self, mut message: ChatMessage) {
        message.time = Some(Timestamp::now());
        self.messages.push(message);
    }

    /// Call this only between turns, so that a turn's own messages keep their places.
    pub(crate) fn forget_oldest(&mut self) {
        let mut bytes: usize = self.messages.iter().map(ChatMessage::bytes).sum();
        if bytes <= MAX_BYTES {
            return;
        }
        let starts_what_fits = |message: &ChatMessage| {
            let fits = bytes <= MAX_BYTES && message.role == Role::User;
            bytes -= message.bytes();
            fits
        };
        let start = self.messages.iter().position(starts_what_fits).unwrap_or(self.messages.len());
        self.messages.drain(..start);
        self.left_out = self.left_out.saturating_sub(start);
    }
}

/// None unless this is the result of a line that the user sent past the model.
fn typed_number(message: &ChatMessage) -> Option<u16> {
    u16::from_str_radix(message.tool_call_id.as_ref()?.strip_prefix(TYPED)?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_and_results_must_pair_up() {
        let user = json!({"role": "user", "content": "hi"});
        let calls = [json!({"id": "a", "name": "t", "arguments": "{}"})];
        let call = json!({"role": "assistant", "content": "", "toolCalls": calls});
        let result = json!({"role": "tool", "content": "done", "toolCallId": "a"});
        let read =
            |messages| Conversation::from_messages(serde_json::from_value(messages).unwrap());

        assert_eq!(read(json!([user, call, result, user])).unwrap().messages().len(), 4);
        for (messages, problem) in [
            (json!([result, user]), "messages[0] answers no call"),
            (json!([user, call, result, result]), "messages[3] answers no call"),
            (json!([user, call]), "messages[1] has a call without a result"),
            (json!([user, call, user, result]), "messages[1] has a call without a result"),
        ] {
            let error = read(messages).unwrap_err().to_string();
            assert!(error.starts_with(problem), "{error}");
        }
    }

    #[test]
    fn the_oldest_turns_are_forgotten_whole() {
        let mut conversation = Conversation::default();
        for turn in 0..40 {
            conversation.record_line(&format!("/big {turn}"));
            conversation.record_result(&"x".repeat(1 << 20));
        }
        let messages = conversation.messages();
        assert_eq!((messages.len(), messages[0].content.as_str()), (48, "/big 24"));
    }
}
