//! Capabilities, folders and hosts as a command line names them.

use std::path::PathBuf;

use chattree_host::{Access, Capability};

use crate::failure::{Failure, Result};
use crate::terminal::capabilities::names;

#[derive(clap::Args)]
pub(crate) struct GrantFlags {
    /// Grant capabilities that the plugin declares, by name or as a family such as 'chattree.notes.*'
    #[arg(long, value_name = "CAP,…", value_delimiter = ',')]
    grant: Vec<String>,
    /// Grant every capability that the plugin declares
    #[arg(long)]
    grant_all: bool,
}

impl GrantFlags {
    pub(super) fn is_empty(&self) -> bool {
        self.grant.is_empty() && !self.grant_all
    }

    pub(crate) fn select(&self, plugin: &str, declared: &[Capability]) -> Result<Vec<Capability>> {
        let named = select(plugin, &self.grant, declared)?;
        Ok(if self.grant_all { declared.to_vec() } else { named })
    }
}

#[derive(clap::Args)]
pub(super) struct AccessFlags {
    /// A folder that the plugin may read, at the same path; may be repeated
    #[arg(long, value_name = "PATH", value_hint = clap::ValueHint::DirPath)]
    folder: Vec<PathBuf>,
    /// A folder that it may read and write, within a quota; may be repeated
    #[arg(long, value_name = "PATH", value_hint = clap::ValueHint::DirPath)]
    folder_rw: Vec<PathBuf>,
    /// Hosts that it may reach, such as api.example.com or '*.example.com'
    #[arg(long, value_name = "HOST,…", value_delimiter = ',')]
    domain: Vec<String>,
}

impl AccessFlags {
    pub(super) fn select(&self) -> Vec<Access> {
        (self.folder.iter().cloned().map(Access::Folder))
            .chain(self.folder_rw.iter().cloned().map(Access::WritableFolder))
            .chain(self.domain.iter().cloned().map(Access::Domain))
            .collect()
    }
}

/// The declared capabilities that `patterns` stand for. Each pattern must match at least one.
pub(crate) fn select(
    plugin: &str,
    patterns: &[String],
    declared: &[Capability],
) -> Result<Vec<Capability>> {
    let mut selected = Vec::new();
    for pattern in patterns.iter().map(|pattern| pattern.trim()) {
        let mut matching = Capability::matching(pattern)?;
        matching.retain(|capability| declared.contains(capability));
        if matching.is_empty() {
            let has = if declared.is_empty() { "none".into() } else { names(declared).join(", ") };
            let message = format!("{plugin} does not declare {pattern}; it declares {has}");
            return Err(Failure::usage(message));
        }
        selected.extend(matching);
    }
    selected.sort_unstable();
    selected.dedup();
    Ok(selected)
}

pub(crate) fn declared(plugin: &chattree_host::PluginInfo) -> Vec<Capability> {
    plugin.capabilities().map(|(capability, _)| capability).collect()
}
