//! The conversation. It is written to the home only if a model takes part.

use std::io::{self, ErrorKind::NotFound, Write};
use std::path::{Path, PathBuf};

use chattree_assistant::Conversation as Messages;
use chattree_host::limits::HistoryLimits;
use chattree_host::providers::ChatMessage;
use chattree_host::{Message, Session};
use serde::Deserialize;
use serde_json::json;
use tempfile::NamedTempFile;

use crate::failure::{Failure, Result};

const FILE: &str = "conversation.json";

pub(crate) struct Conversation {
    language: Option<String>,
    id: String,
    pub(super) messages: Messages,
    limits: HistoryLimits,
    /// Where it is saved.
    folder: Option<PathBuf>,
    /// Until the model has taken part, commands alone must not replace the last conversation.
    pub(super) involves_model: bool,
}

#[derive(Deserialize)]
struct Saved {
    messages: Vec<ChatMessage>,
}

impl Conversation {
    pub(crate) fn new(language: Option<String>, limits: HistoryLimits) -> Self {
        Self {
            language,
            id: new_id(),
            messages: Messages::default(),
            limits,
            folder: None,
            involves_model: false,
        }
    }

    /// Has [`Self::save`] write to `folder`. With `resume`, it goes on from what is there.
    pub(crate) fn keep_in(&mut self, folder: &Path, resume: bool) -> Result {
        (self.folder, self.involves_model) = (Some(folder.to_owned()), resume);
        if resume {
            let path = folder.join(FILE);
            self.messages = read(&path).map_err(|error| match error.kind() {
                NotFound => Failure::usage("there is no conversation yet; leave --continue out"),
                _ => Failure::usage(format!(
                    "{} cannot be read: {error}; leave --continue out to start a new conversation",
                    path.display()
                )),
            })?;
        }
        Ok(())
    }

    /// Replaces the file in one step. Only the user can read it.
    pub(super) fn save(&self) -> io::Result<()> {
        let is_worth_keeping = self.involves_model && !self.messages.messages().is_empty();
        let Some(folder) = self.folder.as_ref().filter(|_| is_worth_keeping) else {
            return Ok(());
        };
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(json!({"messages": self.messages.messages()}).to_string().as_bytes())?;
        file.as_file().sync_all()?;
        Ok(file.persist(folder.join(FILE)).map(drop)?)
    }

    pub(super) fn id(&self) -> &str {
        &self.id
    }

    pub(super) fn restart(&mut self) {
        (self.id, self.messages, self.involves_model) = (new_id(), Messages::default(), false);
    }

    pub(super) fn session(&self) -> Session {
        crate::commands::context::session(&self.id, self.language.as_deref())
            .with_history(self.messages.history(self.limits))
    }

    /// The session of a turn that starts with `line`, which is not in its history yet.
    pub(super) fn session_for(&self, line: &str) -> Session {
        self.session().with_message(Message::new("user", line))
    }
}

fn new_id() -> String {
    format!("chat-{}-{}", std::process::id(), jiff::Timestamp::now().as_nanosecond())
}

fn read(path: &Path) -> io::Result<Messages> {
    let Saved { messages } = serde_json::from_slice(&std::fs::read(path)?)?;
    Messages::from_messages(messages).map_err(io::Error::other)
}
