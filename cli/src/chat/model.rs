//! The model's turns in the chat.

use chattree_assistant::{Assistant, Catalog, Conversation, Turn};
use chattree_host::providers::Role;
use chattree_host::{Output, Tool};

use super::Chat;
use crate::assistant;
use crate::failure::Result;
use crate::terminal::style;

pub(crate) struct Model {
    pub(crate) assistant: Assistant,
    /// The tools of `--allow`.
    pub(crate) allowed: Vec<String>,
}

/// The copy of the messages that a turn works on, while widgets and events still read the chat's own.
/// It takes their place when it is dropped, even by Ctrl-C.
struct Draft<'a, 'b>(&'a Chat<'b>, Conversation);

impl Drop for Draft<'_, '_> {
    fn drop(&mut self) {
        self.0.update_conversation(|messages| *messages = std::mem::take(&mut self.1));
    }
}

impl Chat<'_> {
    pub(super) async fn ask_model(&self, model: &Model, text: &str) -> Result {
        let turn = Turn::new(text)
            .session(self.session())
            .allow(&model.allowed)
            .tools(self.tools().await?);
        self.conversation.borrow_mut().involves_model = true;
        let mut draft = Draft(self, self.conversation.borrow().messages.clone());
        let on_shown = |result: &Output| self.offer_buttons(result);
        assistant::answer(self.context, &self.host, &model.assistant, &mut draft.1, turn, on_shown)
            .await
    }

    /// Fails for a misspelt `--allow` at once, and recalls where a resumed conversation stood.
    pub(super) async fn introduce_model(&self) -> Result {
        if let Some(Model { allowed, .. }) = self.model.as_ref().filter(|it| !it.allowed.is_empty())
        {
            Catalog::new(self.tools().await?).require_all(allowed)?;
        }
        let conversation = self.conversation.borrow();
        let messages = conversation.messages.messages();
        let last_turn = messages.iter().rposition(|it| it.role == Role::User).unwrap_or(0);
        for message in messages[last_turn..]
            .iter()
            .filter(|it| it.role != Role::Tool && !it.content.is_empty())
        {
            let lead = if message.role == Role::User { "› " } else { "" };
            let lines = self.console.stderr().hanging(
                lead,
                style::FAINT,
                &format!("{:.1000}", message.content),
            );
            self.console.note(&lines.join("\n"));
        }
        Ok(())
    }

    /// A plugin of `--dev` takes the place of an installed one's command, as it does when that is typed.
    async fn tools(&self) -> Result<Vec<Tool>> {
        let (installed, mut tools) = (self.host.tools().await?, Vec::new());
        for id in self.dev.ids() {
            tools.extend(self.host.tools_of(&id)?);
        }
        let is_replaced = |tool: &Tool| tools.iter().any(|it| it.name == tool.name);
        let others: Vec<_> = installed.into_iter().filter(|tool| !is_replaced(tool)).collect();
        Ok([tools, others].concat())
    }

    pub(super) fn update_conversation(&self, change: impl FnOnce(&mut Conversation)) {
        change(&mut self.conversation.borrow_mut().messages);
        if let Err(error) = self.conversation.borrow().save() {
            self.console.warn(&format!("the conversation was not saved for --continue: {error}"));
        }
    }
}
