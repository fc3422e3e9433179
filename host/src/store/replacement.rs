//! Replaces a home's contents with those of a backup, so that a kill at any moment leaves the old home
//! or the new one.
//!
//! The folder itself cannot be swapped, since it may be a mount point. So the new contents are put in a
//! folder inside it, whose name tells how far things have come:
//!
//! | Name | The home | Next |
//! |---|---|---|
//! | `restore.partial` | Old, and whole | Unpack; after a kill, delete |
//! | `restore.ready` | Old, and being moved to `restore.old` | Move the rest; if one cannot be, move all back |
//! | `restore.moving` | New, and being moved in | Move the rest, and delete `restore.old` |
//!
//! From `restore.ready` on, whoever opens the home first carries on.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::layout::{
    self, CONFIG, PLUGINS, RESTORE_MOVING, RESTORE_OLD, RESTORE_PARTIAL, RESTORE_READY, STATE,
    USERS,
};
use super::{HomeLock, Result};
use crate::base::{create_home, create_private_dir, sync_folder};

/// Keeps the home to itself. Dropping it before [`Self::commit`] leaves the home as it was.
pub(crate) struct Replacement<'a> {
    home: &'a Path,
    is_new: bool,
    _lock: HomeLock,
}

impl<'a> Replacement<'a> {
    pub(crate) fn begin(home: &'a Path) -> Result<Self> {
        let is_new = !home.exists();
        create_home(home)?;
        let replacement = Self { _lock: HomeLock::exclusive(home)?, home, is_new };
        finish(home)?;
        remove(&replacement.staging())?;
        remove(&home.join(RESTORE_OLD))?;
        Ok(replacement)
    }

    /// Where the new contents go.
    pub(crate) fn staging(&self) -> PathBuf {
        self.home.join(RESTORE_PARTIAL)
    }

    /// All that is staged must have been synced to the disk.
    pub(crate) fn commit(self) -> Result<()> {
        advance(self.home, RESTORE_PARTIAL, RESTORE_READY)?;
        Ok(finish(self.home)?)
    }
}

impl Drop for Replacement<'_> {
    fn drop(&mut self) {
        // What cannot be removed now is removed by the next restore.
        let _ = remove(&self.staging());
        if self.is_new {
            // This fails, as it should, if anything has been restored.
            let _ = fs::remove_dir(self.home);
        }
    }
}

pub(crate) fn is_unfinished(home: &Path) -> bool {
    home.join(RESTORE_READY).exists() || home.join(RESTORE_MOVING).exists()
}

/// Call this while holding the home exclusively.
pub(super) fn finish(home: &Path) -> io::Result<()> {
    let (moving, old) = (home.join(RESTORE_MOVING), home.join(RESTORE_OLD));
    if home.join(RESTORE_READY).exists() {
        create_private_dir(&old)?;
        // A mount point or a folder that is read-only cannot be moved.
        if let Err(error) = move_old_away(home, &old) {
            move_all(&old, home)?;
            advance(home, RESTORE_READY, RESTORE_PARTIAL)?;
            return Err(error);
        }
        advance(home, RESTORE_READY, RESTORE_MOVING)?;
    }
    if moving.exists() {
        move_all(&moving, home)?;
        if let Err(error) = remove(&old) {
            tracing::warn!("the home is restored, but some of its old files are left: {error}");
        }
    }
    Ok(())
}

/// Moves the host's own files, and those of the user's that the backup has too.
fn move_old_away(home: &Path, old: &Path) -> io::Result<()> {
    for name in names_in(home)? {
        let is_ours = name.to_str().is_some_and(|name| {
            [STATE, PLUGINS, USERS, CONFIG].contains(&name) || layout::is_log_of_database(name)
        });
        if is_ours || home.join(RESTORE_READY).join(&name).exists() {
            rename(&home.join(&name), &old.join(&name))?;
        }
    }
    Ok(())
}

/// Moves all that is in the folder `from` into `to`, and removes `from`.
fn move_all(from: &Path, to: &Path) -> io::Result<()> {
    for name in names_in(from)? {
        rename(&from.join(&name), &to.join(&name))?;
    }
    sync_folder(to)?;
    fs::remove_dir(from)
}

fn names_in(folder: &Path) -> io::Result<Vec<OsString>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect()
}

fn rename(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to).map_err(|error| about(from, "moved", &error))
}

fn about(path: &Path, action: &str, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{} cannot be {action}: {error}", path.display()))
}

/// Syncs on both sides, so that a power loss cannot reorder the steps.
fn advance(home: &Path, from: &str, to: &str) -> io::Result<()> {
    sync_folder(home)?;
    fs::rename(home.join(from), home.join(to))?;
    sync_folder(home)
}

/// Removes a file, a link or a whole folder, if it is there.
fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
    .map_err(|error| about(path, "removed", &error))
}
