//! Plugins, and the requests that change them.

use chattree_host::{Access, Capability, GrantState, PluginInfo};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::wording;

/// A plugin with the state of each capability, as the commands that list or change one print it.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct PluginSummary(Plugin<CapabilityState>);

impl From<&PluginInfo> for PluginSummary {
    fn from(plugin: &PluginInfo) -> Self {
        Self(Plugin::new(plugin, CapabilityState::new))
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Plugin<C = DeclaredCapability> {
    id: String,
    version: String,
    /// `legacy`, `component`, `extension`, `library` or `command`.
    kind: &'static str,
    enabled: bool,
    name: String,
    description: String,
    /// Its manifest's commands and aliases, without the slash.
    commands: Vec<String>,
    /// All that it declares.
    capabilities: Vec<C>,
    /// The folders that the user has granted it.
    folders: Vec<Folder>,
    /// The hosts that the user has added to those of its manifest.
    domains: Vec<String>,
    /// The address or the path that it was installed from, without a query. Null for an upload.
    source: Option<String>,
    /// The fingerprint of the key that signed it, such as `SHA256:…`. Null if it is unsigned.
    signer: Option<String>,
    /// Whether every user of the server has it.
    shared: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Folder {
    /// With its links resolved.
    path: String,
    writable: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct FolderGrant {
    /// A whole path on the server, at which the plugin sees the folder too.
    pub(crate) path: String,
    /// Whether the plugin may also write there, within its quota.
    #[serde(default)]
    pub(crate) writable: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct FolderQuery {
    /// As it was granted.
    pub(crate) path: String,
}

impl<C> Plugin<C> {
    fn new(plugin: &PluginInfo, capability: impl Fn(Capability, GrantState) -> C) -> Self {
        let manifest = plugin.manifest();
        let folder = |it: &Access| {
            Some(Folder { path: it.folder()?.to_string_lossy().into(), writable: it.is_writable() })
        };
        Self {
            id: plugin.id().to_string(),
            version: manifest.version.clone(),
            kind: plugin.kind().name(),
            enabled: plugin.is_enabled(),
            name: manifest.name.clone(),
            description: manifest.description.clone(),
            commands: plugin.commands().map(str::to_owned).collect(),
            capabilities: plugin.capabilities().map(|(it, state)| capability(it, state)).collect(),
            folders: plugin.access().iter().filter_map(folder).collect(),
            domains: plugin.access().iter().filter_map(Access::domain).map(str::to_owned).collect(),
            source: plugin.source().map(ToString::to_string),
            signer: plugin.signer().map(str::to_owned),
            shared: plugin.is_shared(),
        }
    }
}

impl From<PluginInfo> for Plugin {
    fn from(plugin: PluginInfo) -> Self {
        Self::new(&plugin, |capability, state| DeclaredCapability {
            state: CapabilityState::new(capability, state),
            description: wording::describe_capability_of(capability, &plugin),
        })
    }
}

#[derive(Debug, Serialize, JsonSchema)]
struct CapabilityState {
    name: &'static str,
    /// `normal`, `sensitive` or `critical`.
    level: &'static str,
    /// `granted`, `revoked` or `undecided`.
    state: &'static str,
}

impl CapabilityState {
    fn new(capability: Capability, state: GrantState) -> Self {
        let level = wording::level(capability.level());
        Self { name: capability.name(), level, state: wording::grant_state(state) }
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct DeclaredCapability {
    #[serde(flatten)]
    state: CapabilityState,
    /// What it allows, in words for a consent dialog.
    description: String,
}

/// What is left out stays as it is.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PluginChange {
    /// A disabled plugin keeps its commands, grants and data.
    pub(crate) enabled: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct UninstallQuery {
    /// Delete its data too. This also works on the id of a plugin that is already uninstalled.
    #[serde(default)]
    pub(crate) purge: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LogQuery {
    /// How many of the latest lines to give.
    pub(crate) limit: u16,
}

impl Default for LogQuery {
    fn default() -> Self {
        Self { limit: 200 }
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Log {
    /// Oldest first.
    pub(crate) lines: Vec<String>,
}
