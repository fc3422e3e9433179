//! What plugins can ask of the host: one module for each WIT interface.
//!
//! Every service has the same shape. Its `bind!` table checks the capability, its methods check the
//! limits, and then the store, the network or a provider does the work.

mod bind;
mod creations;
pub(crate) mod folders;
mod logs;
mod quota;
mod timetable;
mod updates;

pub(crate) mod ai;
pub(crate) mod bus;
pub(crate) mod calendar;
pub(crate) mod camera;
pub(crate) mod channels;
pub(crate) mod clipboard;
pub(crate) mod contacts;
pub(crate) mod context;
pub(crate) mod core;
pub(crate) mod cron;
pub(crate) mod database;
pub(crate) mod edits;
pub(crate) mod email;
pub(crate) mod files;
pub(crate) mod hooks;
pub(crate) mod listeners;
pub(crate) mod location;
pub(crate) mod network;
pub(crate) mod notes;
pub(crate) mod notifications;
pub(crate) mod open;
pub(crate) mod reminders;
pub(crate) mod scheduler;
pub(crate) mod settings;
pub(crate) mod share;
pub(crate) mod storage;
pub(crate) mod tools;
pub(crate) mod ui;
pub(crate) mod values;
pub(crate) mod websocket;
pub(crate) mod widgets;

use std::collections::HashMap;
use std::sync::Arc;

use chattree_wit::host::core::LogLevel;
use chattree_wit::host::types::Denial;
use jiff::tz::TimeZone;
use wasmtime::component::{HasSelf, Linker};

pub(crate) use bind::Operation;
use bind::bind;
pub(crate) use logs::Logs;
pub(crate) use timetable::Timetable;

use crate::base::{CapabilitySet, text};
use crate::events::{EventSender, Relay};
use crate::network::Connector;
use crate::providers::CurrentProviders;
use crate::registrations::Directory;
use crate::store::Store;
use crate::{Caller, Clock, Error, ErrorKind, Limits, PluginId, ServiceError};

pub(crate) type Result<T, E = ServiceError> = std::result::Result<T, E>;

/// What the generated host traits are implemented for.
#[derive(Clone)]
pub(crate) struct Imports {
    pub(crate) services: Arc<Services>,
    pub(crate) caller: Caller,
}

impl Imports {
    /// Most of WASI's error codes carry no text, so the cause and the remedy go to the plugin's log, and
    /// into the report if its call then fails.
    pub(crate) fn explain_refusal(&self, explanation: &str) {
        self.services.logs.write(&self.caller, LogLevel::Warning, explanation, &[]);
        self.caller.note_refusal(explanation);
    }
}

/// What services are built from. Each keeps only what it uses.
pub(crate) struct Dependencies {
    pub(crate) store: Arc<Store>,
    pub(crate) limits: Arc<Limits>,
    pub(crate) clock: Clock,
    pub(crate) zone: TimeZone,
    pub(crate) events: EventSender,
    pub(crate) relay: Relay,
    pub(crate) directory: Arc<Directory>,
    pub(crate) logs: Arc<Logs>,
    pub(crate) files: Arc<files::FileStore>,
    pub(crate) folders: Arc<folders::Folders>,
    pub(crate) connector: Arc<Connector>,
    pub(crate) providers: CurrentProviders,
    /// By the address in lower case.
    pub(crate) mail_user_names: HashMap<String, String>,
}

impl Dependencies {
    fn timetable(&self) -> Timetable {
        Timetable {
            zone: self.zone.clone(),
            min_interval_ms: self.limits.scheduler.min_interval_ms,
            max_depth: self.limits.events.depth,
        }
    }
}

pub(crate) trait Service {
    /// Must be quick and touch no disk: every command of the CLI builds all services.
    fn new(dependencies: &Dependencies) -> Self;

    /// Frees what the service keeps in memory for the plugin, such as sockets, if that needs a
    /// capability outside `held`. It is called after any change to the plugin, and when an
    /// extension's instance ends. `held` is empty in that last case, and for a plugin that is
    /// disabled or uninstalled.
    fn release(&self, _plugin: &PluginId, _held: CapabilitySet) {}
}

macro_rules! services {
    ($($interface:ident: $service:ident,)+) => {
        pub(crate) struct Services {
            $(pub(crate) $interface: $interface::$service,)+
            pub(crate) limits: Arc<Limits>,
            pub(crate) logs: Arc<Logs>,
            pub(crate) file_store: Arc<files::FileStore>,
            pub(crate) folders: Arc<folders::Folders>,
            pub(crate) providers: CurrentProviders,
        }

        impl Services {
            pub(crate) fn new(dependencies: &Dependencies) -> Self {
                Self {
                    $($interface: Service::new(dependencies),)+
                    limits: dependencies.limits.clone(),
                    logs: dependencies.logs.clone(),
                    file_store: dependencies.files.clone(),
                    folders: dependencies.folders.clone(),
                    providers: dependencies.providers.clone(),
                }
            }

            pub(crate) fn release(&self, plugin: &PluginId, held: CapabilitySet) {
                $(self.$interface.release(plugin, held);)+
            }
        }

        pub(crate) fn add_to_linker<T: Send + 'static>(
            linker: &mut Linker<T>,
            imports: fn(&mut T) -> &mut Imports,
        ) -> wasmtime::Result<()> {
            $(chattree_wit::host::$interface::add_to_linker::<_, HasSelf<Imports>>(linker, imports)?;)+
            Ok(())
        }

        pub(crate) fn operations() -> impl Iterator<Item = &'static Operation> {
            [$($interface::OPERATIONS),+].into_iter().flatten()
        }
    };
}

services! {
    core: Core,
    storage: Storage,
    settings: Settings,
    ui: Ui,
    database: Database,
    files: Files,
    network: Network,
    websocket: WebSockets,
    notes: Notes,
    reminders: Reminders,
    context: Context,
    scheduler: Scheduler,
    bus: Bus,
    notifications: Notifications,
    calendar: Calendar,
    contacts: Contacts,
    email: Email,
    ai: Ai,
    clipboard: Clipboard,
    share: Share,
    open: Open,
    location: Location,
    camera: Camera,
    tools: Tools,
    hooks: Hooks,
    listeners: Listeners,
    values: Values,
    widgets: Widgets,
    cron: Cron,
    channels: Channels,
    edits: Edits,
}

impl Services {
    /// Converts an error that a plugin returned into one for the embedder. A plugin can make up a
    /// denial, so its text is truncated and its plugin id is replaced with the caller's.
    pub(crate) fn reported(&self, caller: &Caller, error: ServiceError) -> Error {
        const MESSAGE_BYTES: usize = 16 * 1024;
        let clean = |text: String, max| {
            text::prefix(&self.logs.without_secrets(caller.plugin(), text), max).to_owned()
        };
        match error {
            ServiceError::PermissionDenied(denial) => Error::denied(Denial {
                plugin_id: caller.plugin_id().to_string(),
                action: if denial.action.is_empty() {
                    "this call".into()
                } else {
                    clean(denial.action, 100)
                },
                missing_capabilities: (denial.missing_capabilities.into_iter())
                    // Allow plain names only, since front ends put them in a command for the user
                    // to run.
                    .filter(|name| text::is_name(name, 100, "._"))
                    .take(crate::Capability::ALL.len())
                    .collect(),
            }),
            other => Error::new(ErrorKind::Plugin, clean(other.message(), MESSAGE_BYTES)),
        }
    }
}
