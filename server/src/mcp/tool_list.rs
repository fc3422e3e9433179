//! The client's list of tools, and when it must be fetched again.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use chattree_assistant::{Catalog, ModelTool};
use chattree_host::{Events, Host, HostEvent, PluginChanges, PluginId, PluginKind, Result, Tool};
use rmcp::model;
use tokio::sync::{Mutex, watch};

pub(super) struct ToolList {
    host: Host,
    known: Mutex<Option<Known>>,
    changed: watch::Sender<()>,
}

/// The list that the client has, or has been told to fetch.
struct Known {
    tools: HashMap<PluginId, Vec<Tool>>,
    /// Those of its plugins whose tools can change while they themselves do not.
    extensions: HashSet<PluginId>,
    changes: PluginChanges,
}

impl ToolList {
    pub(super) fn new(host: Host) -> Self {
        Self { host, known: Mutex::default(), changed: watch::Sender::new(()) }
    }

    pub(super) async fn list(&self) -> Result<Vec<model::Tool>> {
        let catalog = Catalog::new(self.read_all(&mut *self.known.lock().await).await?);
        Ok(catalog.tools().iter().map(describe).collect())
    }

    async fn read_all(&self, known: &mut Option<Known>) -> Result<Vec<Tool>> {
        let (changes, all) = (self.host.plugin_changes()?, self.host.tools().await?);
        let mut tools = HashMap::<_, Vec<_>>::new();
        for tool in &all {
            tools.entry(tool.plugin.clone()).or_default().push(tool.clone());
        }
        let is_extension = |id: &&PluginId| {
            self.host.plugin(id).is_ok_and(|it| it.kind() == PluginKind::Extension)
        };
        *known = Some(Known {
            extensions: tools.keys().filter(is_extension).cloned().collect(),
            tools,
            changes,
        });
        Ok(all)
    }

    /// Sees a change whenever the client should list again.
    pub(super) fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Follows the host's events, and reports to [`Self::changes`].
    pub(super) async fn watch(self: Arc<Self>, mut events: Events) {
        while let Some(event) = events.next().await {
            if !matches!(event, HostEvent::PluginsChanged | HostEvent::Missed(_)) {
                continue;
            }
            let mut known = self.known.lock().await;
            match self.refresh(&mut known).await {
                Ok(false) => {}
                Ok(true) => self.changed.send_replace(()),
                Err(error) => {
                    *known = None;
                    tracing::warn!("the client may have an old list of tools: {error}");
                }
            }
        }
    }

    /// Says whether the tools have changed. Most changes to plugins, such as a grant, leave them as they
    /// are. It looks only at extensions and at the plugins that changed.
    async fn refresh(&self, known: &mut Option<Known>) -> Result<bool> {
        let changed = known.as_mut().map(|known| known.changes.take()).transpose()?.flatten();
        let (Some(changed), Some(Known { tools, extensions, .. })) = (changed, known.as_mut())
        else {
            return self.read_all(known).await.map(|_| true);
        };
        let current =
            self.host.extension_tools().await?.into_iter().map(|tool| tool.plugin).collect();
        let earlier = std::mem::replace(extensions, current);
        let mut differs = false;
        for id in changed.iter().chain(earlier.union(extensions)) {
            let plugin =
                self.host.find_plugin(id)?.filter(|it| it.is_enabled() && it.path().is_none());
            let now = plugin.map(|_| self.host.tools_of(id)).transpose()?.unwrap_or_default();
            differs |= tools.remove(id).unwrap_or_default() != now;
            tools.extend((!now.is_empty()).then(|| (id.clone(), now)));
        }
        Ok(differs)
    }
}

fn describe(tool: &ModelTool) -> model::Tool {
    model::Tool::new(tool.name().to_owned(), tool.tool().description.clone(), tool.input_schema())
        .with_title(&tool.tool().title)
}
