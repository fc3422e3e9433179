//! Puts a host together.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::tz::TimeZone;
use tokio::sync::Semaphore;

use super::{Components, Host, Tenancy};
use crate::background::{BackgroundWork, DELIVERIES_AT_ONCE};
use crate::base::DataForm;
use crate::caller::{Authority, PermissionGate};
use crate::dispatch::Dispatcher;
use crate::distribution::{Distribution, Logins};
use crate::events::{EventChannel, EventSender, Relay};
use crate::execution::Executor;
use crate::extensions::{Channels, ExtensionManager, Hooks, Interface};
use crate::management::PluginManager;
use crate::network::{Connector, NetworkOptions};
use crate::providers::{CurrentProviders, Providers, UserZone};
use crate::registrations::Directory;
use crate::registry::Registry;
use crate::services::files::FileStore;
use crate::services::folders::Folders;
use crate::services::settings::SettingStore;
use crate::services::{Dependencies, Logs, Services};
use crate::store::{Store, layout};
use crate::{AllowedSigners, Clock, Error, Limits, RegistryLogin, Result, Runtime, SecretKey};

/// Sets up a [`Host`].
///
/// It starts closed. Nobody is asked for consent, so plugins hold only what is granted; there is no
/// key, so secrets cannot be stored; and there are no providers for the device, nor logins for
/// registries. Packages need no signature. The limits are the defaults, the clock and the time zone
/// are the system's, and the host gets a runtime of its own that caches compiled code in the home.
#[derive(Clone, Debug)]
#[must_use]
pub struct HostBuilder {
    pub(super) home: PathBuf,
    pub(super) runtime: Option<Runtime>,
    pub(super) limits: Limits,
    pub(super) clock: Clock,
    pub(super) time_zone: Option<String>,
    pub(super) secret_key: Option<SecretKey>,
    pub(super) providers: Providers,
    pub(super) network: NetworkOptions,
    pub(super) mail_user_names: HashMap<String, String>,
    pub(super) logins: Logins,
    pub(super) allowed_signers: Option<AllowedSigners>,
}

impl HostBuilder {
    pub(super) fn new(home: &Path) -> Self {
        Self {
            home: home.to_owned(),
            runtime: None,
            limits: Limits::default(),
            clock: Clock::system(),
            time_zone: None,
            secret_key: None,
            providers: Providers::new(),
            network: NetworkOptions::default(),
            mail_user_names: HashMap::new(),
            logins: Logins::default(),
            allowed_signers: None,
        }
    }

    /// Runs on `runtime`, which other hosts may share.
    pub fn runtime(self, runtime: &Runtime) -> Self {
        Self { runtime: Some(runtime.clone()), ..self }
    }

    /// Sets the ceilings on plugins.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets the wall clock.
    pub fn clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// Sets the user's time zone by its IANA name, such as `Europe/Madrid`.
    pub fn time_zone(self, name: impl Into<String>) -> Self {
        Self { time_zone: Some(name.into()), ..self }
    }

    /// Sets the key that encrypts secret settings, webhook secrets and the mail password.
    pub fn secret_key(self, key: SecretKey) -> Self {
        Self { secret_key: Some(key), ..self }
    }

    /// Connects the host to the user and the device.
    pub fn providers(self, providers: Providers) -> Self {
        Self { providers, ..self }
    }

    /// Sets how the host connects to the network.
    pub fn network(self, network: NetworkOptions) -> Self {
        Self { network, ..self }
    }

    /// Logs in to the mail account with this address as `name`, for servers that do not take the
    /// address itself.
    pub fn mail_user_name(mut self, address: &str, name: impl Into<String>) -> Self {
        self.mail_user_names.insert(address.trim().to_lowercase(), name.into());
        self
    }

    /// Sets how the user's login for a registry such as `ghcr.io` or `localhost:5000` is found. `find`
    /// may block, and is called only when that registry asks for one.
    pub fn registry_logins(
        self,
        find: impl Fn(&str) -> Result<Option<RegistryLogin>> + Send + Sync + 'static,
    ) -> Self {
        Self { logins: Logins(Some(Arc::new(find))), ..self }
    }

    /// Installs and loads only packages that one of these keys has signed. What is already installed
    /// keeps running.
    pub fn allowed_signers(self, signers: AllowedSigners) -> Self {
        Self { allowed_signers: Some(signers), ..self }
    }

    /// Opens the home, and brings its format up to date. One from a newer release is refused, and
    /// left as it is.
    pub fn build(self) -> Result<Host> {
        self.build_for(None)
    }

