//! The part of a conversation that fits into a request.

use chattree_host::providers::{ChatMessage, Role};

use crate::results::cut;

/// What stays of a result when room is short.
const SHORT_RESULT_BYTES: usize = 400;

pub(crate) struct Window {
    pub(crate) messages: Vec<ChatMessage>,
    /// How many of the oldest messages are not in it.
    pub(crate) left_out: usize,
}

impl Window {
    /// Makes room by shortening earlier results, then by leaving out the oldest turns, and then by
    /// shortening the newest results. The user's last message always stays whole.
    pub(crate) fn new(all: &[ChatMessage], max_bytes: usize) -> Self {
        let is_result = |message: &ChatMessage| message.role == Role::Tool;
        let newest_results = all.iter().rposition(|it| !is_result(it)).map_or(0, |at| at + 1);
        let last_turn = all.iter().rposition(|it| it.role == Role::User).unwrap_or(0);
        let mut messages = all.to_vec();
        let mut bytes: usize = messages.iter().map(ChatMessage::bytes).sum();

        // The first round is for a huge result of a command, which the user may be asking about.
        for limit in [(max_bytes / 2).max(SHORT_RESULT_BYTES), SHORT_RESULT_BYTES] {
            for result in messages[..newest_results].iter_mut().filter(|it| is_result(it)) {
                if bytes > max_bytes {
                    bytes -= shorten(result, limit);
                }
            }
        }
        let mut left_out = 0;
        while left_out < last_turn
            && (bytes > max_bytes || left_out > 0 && messages[left_out].role != Role::User)
        {
            bytes -= messages[left_out].bytes();
            left_out += 1;
        }
        let results = &mut messages[newest_results..];
        if bytes > max_bytes && !results.is_empty() {
            let others = bytes - results.iter().map(|it| it.content.len()).sum::<usize>();
            let share = (max_bytes.saturating_sub(others) / results.len()).max(SHORT_RESULT_BYTES);
            results.iter_mut().for_each(|result| _ = shorten(result, share));
        }
        Self { messages: alternating(messages.drain(left_out..)), left_out }
    }
}

/// Gives the bytes that it saved.
fn shorten(message: &mut ChatMessage, max_bytes: usize) -> usize {
    let short = cut(&message.content, max_bytes);
    let saved = message.content.len().saturating_sub(short.len());
    if saved > 0 {
        message.content = short;
    }
    saved
}

/// Some models' templates refuse a message of the user that does not follow one of the assistant, as
/// happens after a turn that failed or was cancelled.
fn alternating(messages: impl Iterator<Item = ChatMessage>) -> Vec<ChatMessage> {
    let mut result = Vec::<ChatMessage>::new();
    for message in messages.filter(|it| !is_blank(it)) {
        match result.last_mut().filter(|_| message.role == Role::User) {
            Some(last) if last.role == Role::User => {
                last.content.extend(["\n\n", &message.content])
            }
            Some(last) if last.role == Role::Tool => {
                result.extend([ChatMessage::new(Role::Assistant, "(no reply)"), message]);
            }
            _ => result.push(message),
        }
    }
    result
}

/// Model APIs refuse an empty message.
fn is_blank(message: &ChatMessage) -> bool {
    message.role != Role::Tool && message.tool_calls.is_empty() && message.content.trim().is_empty()
}

#[cfg(test)]
mod tests {
    use chattree_host::providers::ToolCall;

    use super::*;

    /// A question, a call, and a result of `bytes`.
    fn turn(question: &str, bytes: usize) -> Vec<ChatMessage> {
        let mut call = ChatMessage::new(Role::Assistant, "");
        call.tool_calls.push(ToolCall::new(question, "tool", "{}"));
        let result = ChatMessage::new(Role::Tool, "é".repeat(bytes / 2));
        vec![ChatMessage::new(Role::User, question), call, result]
    }

    fn results(window: &Window) -> Vec<usize> {
        let results = window.messages.iter().filter(|it| it.role == Role::Tool);
        results.map(|it| it.content.matches('é').count() * 2).collect()
    }

    #[test]
    fn room_is_made_from_the_oldest_first() {
        let all = [turn("one", 4000), turn("two", 4000), turn("three", 4000)].concat();
        for (max_bytes, sizes, left_out) in [
            (20_000, vec![4000, 4000, 4000], 0),
            (9000, vec![400, 4000, 4000], 0),
            (4700, vec![400, 4000], 3),
            (1080, vec![1000], 6),
            (0, vec![400], 6),
        ] {
            let window = Window::new(&all, max_bytes);
            assert_eq!((results(&window), window.left_out), (sizes, left_out), "{max_bytes}");
            assert_eq!(window.messages[0].role, Role::User);
        }
    }

    #[test]
    fn a_result_larger_than_the_room_keeps_half_of_it() {
        let all = [turn("one", 50_000), vec![ChatMessage::new(Role::User, "Sum it up")]].concat();
        assert_eq!(results(&Window::new(&all, 10_000)), [5000]);
    }

    #[test]
    fn the_user_speaks_only_after_the_assistant() {
        let user = |text| ChatMessage::new(Role::User, text);
        let blank = ChatMessage::new(Role::Assistant, " ");
        let all = [turn("one", 2), vec![user("two"), blank, user("three")]].concat();
        let window = Window::new(&all, usize::MAX);
        let said: Vec<_> = window.messages[3..].iter().map(|it| (it.role, &*it.content)).collect();
        assert_eq!(said, [(Role::Assistant, "(no reply)"), (Role::User, "two\n\nthree")]);
    }
}
