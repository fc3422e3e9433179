//! What stays in the conversation of a reply that is cancelled or fails.

use std::sync::{Mutex, PoisonError};

use chattree_host::providers::{ChatMessage, Role};

use crate::Conversation;

/// Without this, the model would carry out the cancelled request along with the next.
const CANCELLED: &str = "[The user cancelled their request here.]";
const FAILED: &str = "[A failure cut the reply off here.]";

/// When it is dropped, it adds the text that the user has seen, and why that stops.
pub(crate) struct UnfinishedReply<'a> {
    conversation: &'a mut Conversation,
    text: Mutex<String>,
    /// None if there is nothing to add.
    note: Option<&'static str>,
}

impl<'a> UnfinishedReply<'a> {
    pub(crate) fn new(conversation: &'a mut Conversation) -> Self {
        Self { conversation, text: Mutex::default(), note: Some(CANCELLED) }
    }

    pub(crate) fn add(&self, text: &str) {
        self.text.lock().unwrap_or_else(PoisonError::into_inner).push_str(text);
    }

    pub(crate) fn end(&mut self, is_complete: bool) {
        self.note = (!is_complete && !self.text().is_empty()).then_some(FAILED);
    }

    fn text(&mut self) -> &str {
        self.text.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for UnfinishedReply<'_> {
    fn drop(&mut self) {
        if let Some(note) = self.note {
            let content = format!("{}\n{note}", self.text());
            self.conversation.push(ChatMessage::new(Role::Assistant, content.trim_start()));
        }
    }
}