    fn build_for(self, tenancy: Option<Tenancy>) -> Result<Host> {
        let template = self.clone();
        let Self {
            home,
            runtime,
            mut limits,
            clock,
            time_zone,
            secret_key,
            providers,
            network,
            mail_user_names,
            ..
        } = self;
        let zone = time_zone.as_deref().map(UserZone::named).transpose()?;
        let zone = zone.map_or_else(TimeZone::system, |zone| zone.0);
        let disk_quota = tenancy.as_ref().map(Tenancy::disk_bytes);
        let store = Store::open(&home, secret_key.as_ref(), clock.clone(), &limits, disk_quota);
        let store = store.map(Arc::new).map_err(|error| {
            Error::from(error).map_message(|message| {
                format!("the home {} cannot be opened: {message}", home.display())
            })
        })?;
        let runtime = match runtime {
            Some(runtime) => runtime,
            None => {
                let pages =
                    limits.call.max_component_memory_pages.max(limits.call.max_legacy_memory_pages);
                Runtime::builder()
                    .cache_dir(store.home().join(layout::CACHE))
                    .memory_pages(pages)
                    .build()?
            }
        };
        fit_to_pool(&mut limits, &runtime);
        let limits = Arc::new(limits);

        let settings =
            SettingStore { store: store.clone(), value_bytes: limits.storage.value_bytes };
        let directory = Arc::<Directory>::default();
        let channel = tenancy.as_ref().map(|it| it.channel.clone());
        let dependencies = Dependencies {
            logs: Arc::new(Logs {
                settings,
                limits: limits.log,
                clock: clock.clone(),
                zone: zone.clone(),
            }),
            files: Arc::new(FileStore::new(store.clone(), clock.clone(), limits.files)),
            folders: Arc::new(Folders::new(
                store.clone(),
                limits.access,
                &home,
                tenancy.as_ref().map(|it| it.server.home()),
                runtime.cache_dir(),
            )),
            events: EventSender::new(
                channel.unwrap_or_else(|| EventChannel::new(&limits)),
                &limits,
            ),
            relay: Relay::new(directory.clone(), clock.clone(), limits.events.queued_bytes),
            directory,
            connector: Arc::new(Connector::new(network)),
            store: store.clone(),
            limits: limits.clone(),
            zone: zone.clone(),
            clock,
            providers: CurrentProviders::new(providers),
            mail_user_names,
        };
        let form = DataForm::Parsed { max_values: limits.call.json_nodes };
        Ok(Host(
            Arc::new(assemble(dependencies, runtime, template, tenancy)),
            form,
            Authority::Operator,
        ))
    }
}

impl Tenancy {
    /// Opens the user's home. This blocks on the disk.
    pub(crate) fn open(self) -> Result<Host> {
        let Host(_, form, authority) = self.server;
        self.builder().build_for(Some(self)).map(|host| Host(host.0, form, authority))
    }
}

/// Builds each layer on those below it.
fn assemble(
    dependencies: Dependencies,
    runtime: Runtime,
    template: HostBuilder,
    tenancy: Option<Tenancy>,
) -> Components {
    let (logins, allowed_signers) = (template.logins.clone(), template.allowed_signers.clone());
    let answered_by = if tenancy.is_some() { Authority::User } else { Authority::Operator };
    let (user_of_server, offer) =
        tenancy.map(|it| ((it.user.id, it.server.0.dispatcher.executor.clone()), it.offer)).unzip();
    let distribution =
        Distribution::new(dependencies.connector.clone(), logins, dependencies.limits.transfers);
    let services = Arc::new(Services::new(&dependencies));
    let Dependencies { store, limits, clock, zone, events, relay, directory, providers, .. } =
        dependencies;
    let registry = Arc::new(Registry::new(store.clone(), limits));
    let gate = Arc::new(PermissionGate {
        store: store.clone(),
        consent: providers.built().consent.clone(),
        answered_by,
    });
    let executor = Arc::new(Executor::new(
        runtime.clone(),
        services.clone(),
        gate,
        zone.clone(),
        user_of_server,
    ));
    let extensions = ExtensionManager::new(
        directory,
        store.clone(),
        registry.clone(),
        executor.clone(),
        events.clone(),
        clock.clone(),
    );
    let plugins = Arc::new(PluginManager::new(
        store.clone(),
        registry.clone(),
        executor.clone(),
        extensions.clone(),
        events.clone(),
        allowed_signers,
        offer,
    ));
    let dispatcher = Arc::new(Dispatcher {
        registry: registry.clone(),
        plugins: plugins.clone(),
        extensions: extensions.clone(),
        hooks: Hooks { extensions: extensions.clone() },
        executor,
    });
    let background = Arc::new(BackgroundWork {
        store: store.clone(),
        registry,
        services: services.clone(),
        extensions: extensions.clone(),
        plugins: plugins.clone(),
        dispatcher: dispatcher.clone(),
        events: events.clone(),
        relay,
        clock: clock.clone(),
        delivery_slots: Semaphore::new(DELIVERIES_AT_ONCE),
    });
    Components {
        template,
        hooks: Hooks { extensions: extensions.clone() },
        channels: Channels { extensions: extensions.clone() },
        interface: Interface { extensions: extensions.clone() },
        store,
        clock,
        zone,
        events,
        services,
        runtime,
        extensions,
        plugins,
        distribution,
        dispatcher,
        background,
    }
}

/// Lowers the limits to fit the runtime's pool: a memory must fit in a slot, and one plugin may
/// take at most half of the slots.
fn fit_to_pool(limits: &mut Limits, runtime: &Runtime) {
    let call = &mut limits.call;
    call.max_legacy_memory_pages = call.max_legacy_memory_pages.min(runtime.memory_pages());
    call.max_component_memory_pages = call.max_component_memory_pages.min(runtime.memory_pages());
    call.running_per_plugin = call.running_per_plugin.min(runtime.call_slots().div_ceil(2));
    call.running_per_host = call.running_per_host.min(runtime.call_slots());
}
