//! What every command starts from, and how it finds the plugin that was named.

use std::path::{Path, PathBuf, is_separator};

use chattree_host::providers::Providers;
use chattree_host::{Capability, Error, ErrorKind, Host, PluginInfo, Session};

use crate::denials;
use crate::failure::{Failure, Result, labelled};
use crate::home::Home;
use crate::terminal::{Console, escape, style};

pub(crate) struct Context {
    home_flag: Option<PathBuf>,
    pub(crate) console: Console,
}

impl Context {
    pub(super) fn new(home_flag: Option<PathBuf>, console: Console) -> Self {
        Self { home_flag, console }
    }

    pub(super) fn home(&self) -> Result<Home> {
        Home::locate(self.home_flag.as_deref())
    }

    /// A host for a command that asks nobody anything.
    pub(super) fn host(&self) -> Result<Host> {
        self.home()?.open(Providers::new())
    }

    /// The name by which the host knows `plugin`: a path is loaded, and anything else stays as it is.
    pub(super) async fn resolve(&self, host: &Host, plugin: &str) -> Result<String> {
        if !is_path(host, plugin) {
            return Ok(plugin.to_owned());
        }
        let loading = host.load(existing(Path::new(plugin))?);
        Ok(self.console.busy(&format!("Compiling {plugin}"), loading).await?.id().to_string())
    }

    pub(super) async fn plugin(&self, host: &Host, plugin: &str) -> Result<PluginInfo> {
        Ok(host.plugin(&self.resolve(host, plugin).await?)?)
    }

    /// A command line for the user to paste, which acts on the same home.
    pub(super) fn suggest(&self, verb: &str, plugin: &PluginInfo, rest: &[&str]) -> String {
        let home = self.home_flag.as_deref().map(Path::to_string_lossy);
        let name = label(plugin);
        let mut words = vec!["chattree"];
        words.extend([verb, &name].iter().chain(rest));
        words.extend(home.iter().flat_map(|home| ["--home", home]));
        words.into_iter().map(escape::shell_word).collect::<Vec<_>>().join(" ")
    }

    /// Adds the command that would let a refused call of `plugin` through.
    pub(crate) fn with_remedy(&self, error: Error, plugin: &PluginInfo) -> Failure {
        let hint = if error.kind() == ErrorKind::Disabled {
            Some(format!("run: {}", self.suggest("enable", plugin, &[])))
        } else if let Some(denial) = error.denial() {
            let mut missing = denials::names(error.denied_capabilities());
            missing.extend(denial.missing_capabilities.iter().map(String::as_str));
            missing.sort_unstable();
            missing.dedup();
            (!missing.is_empty()).then(|| self.granting(&missing, plugin))
        } else {
            self.denial_notice(error.denied_capabilities(), plugin)
        };
        Failure::Error { error, hint }
    }

    /// Says what a call of `plugin` was denied, if anything, and how to grant it.
    pub(crate) fn denial_notice(
        &self,
        denied: &[Capability],
        plugin: &PluginInfo,
    ) -> Option<String> {
        denials::notice(denied, |missing| self.granting(missing, plugin))
    }

    pub(crate) fn warn_of_denials(&self, denied: &[Capability], plugin: &PluginInfo) {
        if let Some(notice) = self.denial_notice(denied, plugin) {
            self.console.note(&labelled(self.console.stderr(), style::WARNING, "warning", &notice));
        }
    }

    fn granting(&self, missing: &[&str], plugin: &PluginInfo) -> String {
        denials::remedy(missing, plugin, |declared| {
            format!("to allow it, run: {}", self.suggest("grant", plugin, declared))
        })
    }
}

/// A conversation in this terminal and folder.
pub(crate) fn session(id: &str, language: Option<&str>) -> Session {
    let mut session = Session::new(id).with_channel("cli");
    if let Some(code) = language {
        session = session.with_language(code);
    }
    if let Ok(folder) = std::env::current_dir() {
        session = session.with_working_dir(folder.to_string_lossy());
    }
    session
}

/// What a person calls a plugin: its path if it runs from one, or else its id.
pub(super) fn label(plugin: &PluginInfo) -> String {
    plugin.path().map_or_else(|| plugin.id().to_string(), |path| path.display().to_string())
}

pub(super) fn existing(path: &Path) -> Result<&Path> {
    match path.try_exists() {
        Ok(false) => Err(Failure::new(
            ErrorKind::NotFound,
            format!("there is no plugin folder or package at {}", path.display()),
        )),
        _ => Ok(path),
    }
}

/// `hello` and `/hello` could be either, and what is installed wins: a folder that happens to lie
/// here must not take over a command.
fn is_path(host: &Host, plugin: &str) -> bool {
    let (name, path) = (plugin.strip_prefix('/').unwrap_or(plugin), Path::new(plugin));
    if name.contains(is_separator) || name.starts_with('.') {
        return true;
    }
    let looks_like_one = path.is_file()
        || path.join("plugin.json").exists()
        || path.extension().is_some_and(|extension| extension == "chattree-plugin");
    looks_like_one && host.plugin(plugin).is_err_and(|error| error.kind() == ErrorKind::NotFound)
}
