//! The plugins of `--dev`, which are loaded from a path and again when it changes.

use std::cell::RefCell;
use std::path::PathBuf;
use std::time::SystemTime;

use chattree_host::{Host, PluginId, PluginInfo};

use crate::authoring::{Draft, interpreted_files};
use crate::commands::selection::{GrantFlags, declared};
use crate::failure::{Failure, Result};
use crate::terminal::{Console, style};

/// When each of a plugin's files was written, and its size. Looking at these few needs no watch on a
/// `target` folder, and survives a build that replaces the plugin's folder.
type Stamp = Vec<(PathBuf, SystemTime, u64)>;

pub(crate) struct DevPlugins {
    sources: Vec<Source>,
    grants: GrantFlags,
    /// A line must wait for a reload that is under way.
    loading: tokio::sync::Mutex<()>,
}

struct Source {
    path: PathBuf,
    plugin: RefCell<Option<PluginInfo>>,
    /// At the last attempt to load it.
    tried: RefCell<Stamp>,
    /// At the last tick.
    seen: RefCell<Stamp>,
}

impl DevPlugins {
    pub(crate) fn new(paths: Vec<PathBuf>, grants: GrantFlags) -> Self {
        let source = |path| Source {
            path,
            plugin: RefCell::default(),
            tried: RefCell::default(),
            seen: RefCell::default(),
        };
        Self {
            sources: paths.into_iter().map(source).collect(),
            grants,
            loading: tokio::sync::Mutex::default(),
        }
    }

    pub(super) async fn load(&self, console: &Console, host: &Host) -> Result {
        let _loading = self.loading.lock().await;
        for source in &self.sources {
            source.load(console, host, &self.grants).await?;
        }
        Ok(())
    }

    /// Whether a plugin has changed and then stayed the same since the last check, as it does when a
    /// build has finished writing.
    pub(super) fn has_settled_change(&self) -> bool {
        let is_due = |source: &&Source| {
            let now = source.stamp();
            source.seen.replace(now.clone()) == now && now != *source.tried.borrow()
        };
        self.sources.iter().filter(is_due).count() > 0
    }

    /// A version that does not load is reported, and the one before it stays.
    pub(super) async fn reload_changed(&self, console: &Console, host: &Host) {
        let _loading = self.loading.lock().await;
        for source in self.sources.iter().filter(|it| it.stamp() != *it.tried.borrow()) {
            if let Err(Failure::Error { error, .. }) =
                source.load(console, host, &self.grants).await
            {
                console.warn(&format!("{} did not reload: {error}", source.path.display()));
            }
        }
    }

    pub(super) fn ids(&self) -> Vec<PluginId> {
        let id = |source: &Source| Some(source.plugin.borrow().as_ref()?.id().clone());
        self.sources.iter().filter_map(id).collect()
    }

    /// The plugin that has `command`, and its name there. The host gives commands to installed
    /// plugins only.
    pub(super) async fn holder(
        &self,
        host: &Host,
        command: &str,
    ) -> Result<Option<(PluginInfo, String)>> {
        let name = command.trim_start_matches('/').to_lowercase();
        for id in self.ids() {
            // An extension that was just reloaded has yet to register its commands.
            host.tools().await?;
            let plugin = host.plugin(&id)?;
            if plugin.commands().any(|command| command == name)
                || host.tools_of(&id)?.iter().any(|tool| tool.name == name)
            {
                return Ok(Some((plugin, name)));
            }
        }
        Ok(None)
    }
}

impl Source {
    async fn load(&self, console: &Console, host: &Host, grants: &GrantFlags) -> Result {
        let (binary, stamp) = (self.binary(), self.stamp());
        let loaded = async { Draft::open(&self.path, console)?.load(host).await }.await;
        self.tried.replace(stamp);
        let plugin = loaded?;
        let old = self.plugin.replace(Some(plugin.clone()));
        if self.binary() != binary {
            self.tried.replace(self.stamp());
        }
        let (manifest, verb) = (plugin.manifest(), old.as_ref().map_or("Loaded", |_| "Reloaded"));
        if let Some(old) = old.filter(|old| old.id() != plugin.id()) {
            host.uninstall(old.id()).await?;
        }
        host.grant_temporarily(plugin.id(), grants.select(&manifest.id, &declared(&plugin))?)?;
        let text =
            format!("{verb} {} {} from {}", manifest.id, manifest.version, self.path.display());
        console.note(&console.stderr().lines(style::FAINT, &text).join("\n"));
        Ok(())
    }

    fn binary(&self) -> String {
        let plugin = self.plugin.borrow();
        let named = plugin.as_ref().and_then(|plugin| plugin.manifest().wasm_path.as_deref());
        named.unwrap_or("plugin.wasm").replace('\\', "/")
    }

    fn stamp(&self) -> Stamp {
        let files = ["plugin.json", "plugin.wat", &self.binary()].map(|name| self.path.join(name));
        let stamp = |path: PathBuf| {
            let file = path.metadata().ok().filter(|metadata| metadata.is_file())?;
            Some((path, file.modified().ok()?, file.len()))
        };
        let all = files.into_iter().chain([self.path.clone()]).chain(interpreted_files(&self.path));
        all.filter_map(stamp).collect()
    }
}
