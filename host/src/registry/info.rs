//! What the public API tells about a plugin.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::{Budget, Plugin};
use crate::manifest::ToolDeclaration;
use crate::{Access, Capability, GrantState, Manifest, PluginId, PluginKind, Source};

/// A plugin as it was when the host was asked.
#[derive(Clone)]
pub struct PluginInfo(pub(crate) Arc<Plugin>);

/// What one call of a plugin gets: its manifest's request or the default, under the host's ceiling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PluginLimits {
    /// Its time.
    pub timeout: Duration,
    /// None if only its time limits how much it computes.
    pub fuel: Option<u64>,
    /// Its memory, in pages of 64 KiB.
    pub memory_pages: u64,
    /// Its input, and its output.
    pub payload_bytes: usize,
}

impl PluginInfo {
    /// Its name in this home.
    pub fn id(&self) -> &PluginId {
        &self.0.id
    }

    /// Its manifest.
    pub fn manifest(&self) -> &Manifest {
        &self.0.manifest
    }

    /// False for a binary that came alone. Its settings are then whatever variables the user sets.
    pub fn has_manifest(&self) -> bool {
        self.0.has_manifest
    }

    /// The folders and hosts that the user has granted it.
    pub fn access(&self) -> &[Access] {
        &self.0.access
    }

    /// What each call gets.
    pub fn limits(&self) -> PluginLimits {
        let Budget { timeout, fuel, memory_pages, payload_bytes, .. } = self.0.budget;
        PluginLimits { timeout, fuel, memory_pages, payload_bytes }
    }

    /// Which ABI it uses.
    pub fn kind(&self) -> PluginKind {
        self.0.kind
    }

    /// Whether it takes calls.
    pub fn is_enabled(&self) -> bool {
        self.0.enabled
    }

    /// Where it runs from, if it is not installed.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// Where it was installed from, if it came from a path or an address.
    pub fn source(&self) -> Option<&Source> {
        self.0.source.as_ref()
    }

    /// The fingerprint of the key that signed it, which its updates must have too.
    pub fn signer(&self) -> Option<&str> {
        self.0.signer.as_deref()
    }

    /// Whether every [user](crate::users) of the server has it.
    pub fn is_shared(&self) -> bool {
        self.0.is_shared
    }

    /// Its binary's SHA-256, in hex.
    pub fn sha256(&self) -> &str {
        &self.0.sha256
    }

    /// Its manifest's slash commands and aliases, sorted and without the slash.
    pub fn commands(&self) -> impl Iterator<Item = &str> {
        self.0.commands.keys().map(String::as_str)
    }

    /// The tool of its manifest that has this id, command or alias. The plugin's own id stands for
    /// its main tool.
    pub fn tool(&self, name: &str) -> Option<&ToolDeclaration> {
        let main = || self.0.main_tool().filter(|_| *name == *self.0.id);
        Some(&self.0.tools[self.0.tool_named(name).or_else(main)?].declaration)
    }

    /// The capabilities that it declares, and where each stands.
    pub fn capabilities(&self) -> impl Iterator<Item = (Capability, GrantState)> + use<> {
        let grants = self.0.grants;
        grants.declared.iter().map(move |capability| (capability, grants.state(capability)))
    }
}

impl fmt::Debug for PluginInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PluginInfo")
            .field("id", self.id())
            .field("version", &self.manifest().version)
            .finish_non_exhaustive()
    }
}
