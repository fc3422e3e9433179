//! What the public API tells about a plugin.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::Plugin;
use crate::manifest::ToolDeclaration;
use crate::{Capability, GrantState, Manifest, PluginId, PluginKind};

/// A plugin as it was when the host was asked.
#[derive(Clone)]
pub struct PluginInfo(pub(crate) Arc<Plugin>);

impl PluginInfo {
    /// Its name in this home.
    pub fn id(&self) -> &PluginId {
        &self.0.id
    }

    /// Its manifest.
    pub fn manifest(&self) -> &Manifest {
        &self.0.manifest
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
