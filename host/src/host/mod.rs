//! The public API of a home. Each file adds one group of methods to [`Host`], which only delegate.

mod assistant;
mod background;
mod builder;
mod calls;
mod distribution;
mod extensions;
mod interface;
mod models;
mod plugins;
mod tenancy;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use futures::FutureExt;

pub use builder::HostBuilder;
pub(crate) use tenancy::Tenancy;

use crate::background::BackgroundWork;
use crate::base::DataForm;
use crate::caller::Authority;
use crate::dispatch::Dispatcher;
use crate::distribution::Distribution;
use crate::events::EventSender;
use crate::extensions::{Channels, ExtensionManager, Hooks, Interface};
use crate::management::PluginManager;
use crate::providers::{AttachedProviders, NotificationHub, Providers};
use crate::services::Services;
use crate::store::Store;
use crate::{Attachment, Clock, Events, Follower, Limits, Result, Runtime};

/// One user's plugins, grants and data. Clones are cheap and share everything.
///
/// Where a method takes a `plugin`, give its id, or one of its commands or aliases. Methods that
/// are not `async` do at most one short write to the home's database. If another process has that
/// locked, they wait for up to ten seconds, while a multi-threaded tokio runtime goes on with its
/// other tasks.
#[derive(Clone)]
pub struct Host(pub(crate) Arc<Components>, pub(crate) DataForm, Authority);

pub(crate) struct Components {
    /// What it was built from, for its users' hosts to start from.
    template: HostBuilder,
    pub(crate) store: Arc<Store>,
    clock: Clock,
    zone: jiff::tz::TimeZone,
    pub(crate) events: EventSender,
    pub(crate) services: Arc<Services>,
    runtime: Runtime,
    extensions: Arc<ExtensionManager>,
    hooks: Hooks,
    channels: Channels,
    interface: Interface,
    pub(crate) plugins: Arc<PluginManager>,
    distribution: Distribution,
    pub(crate) dispatcher: Arc<Dispatcher>,
    pub(crate) background: Arc<BackgroundWork>,
}

impl Drop for Components {
    /// Extensions keep the record alive for longer, and the process may be about to exit.
    fn drop(&mut self) {
        let executor = &self.dispatcher.executor;
        if executor.user.is_none() {
            executor.calls.flush();
        }
    }
}

impl Host {
    /// Starts setting up a host on a home folder, which is created if it is missing.
    pub fn builder(home: impl AsRef<Path>) -> HostBuilder {
        HostBuilder::new(home.as_ref())
    }

    /// A handle on the same host that gives structured data as [`Content::Json`](crate::Content::Json),
    /// in results, outcomes and events. Use it where you only pass data on: text takes no more memory
    /// than its size, so `limits.call.json_nodes` does not apply.
    #[must_use]
    pub fn with_json_text(&self) -> Self {
        Self(self.0.clone(), DataForm::Text, self.2)
    }

    /// A handle on the same host for someone who is not its operator. It refuses to install, load or fetch
    /// a plugin, and to grant a folder, a host or `network.local`, even for one call.
    #[must_use]
    pub fn confined(&self) -> Self {
        Self(self.0.clone(), self.1, Authority::User)
    }

    /// The home folder.
    pub fn home(&self) -> &Path {
        self.0.store.home()
    }

    /// Fails if the home has been moved, deleted, emptied or replaced since it was opened. Every write
    /// checks this, so none is acknowledged and then lost; use it for a health check.
    pub fn check_home(&self) -> Result<()> {
        Ok(self.0.store.check_home()?)
    }

    /// The limits in force.
    pub fn limits(&self) -> &Limits {
        &self.0.services.limits
    }

    /// The time on the host's clock, in the user's time zone.
    pub fn now(&self) -> jiff::ZonedDateTime {
        let now = jiff::Timestamp::from_millisecond(self.0.clock.millis()).unwrap_or_default();
        now.to_zoned_datetime(self.0.zone.clone())
    }

    /// The runtime that it runs on.
    pub fn runtime(&self) -> &Runtime {
        &self.0.runtime
    }

    /// Subscribes to cards, alerts, notifications and all else that happens beside results.
    pub fn events(&self) -> Events {
        self.0.events.subscribe(self.1)
    }

    /// As [`Self::events`], and first gives the outcomes, reminders and notifications that came `after`
    /// a [position](Follower::position). While this host is [started](Self::start), it also gives those of
    /// other processes.
    ///
    /// The last `limits.events.replay` are kept. Any that are gone come as
    /// [`HostEvent::Missed`](crate::HostEvent::Missed).
    pub fn follow(&self, after: Option<u64>) -> Result<Follower> {
        let store = self.0.store.clone();
        let open_store = move || std::future::ready(Ok(store.clone())).boxed();
        Follower::new(&self.0.events.channel, &self.0.store, after, self.1, Box::new(open_store))
    }

    /// The bytes of its rows, and of its plugins' files, databases and logs. This blocks on the disk.
    pub fn disk_used(&self) -> Result<u64> {
        Ok(self.0.store.disk_used()?)
    }

    /// The file behind a handle that a plugin of this home was given, by any process.
    pub fn file(&self, handle: &str) -> Option<Attachment> {
        self.0.services.file_store.find_any(handle)
    }

    /// Where a device's notifications are fed in.
    pub fn notification_hub(&self) -> NotificationHub {
        self.0.services.notifications.hub.clone()
    }

    /// Has `providers` serve plugins in place of the host's own, for as long as the guard lives and no
    /// others are attached. This suits a device that comes and goes.
    ///
    /// Consent, the file picker, mail and embeddings always stay as the host was built, and an attached
    /// provider of reminders raises its own.
    pub fn attach_providers(&self, providers: Providers) -> AttachedProviders {
        self.0.services.providers.attach(providers)
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("home", &self.home()).finish_non_exhaustive()
    }
}
