//! What extensions share: who listens to what, who holds a name, and the overlay on show.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use chattree_wit::host::types::Event;
use parking_lot::{Mutex, RwLock};

use super::{Hook, Notice, Overlay, Registrations};
use crate::PluginId;

#[derive(Default)]
pub(crate) struct Directory {
    /// Includes extensions that are still activating, so that their names are reserved and their
    /// notices are queued.
    entries: RwLock<BTreeMap<PluginId, Arc<Registrations>>>,
    pub(crate) overlay: Mutex<Option<Overlay>>,
    /// The width that widgets are rendered for; 0 is unbounded.
    pub(crate) widget_width: AtomicU32,
    /// Held from checking that a shared name is free to taking it.
    pub(crate) naming: Mutex<()>,
}

impl Directory {
    pub(crate) fn insert(&self, registrations: &Arc<Registrations>) {
        self.entries.write().insert(registrations.plugin.id.clone(), registrations.clone());
    }

    pub(crate) fn remove(&self, plugin: &PluginId) {
        if let Some(registrations) = self.entries.write().remove(plugin) {
            registrations.mailbox.close();
        }
        self.overlay.lock().take_if(|overlay| overlay.plugin == *plugin);
    }

    pub(crate) fn all(&self) -> Vec<Arc<Registrations>> {
        self.entries.read().values().cloned().collect()
    }

    /// Queues an event for the listeners of its topic, in the extensions that `may_receive`
    /// accepts.
    pub(crate) fn publish(
        &self,
        event: Event,
        depth: u8,
        ephemeral: bool,
        may_receive: impl Fn(&Registrations) -> bool,
    ) {
        let event = Arc::new(event);
        for registrations in self.all() {
            if may_receive(&registrations) && !registrations.topic_handlers(&event.topic).is_empty()
            {
                registrations.mailbox.post(Notice::Event {
                    event: event.clone(),
                    depth,
                    ephemeral,
                });
            }
        }
    }

    /// Fires a hook without waiting for it.
    pub(crate) fn queue_hook(&self, hook: Hook, depth: u8) {
        let hook = Arc::new(hook);
        for registrations in
            self.all().iter().filter(|registrations| !registrations.hook_handlers(&hook).is_empty())
        {
            registrations.mailbox.post(Notice::Hook { hook: hook.clone(), depth });
        }
    }
}
