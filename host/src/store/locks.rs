//! The home's lock files. They need no leases: the system frees a killed process's locks at once.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use super::{Result, Store, layout, open_shared};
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
        Self::try_lock(open_shared(path)?)
    }

    fn try_lock(file: File) -> Result<Option<Self>> {
        Self::if_taken(file.try_lock(), file)
    }

    fn if_taken(outcome: Result<(), TryLockError>, file: File) -> Result<Option<Self>> {
        match outcome {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }
}

/// What stands for a whole folder. On Unix that is the folder itself, which takes no space and cannot be
/// tidied away while it is locked.
pub(super) fn open_to_lock_folder(folder: &Path) -> io::Result<File> {
    if cfg!(unix) { File::open(folder) } else { open_shared(&folder.join(layout::FOLDER_LOCK)) }
}

/// Blocks until no other process is changing the home's format.
pub(super) fn lock_migration(home: &Path) -> Result<FileLock> {
    FileLock::wait(&home.join(layout::MIGRATION_LOCK))
}

impl Store {
    /// Blocks until no other process is making the plugin's `installed` or `updated` call.
    pub(crate) fn lock_lifecycle(&self, plugin: &PluginId) -> Result<FileLock> {
        let folder = self.plugin_folder(plugin);
        self.create_folder(&folder)?;
        FileLock::wait(&folder.join(layout::LIFECYCLE_LOCK))
    }

    /// The right to make a plugin's deliveries, unless another has it.
    pub(crate) fn try_lock_deliveries(&self, plugin: &PluginId) -> Result<Option<FileLock>> {
        let folder = self.plugin_folder(plugin);
        self.create_folder(&folder)?;
        FileLock::try_take(&folder.join(layout::DELIVERY_LOCK))
    }

    /// The right to write to a plugin's granted folders, which its sandboxes share. Whoever has it
    /// `alone` knows that none of them is writing.
    pub(crate) fn try_lock_writers(
        &self,
        plugin: &PluginId,
        alone: bool,
    ) -> Result<Option<FileLock>> {
        let folder = self.plugin_folder(plugin);
        self.create_folder(&folder)?;
        let file = open_shared(&folder.join(layout::WRITERS_LOCK))?;
        FileLock::if_taken(if alone { file.try_lock() } else { file.try_lock_shared() }, file)
    }

    pub(super) fn try_lock_update_file(&self, plugin: &PluginId) -> Result<Option<FileLock>> {
        let folder = self.plugin_folder(plugin);
        let take = || FileLock::try_lock(open_to_lock_folder(&folder)?);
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

    /// The right to open the homes of this home's users, unless another has it.
    pub(crate) fn try_lock_users(&self) -> Result<Option<FileLock>> {
        FileLock::try_take(&self.home.join(layout::USERS_LOCK))
    }

    /// The right to run extensions' channels and cron jobs, unless another has it.
    pub(crate) fn try_lock_leader(&self) -> Result<Option<FileLock>> {
        FileLock::try_take(&self.home.join(layout::LEADER_LOCK))
    }
}
