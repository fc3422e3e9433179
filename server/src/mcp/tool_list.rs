//! The client's list of tools, and when it must be fetched again.

use std::sync::Arc;

use chattree_assistant::{Catalog, ModelTool};
use chattree_host::{Events, Host, HostEvent, Result};
use rmcp::model;
use tokio::sync::watch;

pub(super) struct ToolList {
    host: Host,
    /// The list that the client has, or has been told to fetch.
    known: watch::Sender<Option<Catalog>>,
}

impl ToolList {
    pub(super) fn new(host: Host) -> Self {
        Self { host, known: watch::Sender::new(None) }
    }

    async fn catalog(&self) -> Result<Catalog> {
        self.host.tools().await.map(Catalog::new)
    }

    pub(super) async fn list(&self) -> Result<Vec<model::Tool>> {
        let catalog = self.catalog().await?;
        let listed = catalog.tools().iter().map(describe).collect();
        self.known.send_if_modified(|known| {
            *known = Some(catalog);
            false
        });
        Ok(listed)
    }

    /// Sees a change whenever the client should list again.
    pub(super) fn changes(&self) -> watch::Receiver<impl Send + Sync + use<>> {
        self.known.subscribe()
    }

    /// Follows the host's events, and reports to [`Self::changes`].
    pub(super) async fn watch(self: Arc<Self>, mut events: Events) {
        while let Some(event) = events.next().await {
            if matches!(event, HostEvent::PluginsChanged | HostEvent::Missed(_)) {
                self.refresh().await;
            }
        }
    }

    /// Most changes to plugins, such as a grant, leave the tools as they are, and are not announced.
    async fn refresh(&self) {
        match self.catalog().await {
            Ok(catalog) => {
                self.known.send_if_modified(|known| known.replace(catalog) != *known);
            }
            Err(error) => tracing::warn!("the client may have an old list of tools: {error}"),
        }
    }
}

fn describe(tool: &ModelTool) -> model::Tool {
    model::Tool::new(tool.name().to_owned(), tool.tool().description.clone(), tool.input_schema())
        .with_title(&tool.tool().title)
}
