//! Starting, watching and stopping extensions, and using their channels.

use super::Host;
use crate::Result;
use crate::extensions::{Channel, ExtensionStatus, OutboundMessage};

impl Host {
    /// Starts the extensions that are not running, and waits until each is active or has given up,
    /// and has handled the notices that are queued for it.
    pub async fn settle(&self) -> Result<()> {
        self.0.plugins.settle_extensions().await
    }

    /// Waits until the extensions that are active have handled what is queued for them, and what
    /// that leads to. Call it before exiting, or they miss the last events.
    pub async fn flush(&self) {
        if let Err(error) = self.0.extensions.drain(false).await {
            tracing::warn!("extensions may have missed events: {error}");
        }
        self.0.dispatcher.executor.spares.settle().await;
    }

    /// How each extension is doing in this process. This starts none.
    pub fn extensions(&self) -> Result<Vec<ExtensionStatus>> {
        self.0.extensions.statuses()
    }

    /// Deactivates all extensions, dependents first, and waits for that. A later call starts them
    /// again. Dropping the last clone of a host does the same without waiting.
    pub async fn stop_extensions(&self) {
        self.0.extensions.stop_all().await;
    }

    /// The active extensions' channels.
    pub fn channels(&self) -> Result<Vec<Channel>> {
        self.0.channels.list()
    }

    /// Sends a reply out through a channel that runs in this process.
    pub async fn send_to_channel(&self, channel: &str, message: OutboundMessage) -> Result<()> {
        self.0.channels.send(channel, message).await
    }
}
