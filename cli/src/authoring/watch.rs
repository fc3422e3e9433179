//! Waits for a change to a plugin's sources.

use std::path::{Path, PathBuf};
use std::time::Duration;

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::mpsc;

use super::project::MANIFEST;
use super::{Toolchain, sources};
use crate::failure::{Failure, Result};

/// Editors save in several steps, and formatters touch many files.
const QUIET: Duration = Duration::from_millis(150);
/// A list of sources, rather than of outputs, so that a log in the folder cannot set off a loop.
const SOURCES: [&str; 9] = ["js", "json", "mjs", "py", "rs", "toml", "ts", "wat", "wit"];

pub(crate) struct Watch {
    folder: PathBuf,
    watcher: RecommendedWatcher,
    changes: mpsc::UnboundedReceiver<PathBuf>,
}

impl Watch {
    /// Collects changes from now on, so that none is missed during a build.
    pub(crate) fn start(folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize().map_err(|error| unwatchable(error.into()))?;
        let (sender, changes) = mpsc::unbounded_channel();
        let collect = move |event: notify::Result<Event>| {
            let changed = event.into_iter().filter(|event| !event.kind.is_access());
            // The receiver goes only when the command ends.
            let _ = changed.flat_map(|event| event.paths).try_for_each(|path| sender.send(path));
        };
        let mut watcher = notify::recommended_watcher(collect).map_err(unwatchable)?;
        watcher.watch(&folder, RecursiveMode::NonRecursive).map_err(unwatchable)?;
        let entries = folder.read_dir().map_err(|error| unwatchable(error.into()))?;
        let mut watch = Self { folder, watcher, changes };
        for entry in entries.flatten() {
            watch.add_if_subfolder(&entry.path())?;
        }
        Ok(watch)
    }

    /// Returns once a source has changed. A build that succeeds writes the manifest itself, so that
    /// counts only `after_failure`.
    pub(crate) async fn changed(&mut self, after_failure: bool) -> Result {
        let mut is_due = false;
        loop {
            let patience = if is_due { QUIET } else { Duration::MAX };
            let Ok(change) = tokio::time::timeout(patience, self.changes.recv()).await else {
                return Ok(());
            };
            let path = change.ok_or_else(|| Failure::usage("the folder is no longer watched"))?;
            is_due |= match path == self.folder.join(MANIFEST) {
                true => after_failure,
                false => self.add_if_subfolder(&path)? || self.is_source(&path),
            };
        }
    }

    fn add_if_subfolder(&mut self, path: &Path) -> Result<bool> {
        let is_subfolder =
            path.parent() == Some(&self.folder) && !self.is_skipped(path) && path.is_dir();
        if is_subfolder {
            match self.watcher.watch(path, RecursiveMode::Recursive) {
                Err(error) if path.exists() => return Err(unwatchable(error)),
                _ => {}
            }
        }
        Ok(is_subfolder)
    }

    fn is_source(&self, path: &Path) -> bool {
        let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default();
        let is_input = || match Toolchain::of(&self.folder) {
            Some(toolchain) => toolchain.role_of(&self.relative(path).to_string_lossy()).is_some(),
            None => extension == "wasm",
        };
        !self.is_skipped(path) && (SOURCES.contains(&extension) || is_input())
    }

    fn is_skipped(&self, path: &Path) -> bool {
        sources::is_skipped(self.relative(path))
    }

    fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.folder).unwrap_or(path)
    }
}

fn unwatchable(error: notify::Error) -> Failure {
    Failure::usage(format!("the folder cannot be watched ({error}); build without --watch"))
}
