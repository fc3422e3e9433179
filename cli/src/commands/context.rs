//! What every command starts from, and how it finds the plugin that was named.

use std::path::{Path, PathBuf, is_separator};

use chattree_assistant::remedies::{self, Remedies};
use chattree_home::{Home, OpenOptions};
use chattree_host::providers::Providers;
use chattree_host::{
    Capability, Error, ErrorKind, Host, Output, PluginInfo, Runtime, Session, Source,
};
use chattree_server::wire;
use jiff::tz::TimeZone;

use crate::authoring::{Draft, interpreted_files};
use crate::failure::{Failure, Result, labelled};
use crate::terminal::{Console, output, shell, style};

/// Enough for the heaviest component beside a few calls that it sets off.
const ONE_SHOT_SLOTS: u32 = 32;
/// Enough for it beside the plugins that a scenario adds.
const SCENARIO_SLOTS: u32 = 64;

pub(crate) struct Context {
    home_flag: Option<PathBuf>,
    pub(crate) console: Console,
}

impl Context {
    pub(super) fn new(home_flag: Option<PathBuf>, console: Console) -> Self {
        Self { home_flag, console }
    }

    pub(super) fn home(&self) -> Result<Home> {
        Ok(self.home_flag.as_ref().map_or_else(Home::find, Home::at)?)
    }

    /// The home's folder, for a command that must work whatever is in it.
    pub(super) fn home_path(&self) -> Result<PathBuf> {
        Ok(self.home_flag.clone().map_or_else(Home::default_path, Ok)?)
    }

    /// A host for a command that asks nobody anything.
    pub(super) fn host(&self) -> Result<Host> {
        self.host_with(|providers| providers)
    }

    /// A host for a command that exits soon, whose small pool is quick to set up. `add` adds the
    /// providers that depend on the command: who gives consent, and who picks files.
    pub(super) fn host_with(
        &self,
        add: impl FnOnce(Providers) -> Providers + Send,
    ) -> Result<Host> {
        let small = Runtime::builder().call_slots(ONE_SHOT_SLOTS).extension_slots(ONE_SHOT_SLOTS);
        Ok(self
            .home()?
            .open_with(OpenOptions::new().runtime(small).providers(add))?
            .with_json_text())
    }

    /// A runtime for temporary homes. It uses only the code cache of the user's home, and works without.
    pub(super) fn runtime_without_home(&self) -> Result<Runtime> {
        let mut runtime =
            Runtime::builder().call_slots(SCENARIO_SLOTS).extension_slots(SCENARIO_SLOTS);
        if let Ok(home) = self.home() {
            runtime = runtime.cache_dir(home.cache_dir());
        }
        Ok(runtime.build()?)
    }

    /// The zone in which to show times.
    pub(super) fn time_zone(&self) -> Result<TimeZone> {
        let configured = self.home()?.time_zone().and_then(|name| TimeZone::get(name).ok());
        Ok(configured.unwrap_or_else(TimeZone::system))
    }

    /// The name by which the host knows `plugin`: a path is loaded with its author's latest edits, and
    /// anything else stays as it is.
    pub(super) async fn resolve_to_run(&self, host: &Host, plugin: &str) -> Result<String> {
        if !is_path(host, plugin) {
            return Ok(plugin.to_owned());
        }
        let draft = Draft::open(existing(Path::new(plugin))?, &self.console)?;
        let loaded = self.console.busy(&format!("Compiling {plugin}"), draft.load(host)).await?;
        Ok(loaded.id().to_string())
    }

    /// As [`Self::resolve_to_run`], but edits that do not load leave the plugin as it was built.
    pub(super) async fn resolve(&self, host: &Host, plugin: &str) -> Result<String> {
        let failure = match self.resolve_to_run(host, plugin).await {
            Err(failure) if interpreted_files(Path::new(plugin)).next().is_some() => failure,
            resolved => return resolved,
        };
        let built = host.load(plugin).await.map_err(|_| failure)?;
        self.console.warn(&format!("{plugin} is used as built, since its edits do not load"));
        Ok(built.id().to_string())
    }

    pub(super) async fn plugin(&self, host: &Host, plugin: &str) -> Result<PluginInfo> {
        Ok(host.plugin(&self.resolve(host, plugin).await?)?)
    }

    /// A command line for the user to paste, which acts on the same home.
    pub(super) fn suggest(&self, verb: &str, plugin: &PluginInfo, rest: &[&str]) -> String {
        self.command_line(&[&[verb, &label(plugin)], rest].concat())
    }

    /// As [`Self::suggest`], for any arguments.
    pub(crate) fn command_line(&self, arguments: &[&str]) -> String {
        let home = self.home_flag.as_deref().map(Path::to_string_lossy);
        let mut words = [&["chattree"], arguments].concat();
        words.extend(home.iter().flat_map(|home| ["--home", home]));
        words.into_iter().map(shell::quote).collect::<Vec<_>>().join(" ")
    }

    /// Prints a call's result, its files, and what it was denied.
    pub(crate) fn show_result(&self, result: &Output, plugin: &PluginInfo) -> Result {
        let console = &self.console;
        console.result(&wire::Output::from(result), |screen| output::render(screen, result))?;
        self.list_files(result);
        self.warn_of_denials(&result.denied_capabilities, plugin);
        Ok(())
    }

    pub(crate) fn list_files(&self, result: &Output) {
        for file in result.files.iter().filter(|_| !self.console.is_json()) {
            self.console.note(&output::attachment(self.console.stderr(), file));
        }
    }

    /// Adds the command that would let a refused call of `plugin` through.
    pub(crate) fn with_remedy(&self, error: Error, plugin: &PluginInfo) -> Failure {
        Failure::Error { hint: remedies::hint(&error, plugin, self), error }
    }

    pub(crate) fn warn_of_denials(&self, denied: &[Capability], plugin: &PluginInfo) {
        if let Some(notice) = remedies::denial_notice(denied, plugin, self) {
            self.console.note(&labelled(self.console.stderr(), style::WARNING, "warning", &notice));
        }
    }
}

impl Remedies for Context {
    fn grant(&self, plugin: &PluginInfo, capabilities: &[&str]) -> String {
        format!("to allow it, run: {}", self.suggest("grant", plugin, capabilities))
    }

    fn enable(&self, plugin: &PluginInfo) -> Option<String> {
        Some(format!("run: {}", self.suggest("enable", plugin, &[])))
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
        Ok(false) if Source::is_address(&path.to_string_lossy()) => {
            Err(Failure::usage("this takes a path, not an address; install the plugin first"))
        }
        Ok(false) => Err(Failure::new(
            ErrorKind::NotFound,
            format!("there is no plugin folder, package or binary at {}", path.display()),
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
        || path
            .extension()
            .is_some_and(|extension| extension == "chattree-plugin" || extension == "wasm");
    looks_like_one && host.plugin(plugin).is_err_and(|error| error.kind() == ErrorKind::NotFound)
}
