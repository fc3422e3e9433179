//! WebSocket connections, which outlive the call that opened them.

mod handshake;
mod link;
mod pump;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use chattree_wit::host::websocket::{Batch, ConnectOptions, Message, Socket, SocketList};
use parking_lot::Mutex;

use super::{Dependencies, Result, Service, bind};
use crate::base::text::quoted;
use crate::base::{CapabilitySet, check};
use crate::events::Relay;
use crate::network::{Connector, Reach, timeout_of, within};
use crate::permissions::Grants;
use crate::store::Store;
use crate::{Caller, Capability, Clock, Limits, PluginId, ServiceError};
use handshake::Handshake;
use link::{Closing, Link};
use pump::Pump;

const DEFAULT_BATCH: usize = 50;
const DEFAULT_PING_SECONDS: u32 = 30;

bind!(websocket {
    async fn connect(options: ConnectOptions) -> Result<Socket> = [NetworkWebsocket] or_maybe [NetworkLocal];
    async fn send(id: String, message: Message) -> Result<()> = [NetworkWebsocket];
    async fn receive(id: String, max_messages: Option<u32>, wait_ms: Option<u32>) -> Result<Batch> = [NetworkWebsocket];
    async fn status(id: String) -> Result<Socket> = [NetworkWebsocket];
    async fn list_sockets() -> Result<SocketList> = [NetworkWebsocket];
    async fn close(id: String, code: Option<u16>, reason: Option<String>) -> Result<()> = [NetworkWebsocket];
});

pub(crate) struct WebSockets {
    connector: Arc<Connector>,
    store: Arc<Store>,
    limits: Arc<Limits>,
    clock: Clock,
    relay: Relay,
    /// Each plugin's sockets, oldest first.
    entries: Mutex<HashMap<PluginId, Vec<Entry>>>,
}

/// A socket that its plugin can name. Dropping the entry ends the socket.
struct Entry(Arc<Link>);

impl Drop for Entry {
    fn drop(&mut self) {
        self.0.ask_to_close(Closing::going_away());
    }
}

impl Service for WebSockets {
    fn new(dependencies: &Dependencies) -> Self {
        Self {
            connector: dependencies.connector.clone(),
            store: dependencies.store.clone(),
            limits: dependencies.limits.clone(),
            clock: dependencies.clock.clone(),
            relay: dependencies.relay.clone(),
            entries: Mutex::default(),
        }
    }

    fn release(&self, plugin: &PluginId, held: CapabilitySet) {
        self.retain(plugin, |link| (link.needs() - held).is_empty());
    }
}

impl WebSockets {
    pub(crate) fn has_any_open(&self) -> bool {
        self.entries.lock().values().flatten().any(|entry| !entry.0.is_closed())
    }

    async fn connect(&self, caller: &Caller, options: ConnectOptions) -> Result<Socket> {
        let handshake = Handshake::new(&options, self.limits.websocket.message_bytes)?;
        let (link, outbox) = Link::new(handshake.url().clone());
        let reservation = self.reserve(caller, &link)?;

        let timeout = timeout_of(options.timeout_ms.map(u64::from), &self.limits.http);
        // Boxed, because it would otherwise enlarge the future of every legacy call.
        let opening = Box::pin(handshake.run(&self.connector, caller));
        let opened = within(caller, timeout, "the handshake", opening).await?;
        if opened.reach == Reach::Private {
            link.also_needs(Capability::NetworkLocal);
        }
        if self.has_lost_grants(caller, link.needs())? || !link.open(opened.protocol) {
            return Err(ServiceError::Failed(
                "the socket was closed while it opened; check the plugin's grants, and connect again"
                    .into(),
            ));
        }

        let ping_seconds = options.ping_interval_seconds.unwrap_or(DEFAULT_PING_SECONDS);
        let pump = Pump {
            link: link.clone(),
            owner: caller.plugin_id().clone(),
            ping_interval: (ping_seconds > 0).then(|| Duration::from_secs(ping_seconds.into())),
            limits: self.limits.websocket,
            clock: self.clock.clone(),
            relay: self.relay.clone(),
        };
        let socket = link.describe();
        tokio::spawn(pump.run(opened.stream, outbox));
        std::mem::forget(reservation);
        Ok(socket)
    }

