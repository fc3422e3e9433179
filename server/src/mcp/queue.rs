//! Runs the calls to one legacy plugin in the order in which the client sent them.
//!
//! Those plugins read, change and write their storage with no lock. rmcp gives each request a task
//! of its own, so the order is known only here, as the messages are read.

use std::collections::HashMap;
use std::sync::Arc;

use chattree_assistant::Catalog;
use chattree_host::{Error, ErrorKind, Host, PluginId, PluginKind, Result};
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::sync::{Mutex, OwnedMutexGuard};

/// A call's place in its plugin's queue, which comes with its request. Awaiting it waits for the
/// calls ahead, and dropping it lets the next one go.
pub(super) type QueueSlot = Shared<BoxFuture<'static, Result<Arc<OwnedMutexGuard<()>>>>>;

pub(super) struct QueuingTransport<T> {
    transport: T,
    host: Host,
    queues: HashMap<PluginId, Arc<Mutex<()>>>,
}

impl<T> QueuingTransport<T> {
    pub(super) fn new(transport: T, host: Host) -> Self {
        Self { transport, host, queues: HashMap::new() }
    }

    /// Legacy tools are all commands, whose names do not depend on other plugins' tools.
    fn legacy_plugin(&self, tool: &str) -> Option<PluginId> {
        let plugins = self.host.plugins().ok()?;
        let legacy = plugins.iter().filter(|plugin| plugin.kind() == PluginKind::Legacy);
        let tools = legacy.flat_map(|plugin| self.host.tools_of(plugin.id()).unwrap_or_default());
        Catalog::new(tools.collect()).find(tool).map(|it| it.tool().plugin.clone())
    }

    fn enqueue(&mut self, plugin: PluginId) -> QueueSlot {
        self.queues.retain(|_, queue| Arc::strong_count(queue) > 1);
        let queue = self.queues.entry(plugin.clone()).or_default();
        // Besides those that wait, the map and the running call each have a reference.
        let is_full =
            Arc::strong_count(queue) > self.host.limits().call.queued_per_plugin.saturating_add(1);
        let queue = (!is_full).then(|| queue.clone());
        let slot = async move {
            let message = || format!("{plugin} has too many calls queued; try again shortly");
            let queue = queue.ok_or_else(|| Error::new(ErrorKind::Busy, message()))?;
            Ok(Arc::new(queue.lock_owned().await))
        };
        // The lock is fair from the first poll on, which tokio's task budget must not put off.
        let slot = tokio::task::unconstrained(slot).boxed().shared();
        slot.clone().now_or_never();
        slot
    }
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for QueuingTransport<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        self.transport.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let mut message = self.transport.receive().await?;
        if let ClientJsonRpcMessage::Request(request) = &mut message
            && let ClientRequest::CallToolRequest(call) = &mut request.request
            && let Some(plugin) = self.legacy_plugin(&call.params.name)
        {
            call.extensions.insert(self.enqueue(plugin));
        }
        Some(message)
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        self.transport.close().await
    }
}
