//! The keys that a scenario and its steps share. Each holds from there on.

use std::time::SystemTime;

use chattree_host::{Capability, Message, Package, Session};
use serde::Deserialize;
use serde_json::Value;

use super::answers;
use super::table::{Entry, Result, Table};
use crate::commands::selection::select;
use crate::failure::Failure;
use crate::scenario::script::Answers;

pub(in crate::scenario) struct Setup {
    pub(in crate::scenario) grant: Option<Vec<Capability>>,
    pub(in crate::scenario) deny: Vec<Capability>,
    pub(in crate::scenario) domains: Vec<String>,
    /// Each with its line.
    pub(in crate::scenario) settings: Vec<(usize, String, Value)>,
    pub(in crate::scenario) session: Conversation,
    pub(in crate::scenario) answers: Answers,
}

impl Setup {
    pub(super) fn read(table: &mut Table<'_>, package: &Package) -> Result<Self> {
        let capabilities = |entry: Entry<'_>| {
            let names: Vec<String> = entry.get()?;
            select(&package.manifest().id, &names, &package.capabilities()).map_err(|failure| {
                match failure {
                    Failure::Error { error, .. } => entry.problem(error),
                    _ => entry.problem("name capabilities that the plugin declares"),
                }
            })
        };
        let setting = |entry: Entry<'_>| Ok((entry.line, entry.key.clone(), entry.json()?));
        let settings =
            |entry: Entry<'_>| entry.table()?.into_entries().into_iter().map(setting).collect();
        Ok(Self {
            grant: table.read("grant", capabilities)?,
            deny: table.read("deny", capabilities)?.unwrap_or_default(),
            domains: table.get("domains")?.unwrap_or_default(),
            settings: table.read("settings", settings)?.unwrap_or_default(),
            session: table.get("session")?.unwrap_or_default(),
            answers: answers::read(table)?,
        })
    }
}

/// The keys of `session`.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub(in crate::scenario) struct Conversation {
    id: Option<String>,
    language: Option<String>,
    channel: Option<String>,
    chat_id: Option<String>,
    working_dir: Option<String>,
    restricted: Option<bool>,
    message: Option<String>,
    history: Option<Vec<Turn>>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `role` and `content`")]
struct Turn {
    role: String,
    content: String,
}

impl Conversation {
    /// These keys, and those of `earlier` that are not given again.
    pub(in crate::scenario) fn over(self, earlier: Self) -> Self {
        Self {
            id: self.id.or(earlier.id),
            language: self.language.or(earlier.language),
            channel: self.channel.or(earlier.channel),
            chat_id: self.chat_id.or(earlier.chat_id),
            working_dir: self.working_dir.or(earlier.working_dir),
            restricted: self.restricted.or(earlier.restricted),
            message: self.message.or(earlier.message),
            history: self.history.or(earlier.history),
        }
    }

    pub(in crate::scenario) fn at(&self, now: SystemTime) -> Session {
        let message = |role: &str, content: &str| Message::new(role, content).at(now);
        let mut session = Session::new(self.id.as_deref().unwrap_or("test"))
            .with_channel(self.channel.as_deref().unwrap_or("test"))
            .with_restricted(self.restricted.unwrap_or(false))
            .with_history(
                self.history.iter().flatten().map(|turn| message(&turn.role, &turn.content)),
            );
        session = self.language.iter().fold(session, Session::with_language);
        session = self.chat_id.iter().fold(session, Session::with_chat_id);
        session = self.working_dir.iter().fold(session, Session::with_working_dir);
        self.message.iter().map(|text| message("user", text)).fold(session, Session::with_message)
    }
}
