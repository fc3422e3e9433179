//! The home's lock files. They need no leases: the system frees a killed process's locks at once.

use std::fs::{File, TryLockError};
use std::path::Path;

use super::{Result, Store, open_shared};
use crate::PluginId;
use crate::base::create_private_dir;

/// Holds a lock until it is dropped.
pub(crate) struct FileLock {
    _file: File,
}

impl FileLock {
    fn wait(path: &Path) -> Result<Self> {
        let file = open_shared(path)?;
        file.lock()?;
        Ok(Self { _file: file })
    }

    fn try_take(path: &Path) -> Result<Option<Self>> {
        let file = open_shared(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { _file: file })),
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
        create_private_dir(&folder)?;
        FileLock::wait(&folder.join("lifecycle.lock"))
    }

    /// The right to make a plugin's deliveries, unless another has it.
    pub(crate) fn try_lock_deliveries(&self, plugin: &PluginId) -> Result<Option<FileLock>> {
        let folder = self.plugin_folder(plugin);
        create_private_dir(&folder)?;
        FileLock::try_take(&folder.join("delivery.lock"))
    }

    /// The right to run extensions' channels and cron jobs, unless another has it.
    pub(crate) fn try_lock_leader(&self) -> Result<Option<FileLock>> {
        FileLock::try_take(&self.home.join("leader.lock"))
    }
}