    /// Counts the socket before its handshake, so that concurrent calls cannot exceed the limit.
    fn reserve<'a>(&'a self, caller: &'a Caller, link: &'a Arc<Link>) -> Result<Reservation<'a>> {
        let most = self.limits.websocket.sockets;
        let mut all = self.entries.lock();
        let of_host = self.limits.websocket.sockets_per_host;
        if all.values().flatten().filter(|entry| !entry.0.is_closed()).count() >= of_host {
            let message = format!(
                "the host has its limit of {of_host} open sockets; close some, or raise limits.websocket.sockets_per_host"
            );
            return Err(ServiceError::LimitExceeded(message));
        }
        let entries = all.entry(caller.plugin_id().clone()).or_default();
        let open = entries.iter().filter(|entry| !entry.0.is_closed()).count();
        check::room_for_one("open sockets", open, most)?;
        // A closed socket is kept, so that the plugin can read its last messages and close code,
        // until the list reaches twice the limit.
        if entries.len() >= most.saturating_mul(2) {
            let closed = entries.iter().enumerate().filter(|(_, entry)| entry.0.is_closed());
            if let Some((at, _)) = closed.min_by_key(|(_, entry)| entry.0.has_messages()) {
                entries.remove(at);
            }
        }
        entries.push(Entry(link.clone()));
        Ok(Reservation { sockets: self, plugin: caller.plugin_id(), link })
    }

    /// Whether the plugin has lost any of `needs`, or was disabled or removed, since the call
    /// began. A call keeps the grants that it began with, but a socket outlives the call, and
    /// `release` may have run before there was a socket to close.
    fn has_lost_grants(&self, caller: &Caller, needs: CapabilitySet) -> Result<bool> {
        let row = self.store.plugin(caller.plugin_id())?.filter(|row| row.enabled);
        let relied_on = needs & caller.plugin().grants.held;
        let grants = row.map(|row| Grants::new(row.manifest.declared_for(row.kind), row.decisions));
        Ok(grants.is_none_or(|grants| !(relied_on - grants.held).is_empty()))
    }

    fn retain(&self, plugin: &PluginId, keep: impl Fn(&Link) -> bool) {
        let mut all = self.entries.lock();
        if let Some(entries) = all.get_mut(plugin) {
            entries.retain(|entry| keep(&entry.0));
            if entries.is_empty() {
                all.remove(plugin);
            }
        }
    }

    /// The caller's sockets, less those whose host an update has taken out of `allowedDomains`.
    fn links(&self, caller: &Caller) -> Vec<Arc<Link>> {
        self.retain(caller.plugin_id(), |link| caller.plugin().domains.allows(link.host()));
        let all = self.entries.lock();
        all.get(caller.plugin_id()).into_iter().flatten().map(|entry| entry.0.clone()).collect()
    }

    fn find(&self, caller: &Caller, id: &str) -> Result<Arc<Link>> {
        self.links(caller).into_iter().find(|link| link.id == id).ok_or_else(|| {
            ServiceError::NotFound(format!(
                "the plugin has no socket {}; sockets end with the host's process, so connect again",
                quoted(id)
            ))
        })
    }

    async fn send(&self, caller: &Caller, id: String, message: Message) -> Result<()> {
        let link = self.find(caller, &id)?;
        check::bytes("a message", link::size(&message), self.limits.websocket.message_bytes)?;
        link.send(message).await
    }

    async fn receive(
        &self,
        caller: &Caller,
        id: String,
        max_messages: Option<u32>,
        wait_ms: Option<u32>,
    ) -> Result<Batch> {
        let link = self.find(caller, &id)?;
        // Stop waiting before the deadline: an empty batch is of more use to the plugin than a
        // timeout.
        let wait = Duration::from_millis(wait_ms.unwrap_or(0).into());
        let wait = wait.min(caller.time_left() / 10 * 9);
        if !wait.is_zero() {
            let _ = tokio::time::timeout(wait, link.wait_for_message()).await;
        }
        let limits = &self.limits.websocket;
        let count = check::result_count(max_messages, DEFAULT_BATCH, limits.queued_messages);
        Ok(link.take(count, limits.message_bytes))
    }

    async fn status(&self, caller: &Caller, id: String) -> Result<Socket> {
        Ok(self.find(caller, &id)?.describe())
    }

    async fn list_sockets(&self, caller: &Caller) -> Result<SocketList> {
        Ok(SocketList {
            sockets: self.links(caller).iter().map(|link| link.describe()).collect(),
            max_allowed: link::count(self.limits.websocket.sockets),
        })
    }

    async fn close(
        &self,
        caller: &Caller,
        id: String,
        code: Option<u16>,
        reason: Option<String>,
    ) -> Result<()> {
        let link = self.find(caller, &id)?;
        link.ask_to_close(Closing::chosen(code, reason)?);
        link.closed().await;
        Ok(())
    }
}

/// Removes a socket's entry if its handshake fails or is cancelled.
struct Reservation<'a> {
    sockets: &'a WebSockets,
    plugin: &'a PluginId,
    link: &'a Link,
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.sockets.retain(self.plugin, |link| link.id != self.link.id);
    }
}
