//! The home's lock files. They need no leases: the system frees a killed process's locks at once.

use std::fs::{File, TryLockError};
use std::path::Path;

use super::{Result, Store, open_shared};
use crate::{PluginId, ServiceError};

/// Holds a lock until it is dropped.
pub(crate) struct FileLock(File);

impl Drop for FileLock {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is being started shares the descriptor.
        let _ = self.0.unlock();
    }
}

impl FileLock {
    fn wait(path: &Path) -> Result<Self> {
        let file = open_shared(path)?;
        file.lock()?;
        Ok(Self(file))
    }

    fn try_take(path: &Path) -> Result<Option<Self>> {
        let file = open_shared(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }
}

/// Blocks until no other process is changing the home's format.
pub(super) fn lock_migration(home: &Path) -> Result<FileLock> {
    FileLock::wait(&home.join("migration.lock"))
}

impl Store {
    /// Blocks until no other process is making the plugin's `installed` or `updated` call.
    pub(crate) fn lock_lifecycle(&self, plugin: &PluginId) -> Result<FileLock> {
        let folder = self.plugin_folder(plugin);
        self.create_folder(&folder)?;
        FileLock::wait(&folder.join("lifecycle.lock"))
    }

    /// The right to make a plugin's deliveries, unless another has it.
    pub(crate) fn try_lock_deliveries(&self, plugin: &PluginId) -> Result<Option<FileLock>> {
        let folder = self.plugin_folder(plugin);
        self.create_folder(&folder)?;
        FileLock::try_take(&folder.join("delivery.lock"))
    }

    pub(super) fn try_lock_update_file(&self, plugin: &PluginId) -> Result<Option<FileLock>> {
        let folder = self.plugin_folder(plugin);
        let take = || FileLock::try_take(&folder.join("update.lock"));
        take().or_else(|_| {
            // A call that outlives a purge must not bring the folder back.
            if self.data_owner(plugin)?.is_none() {
                return Err(ServiceError::Failed(
                    "the plugin was uninstalled during this call".into(),
                )
                .into());
            }
            self.create_folder(&folder).and_then(|()| take())
        })
    }

    /// The right to run extensions' channels and cron jobs, unless another has it.
    pub(crate) fn try_lock_leader(&self) -> Result<Option<FileLock>> {
        FileLock::try_take(&self.home.join("leader.lock"))
    }
}
