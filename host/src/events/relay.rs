//! Passes device and socket events, which are never stored, to the plugins that may receive them.

use std::sync::Arc;

use chattree_wit::host::types::Event;
use serde_json::Value;

use crate::base::feed::{Feed, Receiver};
use crate::base::random;
use crate::package::host_topic_capability;
use crate::registrations::Directory;
use crate::registry::Plugin;
use crate::{Clock, PluginId};

const CAPACITY: usize = 4096;

/// Which plugins may receive an event. They also need the capability of its topic.
#[derive(Clone, Debug)]
pub(crate) enum Recipients {
    /// One plugin, as for its own sockets.
    Owner(PluginId),
    /// Plugins whose manifest allows notifications from `package`, or all plugins if it is `None`.
    Device { package: Option<String> },
}

/// An event that is never stored, and so is delivered at most once.
pub(crate) struct TransientEvent {
    pub(crate) recipients: Recipients,
    pub(crate) event: Event,
    pub(crate) data: Value,
}

impl TransientEvent {
    /// About how much memory it takes, with its data held both as text and parsed.
    pub(crate) fn bytes(&self) -> usize {
        2 * self.event.data.len()
    }

    pub(crate) fn is_for(&self, plugin: &Plugin) -> bool {
        let holds = |needed| plugin.grants.held.contains(needed);
        self.is_in_scope_of(plugin)
            && plugin.enabled
            && host_topic_capability(&self.event.topic).is_none_or(holds)
    }

    fn is_in_scope_of(&self, plugin: &Plugin) -> bool {
        match &self.recipients {
            Recipients::Owner(owner) => *owner == plugin.id,
            Recipients::Device { package } => package
                .as_ref()
                .is_none_or(|package| plugin.manifest.allows_notifications_of(package)),
        }
    }

    /// Queues the event for the listeners of the `wanted` extensions. No capability is checked
    /// here: subscribing required the topic's capability, and losing it ends the activation.
    pub(crate) fn publish(&self, directory: &Directory, wanted: impl Fn(&Plugin) -> bool) {
        directory.publish(self.event.clone(), 0, self.is_ephemeral(), |extension| {
            wanted(&extension.plugin) && self.is_in_scope_of(&extension.plugin)
        });
    }

    /// Whether handling it must leave no trace on the disk.
    pub(crate) fn is_ephemeral(&self) -> bool {
        matches!(self.recipients, Recipients::Device { .. })
    }
}

#[derive(Clone)]
pub(crate) struct Relay {
    feed: Arc<Feed<TransientEvent>>,
    directory: Arc<Directory>,
    clock: Clock,
}

impl Relay {
    pub(crate) fn new(directory: Arc<Directory>, clock: Clock, max_bytes: usize) -> Self {
        Self { feed: Arc::new(Feed::new(CAPACITY, max_bytes)), directory, clock }
    }

    /// Never waits. Manifests' consumers get the event only on a host that does background work.
    pub(crate) fn raise(&self, recipients: Recipients, topic: &str, data: Value) {
        let transient =
            TransientEvent { recipients, event: new_event(&self.clock, topic, &data), data };
        transient.publish(&self.directory, |_| true);
        self.feed.send(Arc::new(transient), TransientEvent::bytes);
    }

    pub(crate) fn subscribe(&self) -> Receiver<TransientEvent> {
        self.feed.subscribe()
    }
}

/// Builds an event whose source is the first segment of its topic, such as `device`.
pub(crate) fn new_event(clock: &Clock, topic: &str, data: &Value) -> Event {
    let source = topic.split(['.', ':']).next().unwrap_or(topic).to_owned();
    Event {
        id: random::id("evt_"),
        topic: topic.to_owned(),
        source,
        time: clock.millis(),
        data: data.to_string(),
    }
}
