//! The conversation as plugins get to see it. It is kept in memory only.

use std::collections::VecDeque;

use chattree_host::limits::HistoryLimits;
use chattree_host::{Message, Session};

pub(super) struct Conversation {
    language: Option<String>,
    id: String,
    messages: VecDeque<Message>,
    limits: HistoryLimits,
}

impl Conversation {
    pub(super) fn new(language: Option<String>, limits: HistoryLimits) -> Self {
        let id = format!("chat-{}-{}", std::process::id(), jiff::Timestamp::now().as_nanosecond());
        Self { language, id, messages: VecDeque::new(), limits }
    }

    pub(super) fn id(&self) -> &str {
        &self.id
    }

    pub(super) fn restart(&mut self) {
        *self = Self::new(self.language.take(), self.limits);
    }

    pub(super) fn remember(&mut self, role: &str, text: &str) {
        // One character more than a plugin gets, so that the host marks the cut.
        let kept: String = text.chars().take(self.limits.message_chars.saturating_add(1)).collect();
        self.messages.push_back(Message::new(role, kept));
        if self.messages.len() > self.limits.max_messages {
            self.messages.pop_front();
        }
    }

    pub(super) fn session(&self) -> Session {
        crate::commands::context::session(&self.id, self.language.as_deref())
            .with_history(self.messages.iter().cloned())
    }

    /// The session of a turn that starts with `line`, which is not in its history yet.
    pub(super) fn session_for(&self, line: &str) -> Session {
        self.session().with_message(Message::new("user", line))
    }
}
