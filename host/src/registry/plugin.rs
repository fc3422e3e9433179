//! A snapshot of a plugin's row, with what follows from its manifest.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::OnceLock;

use chattree_wit::host::calls::Trigger;

use super::Budget;
use super::routes::Route;
use crate::limits::Limits;
use crate::package::tools::{self, DeclaredTool};
use crate::package::{Domains, Edits, pending_lifecycle_call};
use crate::permissions::{Grants, SCOPED_BY_DOMAINS};
use crate::store::PluginRow;
use crate::{
    Access, Capability, Effects, Error, ErrorKind, Manifest, Package, PluginId, PluginKind, Result,
    Source,
};

/// A plugin's manifest and grants at one moment. A call keeps the snapshot that it began with.
pub(crate) struct Plugin {
    pub(crate) id: PluginId,
    pub(crate) manifest: Manifest,
    pub(crate) has_manifest: bool,
    pub(crate) kind: PluginKind,
    pub(crate) sha256: String,
    pub(crate) edits: Option<Edits>,
    pub(crate) enabled: bool,
    pub(crate) path: Option<PathBuf>,
    pub(crate) source: Option<Source>,
    pub(crate) signer: Option<String>,
    pub(crate) is_shared: bool,
    pub(crate) grants: Grants,
    pub(crate) access: Vec<Access>,
    /// Those of the manifest and those of `access`.
    pub(crate) domains: Domains,
    pub(crate) budget: Budget,
    /// The main one first.
    pub(crate) tools: Vec<DeclaredTool>,
    pub(crate) commands: BTreeMap<String, usize>,
    /// The lifecycle call that must come before any other.
    pub(crate) pending_lifecycle: Option<Trigger>,
    /// Parsed at the first event, since filters may hold regular expressions.
    pub(super) routes: OnceLock<Vec<Route>>,
}

impl Plugin {
    pub(crate) fn new(row: PluginRow, limits: &Limits) -> Self {
        let PluginRow {
            id,
            manifest,
            has_manifest,
            kind,
            sha256,
            enabled,
            path,
            source,
            signer,
            is_shared,
            decisions,
            access,
            announced_version,
        } = row;
        let tools = tools::declared(&manifest, kind);
        let mut plugin = Self {
            access: Vec::new(),
            edits: None,
            domains: manifest.domains(),
            budget: Budget::new(&manifest, has_manifest, kind, &limits.call),
            commands: tools::commands(&manifest, &tools),
            pending_lifecycle: pending_lifecycle_call(&manifest, kind, announced_version),
            grants: Grants::new(manifest.declared_for(kind), decisions),
            routes: OnceLock::new(),
            id,
            manifest,
            has_manifest,
            kind,
            sha256,
            enabled,
            path,
            source,
            signer,
            is_shared,
            tools,
        };
        plugin.add_access(access);
        plugin
    }

    pub(super) fn add_access(&mut self, access: impl IntoIterator<Item = Access>) {
        for one in access {
            one.domain().into_iter().for_each(|rule| self.domains.add(rule));
            match self.access.iter_mut().find(|known| known.has_same_target(&one)) {
                Some(known) => *known = one,
                None => self.access.push(one),
            }
        }
    }

    pub(crate) fn is_same_as(&self, package: &Package) -> bool {
        self.sha256 == package.sha256
            && self.manifest == *package.manifest()
            && self.signer == package.signer
    }

    pub(crate) fn folders(&self) -> impl Iterator<Item = &Access> {
        self.access.iter().filter(|access| access.folder().is_some())
    }

    /// Whether its settings are its environment, since it may know of no other way to get them.
    pub(crate) fn takes_variables(&self) -> bool {
        self.kind.is_foreign() || !self.has_manifest
    }

    /// A library has none, unless its manifest names one or it has only one function.
    pub(crate) fn main_tool(&self) -> Option<usize> {
        let is_open = self.kind == PluginKind::Library && self.manifest.primary_command.is_none();
        (!self.tools.is_empty() && !is_open).then_some(0)
    }

    /// Whether the plugin holds the capability, or could still get it by asking the user.
    pub(crate) fn may_hold(&self, capability: Capability) -> bool {
        (self.grants.declared - self.grants.revoked).contains(capability)
    }

    /// What a call of the tool can do. None stands for one that an extension has registered.
    pub(crate) fn effects(&self, tool: Option<&DeclaredTool>) -> Effects {
        let mut claimed = tool.map(|tool| tool.declaration.annotations).unwrap_or_default();
        if self.access.iter().any(Access::is_writable) {
            claimed.destructive_hint = Some(true);
        }
        let usable = self.grants.declared - self.grants.revoked;
        Effects::of(
            if self.domains.is_empty() { usable - SCOPED_BY_DOMAINS } else { usable },
            claimed,
        )
    }

    pub(crate) fn require_enabled(&self) -> Result<()> {
        match self.enabled {
            true => Ok(()),
            false => {
                let who = if self.is_shared { ", or ask the server's operator to" } else { "" };
                let message = format!("{} is disabled; enable it first{who}", self.id);
                Err(Error::new(ErrorKind::Disabled, message))
            }
        }
    }

    pub(crate) fn runs_as_extension(&self) -> bool {
        self.enabled && self.kind == PluginKind::Extension
    }

    /// The index of the tool with this id, command or alias, or that calls the function of this name.
    pub(crate) fn tool_named(&self, name: &str) -> Option<usize> {
        let by_alias = || self.commands.get(&name.to_ascii_lowercase()).copied();
        let by_function = || {
            let name = name.to_ascii_lowercase().replace('_', "-");
            if !self.kind.is_foreign() {
                // Only an SDK's tools are functions. An extension may register both spellings of others.
                let index = *self.commands.get(&name)?;
                return self.tools[index].declaration.text_arguments.as_ref().map(|_| index);
            }
            let id = format!("{}.{name}", self.manifest.id);
            self.tools.iter().position(|tool| tool.id == id)
        };
        self.tools
            .iter()
            .position(|tool| tool.is_named(name))
            .or_else(by_alias)
            .or_else(by_function)
    }
}
