//! Keeps a call's write from overwriting what another call wrote since this one read it.

use super::Result;
use super::settings::SettingStore;
use crate::caller::{Fingerprint, Read};
use crate::manifest::Setting;
use crate::registry::Plugin;
use crate::store::Writer;
use crate::{Caller, ServiceError};

/// The host calls that leave no trace, and wait for no server or person. Any other, a write to storage
/// apart, means that its call cannot be run again.
const PURE_READS: [&str; 17] = [
    "core.get_manifest",
    "core.get_session",
    "core.now",
    "core.random_bytes",
    "storage.get",
    "storage.has",
    "storage.keys",
    "settings.get_all",
    "context.read",
    "context.history",
    "database.query",
    "database.tables",
    "edits.get",
    "files.read",
    "scheduler.list_tasks",
    "scheduler.status",
    "ui.validate",
];
const WRITES: [&str; 4] =
    ["storage.set", "storage.delete", "storage.compare_and_set", "settings.set"];

/// Whether a function of the contract is neither a pure read nor a write to storage.
pub(super) const fn is_other_effect(function: &str) -> bool {
    const fn has(list: &[&str], name: &str) -> bool {
        match list {
            [] => false,
            [first, rest @ ..] => first.eq_ignore_ascii_case(name) || has(rest, name),
        }
    }
    !has(&PURE_READS, function) && !has(&WRITES, function)
}

impl SettingStore {
    /// What `storage.get` gives: the entry, or the setting that the key names.
    #[inline]
    pub(super) fn text(&self, plugin: &Plugin, key: &str) -> Result<Option<String>> {
        match plugin.manifest.setting(key) {
            Some(setting) => Ok(self.get(plugin, setting)?.as_ref().map(Setting::text)),
            None => Ok(self.store.entry(&plugin.id, key)?),
        }
    }

    /// The write lock, for a call to change its storage or settings. At a fresh call's first effect it
    /// also takes the plugin's update lock, and fails if the call has to run again.
    pub(super) fn writer_for(&self, caller: &Caller) -> Result<Writer<'_>> {
        let (reads, plugin) = (caller.reads(), caller.plugin());
        let writer = || self.store.blocking_writer_within(|| caller.time_left());
        let Some(seen) = reads.before_first_write() else { return Ok(writer()?) };
        let run_again = || {
            reads.run_again();
            ServiceError::Failed("another call changed the storage first".into())
        };
        if !reads.has_lock() {
            reads.hold(self.store.try_lock_updates(&plugin.id)?.ok_or_else(run_again)?);
            if seen.is_incomplete {
                return Err(run_again());
            }
        }
        // Compared under the write lock, since a call that has had other effects takes no update lock.
        let writer = writer()?;
        for (read, fingerprint) in seen.iter() {
            let now = match read {
                Read::Entry(key) => Fingerprint::of(&self.text(plugin, key)?),
                Read::Keys => Fingerprint::of(&self.store.entry_keys(&plugin.id)?),
                Read::Settings => Fingerprint::of(&self.merged(plugin)?.to_string()),
            };
            if now != fingerprint || seen.has_changed {
                return Err(run_again());
            }
        }
        Ok(writer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_function_exists() {
        for name in PURE_READS.into_iter().chain(WRITES) {
            assert!(crate::services::operations().any(|it| it.name == name), "{name}");
        }
    }
}
