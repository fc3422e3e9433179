//! A plugin inside the host: a snapshot of its row, and the state that outlasts snapshots.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use chattree_wit::host::calls::Trigger;
use parking_lot::Mutex;

use super::rows::Row;
use super::{Budget, PluginId};
use crate::call::Admission;
use crate::events::routing::Route;
use crate::limits::Limits;
use crate::manifest::LifecycleEvent;
use crate::package::Domains;
use crate::package::tools::{self, DeclaredTool};
use crate::permissions::grants::Grants;
use crate::runtime::{Executable, Program};
use crate::services::{settings, storage};
use crate::store::{Cached, Slot, Store};
use crate::{Capability, Manifest, PluginKind};

/// A call keeps the snapshot that it began with.
pub(crate) struct Plugin {
    pub(crate) id: PluginId,
    pub(crate) manifest: Manifest,
    pub(crate) kind: PluginKind,
    pub(crate) sha256: String,
    pub(crate) enabled: bool,
    pub(crate) path: Option<PathBuf>,
    pub(crate) grants: Grants,
    pub(crate) domains: Domains,
    pub(crate) budget: Budget,
    /// The main one first.
    pub(crate) tools: Vec<DeclaredTool>,
    pub(crate) commands: BTreeMap<String, usize>,
    /// The lifecycle call that must come before any other.
    pub(crate) announcement: Option<Trigger>,
    pub(crate) executable: OnceLock<Executable>,
    pub(crate) routes: OnceLock<Vec<Route>>,
    pub(crate) live: Arc<Live>,
}

impl Plugin {
    pub(super) fn new(row: Row, live: Arc<Live>, limits: &Limits) -> Self {
        let Row { id, manifest, kind, sha256, enabled, path, grants, announced_version } = row;
        let tools = tools::declared(&manifest, kind);
        Self {
            domains: manifest.domains(),
            budget: Budget::new(&manifest, kind, &limits.call),
            commands: tools::commands(&manifest, &tools),
            announcement: announcement(&manifest, kind, announced_version),
            executable: OnceLock::new(),
            routes: OnceLock::new(),
            id,
            manifest,
            kind,
            sha256,
            enabled,
            path,
            grants,
            tools,
            live,
        }
    }

    pub(crate) fn main_tool(&self) -> Option<usize> {
        (!self.tools.is_empty()).then_some(0)
    }

    /// It holds the capability, or may yet get it by asking.
    pub(crate) fn may_hold(&self, capability: Capability) -> bool {
        (self.grants.declared - self.grants.revoked).contains(capability)
    }

    pub(crate) fn runs_as_extension(&self) -> bool {
        self.enabled && self.kind == PluginKind::Extension
    }

    /// The index of the tool with this id, command or alias.
    pub(crate) fn tool_named(&self, name: &str) -> Option<usize> {
        let by_alias = || self.commands.get(&name.to_ascii_lowercase()).copied();
        self.tools.iter().position(|tool| tool.is_named(name)).or_else(by_alias)
    }
}

pub(crate) fn announcement(
    manifest: &Manifest,
    kind: PluginKind,
    announced_version: Option<String>,
) -> Option<Trigger> {
    let (event, trigger) = match announced_version {
        None => (LifecycleEvent::Installed, Trigger::Installed),
        Some(version) if version != manifest.version => {
            (LifecycleEvent::Updated, Trigger::Updated(version))
        }
        Some(_) => return None,
    };
    (kind != PluginKind::Legacy && manifest.lifecycle.contains(&event)).then_some(trigger)
}

/// What this process keeps for a plugin until it is uninstalled.
pub(crate) struct Live {
    /// Holds its logs, files and database. It is created on first use.
    pub(crate) folder: PathBuf,
    pub(crate) admission: Admission,
    pub(crate) storage: Cached<storage::Entries>,
    pub(crate) settings: Cached<settings::Values>,
    /// Keeps compiled code in memory from one snapshot to the next.
    pub(crate) program: Mutex<Option<Arc<Program>>>,
    /// Lets one call at a time wait for the lifecycle lock, since each takes a blocking thread.
    pub(crate) announcing: Arc<tokio::sync::Mutex<()>>,
}

impl Live {
    pub(super) fn new(id: &PluginId, store: &Store, limits: &Limits) -> Arc<Self> {
        let [storage, settings] = Self::slots(id);
        Arc::new(Self {
            folder: Self::folder(store.home(), id),
            admission: Admission::new(
                limits.call.running_per_plugin,
                limits.call.queued_per_plugin,
            ),
            storage: Cached::new(storage),
            settings: Cached::new(settings),
            program: Mutex::new(None),
            announcing: Arc::default(),
        })
    }

    pub(crate) fn folder(home: &Path, id: &PluginId) -> PathBuf {
        home.join("plugins").join(id.as_str())
    }

    /// The counters of its storage and its settings.
    pub(crate) fn slots(id: &PluginId) -> [Slot; 2] {
        [Slot::named("storage", id), Slot::named("settings", id)]
    }
}
