//! The client's list of tools, and when it must be fetched again.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use chattree_assistant::ModelTool;
use chattree_host::{
    Events, Followed, Follower, Host, HostEvent, PluginChanges, PluginId, PluginKind, Result, Tool,
};
use rmcp::model::{self, ToolAnnotations};
use tokio::sync::{Mutex, watch};

use super::results;

pub(super) struct ToolList {
    known: Mutex<Option<Known>>,
    changed: watch::Sender<()>,
    /// Whether it serves more than one client.
    is_shared: bool,
}

/// The list that the client has, or has been told to fetch.
struct Known {
    tools: HashMap<PluginId, Vec<Tool>>,
    /// Those of its plugins whose tools can change while they themselves do not.
    extensions: HashSet<PluginId>,
    changes: PluginChanges,
}

impl ToolList {
    pub(super) fn new(is_shared: bool) -> Self {
        Self { known: Mutex::default(), changed: watch::Sender::new(()), is_shared }
    }

    pub(super) async fn list(&self, host: &Host) -> Result<Vec<Tool>> {
        let mut known = self.known.lock().await;
        // The watcher will find no change after this, so other sessions must hear of it now.
        if self.is_shared && known.is_some() && refresh(host, &mut known).await? {
            self.changed.send_replace(());
        }
        read_all(host, &mut known).await
    }

    /// Sees a change whenever the client should list again.
    pub(super) fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Follows the host's events, and reports to [`Self::changes`].
    pub(super) async fn watch(self: Arc<Self>, host: Host, mut events: Events) {
        while let Some(event) = events.next().await {
            if !matches!(event, HostEvent::PluginsChanged | HostEvent::Missed(_)) {
                continue;
            }
            let mut known = self.known.lock().await;
            match refresh(&host, &mut known).await {
                Ok(false) => {}
                Ok(true) => self.changed.send_replace(()),
                Err(error) => {
                    *known = None;
                    tracing::warn!("the client may have an old list of tools: {error}");
                }
            }
        }
    }

    /// For a user's home, which what is known here would keep open. Any change to a plugin counts.
    pub(super) async fn watch_user(self: Arc<Self>, mut events: Follower) {
        while let Some(followed) = events.next().await {
            if matches!(followed, Followed::Event(HostEvent::PluginsChanged | HostEvent::Missed(_)))
            {
                self.changed.send_replace(());
            }
        }
    }
}

async fn read_all(host: &Host, known: &mut Option<Known>) -> Result<Vec<Tool>> {
    let (changes, all) = (host.plugin_changes()?, host.tools().await?);
    let mut tools = HashMap::<_, Vec<_>>::new();
    for tool in &all {
        tools.entry(tool.plugin.clone()).or_default().push(tool.clone());
    }
    let is_extension =
        |id: &&PluginId| host.plugin(id).is_ok_and(|it| it.kind() == PluginKind::Extension);
    *known = Some(Known {
        extensions: tools.keys().filter(is_extension).cloned().collect(),
        tools,
        changes,
    });
    Ok(all)
}

/// Says whether the tools have changed. Most changes to plugins, such as a grant, leave them as they
/// are. It looks only at extensions and at the plugins that changed.
async fn refresh(host: &Host, known: &mut Option<Known>) -> Result<bool> {
    let changed = known.as_mut().map(|known| known.changes.take()).transpose()?.flatten();
    let (Some(changed), Some(Known { tools, extensions, .. })) = (changed, known.as_mut()) else {
        return read_all(host, known).await.map(|_| true);
    };
    let current = host.extension_tools().await?.into_iter().map(|tool| tool.plugin).collect();
    let earlier = std::mem::replace(extensions, current);
    let mut differs = false;
    for id in changed.iter().chain(earlier.union(extensions)) {
        let plugin = host.find_plugin(id)?.filter(|it| it.is_enabled() && it.path().is_none());
        let now = plugin.map(|_| host.tools_of(id)).transpose()?.unwrap_or_default();
        differs |= tools.remove(id).unwrap_or_default() != now;
        tools.extend((!now.is_empty()).then(|| (id.clone(), now)));
    }
    Ok(differs)
}

pub(super) fn describe(tool: &ModelTool) -> model::Tool {
    let effects = tool.tool().effects;
    // Before 2025-06-18, a tool has its title only here.
    let annotations = ToolAnnotations::with_title(tool.title())
        .read_only(effects.is_read_only)
        .destructive(effects.is_destructive)
        .open_world(effects.is_open_world);
    let mut described = model::Tool::new(
        tool.name().to_owned(),
        tool.description().to_owned(),
        tool.input_schema(),
    );
    described.output_schema = tool.data_schema().map(|data| results::output_schema(data).into());
    described.with_title(tool.title()).with_annotations(annotations)
}
