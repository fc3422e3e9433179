//! Keeps a user's home in step with the plugins that the server shares.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::PluginManager;
use crate::registry::Plugin;
use crate::store::{SharedPlugin, Store};
use crate::{Error, ErrorKind, Result, permissions};

type Shared = Arc<Vec<SharedPlugin>>;

/// The server's shared plugins, read once for all of its users.
pub(crate) struct Offer {
    store: Arc<Store>,
    /// With the registry's generation at which they were read.
    known: Mutex<(u64, Shared)>,
}

impl Offer {
    pub(crate) fn new(store: Arc<Store>) -> Arc<Self> {
        // A home has no plugin before its first generation.
        Arc::new(Self { store, known: Mutex::default() })
    }

    /// It is the same allocation for as long as no shared plugin changes.
    pub(crate) fn current(&self) -> Result<Shared> {
        let generation = self.store.registry_generation()?;
        let (known_at, shared) = &mut *self.known.lock();
        if *known_at < generation {
            let latest = self.store.shared_plugins()?;
            if latest != **shared {
                *shared = Arc::new(latest);
            }
            *known_at = generation;
        }
        Ok(shared.clone())
    }
}

pub(super) struct Borrowing {
    offer: Arc<Offer>,
    /// What the home is known to be in step with.
    followed: Mutex<Weak<Vec<SharedPlugin>>>,
}

impl Borrowing {
    pub(super) fn new(offer: Arc<Offer>) -> Self {
        Self { offer, followed: Mutex::default() }
    }

    pub(super) fn follow(&self, store: &Store) -> Result<()> {
        let shared = self.offer.current()?;
        if self.followed.lock().as_ptr() == Arc::as_ptr(&shared) {
            return Ok(());
        }
        if store.differs_from(&shared)? {
            return self.write(store);
        }
        *self.followed.lock() = Arc::downgrade(&shared);
        Ok(())
    }

    fn write(&self, store: &Store) -> Result<()> {
        // Read under the write lock, so that of two calls the later never writes the older plugins.
        let (writer, shared) = (store.blocking_writer()?, self.offer.current()?);
        writer.follow(&shared, permissions::lost_by_update)?;
        *self.followed.lock() = Arc::downgrade(&shared);
        Ok(())
    }
}

impl PluginManager {
    /// Call this after a change that may have freed an id or a command for a shared plugin, or have
    /// enabled one that the server withholds.
    pub(super) fn follow_server_again(&self) -> Result<()> {
        self.borrowing.iter().try_for_each(|borrowing| borrowing.write(&self.store))
    }

    /// None unless this is a user's home, and has `plugin` from the server.
    fn lender_of(&self, plugin: &Plugin) -> Option<&Offer> {
        self.borrowing.as_ref().filter(|_| plugin.is_shared).map(|it| &*it.offer)
    }

    pub(super) fn require_own(&self, plugin: &Plugin) -> Result<()> {
        if self.lender_of(plugin).is_some() {
            let message = format!(
                "{} is shared by the server, so it stays; disable it, or purge it to delete its data",
                plugin.id
            );
            return Err(Error::new(ErrorKind::Conflict, message));
        }
        Ok(())
    }

    pub(super) fn require_not_withheld(&self, plugin: &Plugin) -> Result<()> {
        let Some(offer) = self.lender_of(plugin) else { return Ok(()) };
        if offer.current()?.iter().any(|it| it.id == plugin.id && !it.is_enabled) {
            let message =
                format!("the server's operator has disabled {}; ask them to enable it", plugin.id);
            return Err(Error::new(ErrorKind::Disabled, message));
        }
        Ok(())
    }

    /// Whether it is a shared plugin that this home's user has disabled.
    pub(super) fn is_declined(&self, plugin: &Plugin) -> bool {
        let is_borrowed = self.lender_of(plugin).is_some();
        is_borrowed && !plugin.enabled && self.require_not_withheld(plugin).is_ok()
    }

    /// The shared plugins as a user's home last had them.
    pub(crate) fn followed(&self) -> Weak<Vec<SharedPlugin>> {
        self.borrowing.as_ref().map(|it| it.followed.lock().clone()).unwrap_or_default()
    }

    pub(super) fn require_server(&self) -> Result<()> {
        let message = "a user's home cannot share a plugin; install it in the server's own";
        if self.borrowing.is_none() { Ok(()) } else { Err(Error::new(ErrorKind::Usage, message)) }
    }
}
