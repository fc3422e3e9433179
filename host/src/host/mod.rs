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

use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub use builder::HostBuilder;

use crate::background::BackgroundWork;
use crate::base::DataForm;
use crate::dispatch::Dispatcher;
use crate::distribution::Distribution;
use crate::events::EventSender;
use crate::extensions::{Channels, ExtensionManager, Hooks, Interface};
use crate::management::PluginManager;
use crate::providers::NotificationHub;
use crate::services::Services;
use crate::store::Store;
use crate::{Attachment, Clock, Events, Limits, Result, Runtime};

/// One user's plugins, grants and data. Clones are cheap and share everything.
///
/// Where a method takes a `plugin`, give its id, or one of its commands or aliases. Methods that
/// are not `async` do at most one short write to the home's database. If another process has that
/// locked, they wait for up to ten seconds, while a multi-threaded tokio runtime goes on with its
/// other tasks.
#[derive(Clone)]
pub struct Host(Arc<Components>, DataForm);

struct Components {
    store: Arc<Store>,
    clock: Clock,
    zone: jiff::tz::TimeZone,
    events: EventSender,
    services: Arc<Services>,
    runtime: Runtime,
    extensions: Arc<ExtensionManager>,
    hooks: Hooks,
    channels: Channels,
    interface: Interface,
    plugins: Arc<PluginManager>,
    distribution: Distribution,
    dispatcher: Arc<Dispatcher>,
    background: Arc<BackgroundWork>,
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
        Self(self.0.clone(), DataForm::Text)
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

    /// The file behind a handle that a plugin of this home was given, by any process.
    pub fn file(&self, handle: &str) -> Option<Attachment> {
        self.0.services.file_store.find_any(handle)
    }

    /// Where a device's notifications are fed in.
    pub fn notification_hub(&self) -> NotificationHub {
        self.0.services.notifications.hub.clone()
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("home", &self.home()).finish_non_exhaustive()
    }
}
