//! A home's plugins as the user manages them: finding, installing, granting and removing.

mod access;
mod changes;
mod grants;
mod install;
mod review;
mod settings;
mod sharing;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

pub use changes::PluginChanges;
pub use install::InstallOptions;
pub use review::InstallReview;
pub use settings::SettingValue;
use sharing::Borrowing;
pub(crate) use sharing::Offer;

use crate::base::CapabilitySet;
use crate::base::text::{self, quoted};
use crate::events::EventSender;
use crate::execution::Executor;
use crate::extensions::ExtensionManager;
use crate::registry::{Plugin, Registry};
use crate::services::Services;
use crate::store::Store;
use crate::{AllowedSigners, Error, ErrorKind, HostEvent, PluginInfo, Result};

/// Dropping this stops the extensions. Supervisors hold no reference to it, so it is dropped with
/// the last clone of the host and its background work.
pub(crate) struct PluginManager {
    store: Arc<Store>,
    registry: Arc<Registry>,
    services: Arc<Services>,
    executor: Arc<Executor>,
    extensions: Arc<ExtensionManager>,
    events: EventSender,
    allowed_signers: Option<AllowedSigners>,
    /// The registry's generation that this process has acted on.
    reconciled: AtomicU64,
    /// Set in a user's home.
    borrowing: Option<Borrowing>,
}

impl PluginManager {
    pub(crate) fn new(
        store: Arc<Store>,
        registry: Arc<Registry>,
        executor: Arc<Executor>,
        extensions: Arc<ExtensionManager>,
        events: EventSender,
        allowed_signers: Option<AllowedSigners>,
        offer: Option<Arc<Offer>>,
    ) -> Self {
        let reconciled = store.registry_generation().unwrap_or(0).into();
        let services = executor.services.clone();
        Self {
            store,
            registry,
            services,
            executor,
            extensions,
            events,
            allowed_signers,
            reconciled,
            borrowing: offer.map(Borrowing::new),
        }
    }

    /// The installed plugins, ordered by id. Those that run from a path are left out.
    pub(crate) fn installed(&self) -> Result<Vec<PluginInfo>> {
        let installed = self.registry.all()?.into_iter().filter(|plugin| plugin.path.is_none());
        Ok(installed.map(PluginInfo).collect())
    }

    pub(crate) fn find_enabled(&self, name: &str) -> Result<Arc<Plugin>> {
        self.find(name).and_then(|plugin| plugin.require_enabled().map(|()| plugin))
    }

    pub(crate) fn find(&self, name: &str) -> Result<Arc<Plugin>> {
        self.try_find(name)?.ok_or_else(|| self.unknown(name))
    }

    pub(crate) fn try_find(&self, name: &str) -> Result<Option<Arc<Plugin>>> {
        self.reconcile()?;
        let name = name.strip_prefix('/').unwrap_or(name);
        match name.bytes().any(|byte| byte.is_ascii_uppercase()) {
            true => self.registry.find(&name.to_ascii_lowercase()),
            false => self.registry.find(name),
        }
    }

    pub(crate) fn unknown(&self, name: &str) -> Error {
        self.unknown_or(name, "install it first")
    }

    /// Suggests a similar name, or else gives the remedy `otherwise`.
    #[cold]
    fn unknown_or(&self, name: &str, otherwise: &str) -> Error {
        let all = self.store.plugin_names().unwrap_or_default();
        let names = || all.iter().map(String::as_str);
        let word = name.trim_start_matches('/').split_whitespace().next().unwrap_or_default();
        let meant = match text::nearest(word, names()) {
            Some((nearest, ..=2)) => Some(nearest),
            _ => names().find(|id| id.rsplit_once('.').is_some_and(|(_, last)| last == word)),
        };
        let remedy = meant.map_or(otherwise.into(), |meant| format!("did you mean \"{meant}\"?"));
        Error::new(
            ErrorKind::NotFound,
            format!("no plugin has the id or command {}; {remedy}", quoted(name)),
        )
    }

    /// After any process has changed the registry, ends the sockets, connections and instances
    /// that plugins may no longer have.
    #[inline]
    pub(crate) fn reconcile(&self) -> Result<()> {
        self.store.check_home_if_due()?;
        if let Some(borrowing) = &self.borrowing {
            borrowing.follow(&self.store)?;
        }
        let (from, to) = (self.reconciled.load(Acquire), self.store.registry_generation()?);
        if from >= to { Ok(()) } else { self.release_resources(from, to) }
    }

    fn release_resources(&self, from: u64, to: u64) -> Result<()> {
        let Self { registry, services, extensions, events, reconciled, .. } = self;
        for id in registry.touched_and_changed(from, to)? {
            let plugin = registry.find(&id)?;
            self.executor.drop_spare(&id);
            if plugin.is_none() {
                registry.forget(&id);
                self.executor.forget(&id);
                self.store.forget_cached(&id);
            }
            let held = plugin.filter(|plugin| plugin.enabled).map(|plugin| plugin.grants.held);
            if held.is_none() {
                extensions.stop(Some(&id));
            }
            services.release(&id, held.unwrap_or(CapabilitySet::EMPTY));
        }
        if reconciled.fetch_max(to, Release) < to {
            events.send(HostEvent::PluginsChanged);
        }
        Ok(())
    }

    /// Starts the extensions that are not running, and waits until each is active and has handled
    /// its notices, or has given up.
    pub(crate) async fn settle_extensions(&self) -> Result<()> {
        self.reconcile()?;
        self.extensions.recovered(|_| true).await?;
        self.extensions.drain(true).await
    }
}

impl Drop for PluginManager {
    fn drop(&mut self) {
        self.extensions.stop(None);
    }
}
