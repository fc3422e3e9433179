//! Checks the plugins that an extension depends on, which must be ready before it starts.

use std::collections::HashSet;
use std::sync::Arc;

use super::handle::Phase;
use super::{Availability, ExtensionManager};
use crate::base::text::quoted;
use crate::manifest::Dependency;
use crate::registry::Plugin;
use crate::{Error, ErrorKind, PluginId, Result};

#[derive(PartialEq)]
pub(super) enum Readiness {
    Ready,
    /// A dependency is starting or stopping.
    Changing,
    /// A dependency has crashed and will be restarted.
    Recovering,
}

impl ExtensionManager {
    /// Whether the plugin's dependencies are ready. An error means that one is unavailable until
    /// the user changes something.
    pub(super) fn dependencies(&self, plugin: &Plugin) -> Result<Readiness> {
        let mut readiness = Readiness::Ready;
        for Dependency { id, version } in &plugin.manifest.dependencies {
            let unmet = |problem: &str| {
                Error::new(
                    ErrorKind::NotFound,
                    format!("{} depends on {}, which {problem}", plugin.id, quoted(id)),
                )
            };
            let dependency =
                self.installed(id)?.ok_or_else(|| unmet("is not installed; install it"))?;
            if !dependency.enabled {
                return Err(unmet("is disabled; enable it"));
            }
            if let Some(wanted) =
                version.as_deref().filter(|wanted| !satisfies(&dependency.manifest.version, wanted))
            {
                return Err(unmet(&format!(
                    "has version {}; install one that matches {wanted}",
                    dependency.manifest.version
                )));
            }
            if !dependency.runs_as_extension() {
                continue;
            }
            if self.has_dependency_cycle(&plugin.id, &dependency)? {
                return Err(unmet("depends on it in turn; remove one of those dependencies"));
            }
            let handle = self.handles.read().get(&dependency.id).cloned();
            match handle.map_or(Availability::Changing, |handle| handle.availability(&dependency)) {
                Availability::Active(_) => {}
                Availability::Changing => readiness = Readiness::Changing,
                Availability::Failed(failure) if !failure.is_recovering => {
                    return Err(unmet("has failed; see its log"));
                }
                Availability::Failed(_) if readiness == Readiness::Ready => {
                    readiness = Readiness::Recovering
                }
                Availability::Failed(_) => {}
            }
        }
        Ok(readiness)
    }

    /// Finds a plugin by id only, since a dependency may not be named by a command.
    fn installed(&self, id: &str) -> Result<Option<Arc<Plugin>>> {
        Ok(self.registry.find(id)?.filter(|plugin| plugin.id.as_str() == id))
    }

    fn has_dependency_cycle(&self, origin: &PluginId, first: &Arc<Plugin>) -> Result<bool> {
        let (mut seen, mut unvisited) = (HashSet::new(), vec![first.clone()]);
        while let Some(plugin) = unvisited.pop() {
            if plugin.runs_as_extension() && seen.insert(plugin.id.clone()) {
                for dependency in &plugin.manifest.dependencies {
                    unvisited.extend(self.installed(&dependency.id)?);
                }
            }
        }
        Ok(seen.contains(origin))
    }

    /// Whether an extension that depends on `id` has yet to deactivate.
    pub(super) fn has_running_dependents(&self, id: &PluginId) -> bool {
        self.handles.read().values().any(|handle| {
            let status = handle.status.lock();
            matches!(status.phase, Phase::Active(_) | Phase::Stopping)
                && status
                    .start_state
                    .iter()
                    .flat_map(|start_state| &start_state.plugin.manifest.dependencies)
                    .any(|dependency| dependency.id == id.as_str())
        })
    }
}

fn satisfies(version: &str, wanted: &str) -> bool {
    let parsed = semver::Version::parse(version).ok().zip(semver::VersionReq::parse(wanted).ok());
    parsed.is_some_and(|(version, wanted)| wanted.matches(&version))
}
