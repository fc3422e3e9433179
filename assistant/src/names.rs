//! The host's tools, with names and schemas that the strictest client takes.

use std::collections::{HashMap, HashSet};

use chattree_host::{Host, Result, Tool};
use rmcp::model;
use sha2::{Digest, Sha256};
use tokio::sync::watch;

use super::schema::strict;

const MAX_NAME: usize = 64;
const HASH_BYTES: usize = 6;

pub(super) struct Catalog {
    host: Host,
    /// The list that the client has, or has been told to fetch.
    known: watch::Sender<Option<Vec<Tool>>>,
}

impl Catalog {
    pub(super) fn new(host: Host) -> Self {
        Self { host, known: watch::Sender::new(None) }
    }

    pub(super) async fn list(&self) -> Result<Vec<model::Tool>> {
        let tools = self.host.tools().await?;
        let listed = names(&tools).into_iter().zip(&tools).map(|(name, tool)| {
            model::Tool::new(name, tool.description.clone(), strict(tool.input_schema.clone()))
                .with_title(&tool.title)
        });
        let listed = listed.collect();
        self.known.send_if_modified(|known| {
            *known = Some(tools);
            false
        });
        Ok(listed)
    }

    pub(super) async fn find(&self, name: &str) -> Result<Option<Tool>> {
        Ok(find(self.host.tools().await?, name))
    }

    /// Is marked when the client should list again.
    pub(super) fn changes(&self) -> watch::Receiver<impl Send + Sync + use<>> {
        self.known.subscribe()
    }

    /// Most changes to plugins, such as a grant, leave the tools as they are, and are not announced.
    pub(super) async fn refresh(&self) {
        match self.host.tools().await {
            Ok(tools) => {
                self.known.send_if_modified(|known| known.replace(tools) != *known);
            }
            Err(error) => tracing::warn!("the client may have an old list of tools: {error}"),
        }
    }
}

/// A qualified name goes on working after the clash that caused it has ended.
pub(super) fn find(tools: Vec<Tool>, name: &str) -> Option<Tool> {
    let names = names(&tools);
    let mut named = tools.into_iter().zip(names);
    named.find(|(tool, listed)| listed == name || qualified(tool) == name).map(|(tool, _)| tool)
}

/// A command always keeps its name, since it has one holder. Other tools that clash are all
/// qualified, so that a newcomer never receives calls that were meant for another.
fn names(tools: &[Tool]) -> Vec<String> {
    let reserved: HashSet<_> = tools.iter().map(qualified).collect();
    let mut wanted = HashMap::<_, usize>::new();
    for tool in tools {
        *wanted.entry(plain(tool)).or_default() += 1;
    }
    let mut commands = HashSet::new();
    let name = |tool: &Tool| {
        let name = plain(tool);
        let is_own =
            if tool.is_command { commands.insert(name.clone()) } else { wanted[&name] == 1 };
        let fits = (1..=MAX_NAME).contains(&name.len()) && !reserved.contains(&name);
        if is_own && fits { name } else { qualified(tool) }
    };
    tools.iter().map(name).collect()
}

fn plain(tool: &Tool) -> String {
    tool.name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

fn qualified(tool: &Tool) -> String {
    let hash = Sha256::digest(format!("{} {}", tool.plugin, tool.id));
    let room = MAX_NAME - 1 - 2 * HASH_BYTES;
    format!("{:.room$}_{}", plain(tool), hex::encode(&hash[..HASH_BYTES]))
}
