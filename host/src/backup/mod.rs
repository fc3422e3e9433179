//! Backs a home up into one file, and restores it from that.
//!
//! ```
//! use chattree_host::backup::{self, BackupOptions, RestoreOptions};
//!
//! # let folder = tempfile::tempdir()?;
//! # let [home, file, elsewhere] = ["home", "home.zip", "new"].map(|name| folder.path().join(name));
//! # let _host = chattree_host::Host::builder(&home).build()?;
//! backup::create(&home, &file, BackupOptions::new())?; // while hosts use the home
//! backup::restore(&file, &elsewhere, RestoreOptions::new())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Both block on the disk, so call them from `spawn_blocking` in async code.

mod contents;
mod pack;
mod scratch;
mod unpack;

use std::io;
use std::path::Path;

pub(crate) use pack::FromServer;

use crate::store::layout::{KEY, PLUGINS, STATE};
use crate::store::{HomeLock, StoreError, replacement};
use crate::{Error, ErrorKind, Result};

/// How [`create`] backs up.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct BackupOptions {
    with_key: bool,
}

impl BackupOptions {
    /// Leaves out `secret.key` and `api.token`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Includes the secret key and the API token. Whoever has the file can then read every secret.
    pub fn with_key(self, with_key: bool) -> Self {
        Self { with_key }
    }
}

/// How [`restore`] restores.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct RestoreOptions {
    force: bool,
    max_bytes: u64,
}

impl Default for RestoreOptions {
    fn default() -> Self {
        Self { force: false, max_bytes: 16 << 30 }
    }
}

impl RestoreOptions {
    /// Takes only a home that is empty or missing, and a backup that unpacks to 16 GiB at most.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces what the home holds. Its key and token stay, unless the backup has its own.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// Sets the most that the backup may unpack to.
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }
}

/// What a backup holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// Installed plugins.
    pub plugins: usize,
    /// The size of its files, unpacked.
    pub bytes: u64,
    /// Whether it has the secret key.
    pub has_key: bool,
    /// Secrets, which open only with the key that the home had.
    pub secrets: usize,
}

/// Writes all of `home` but its compiled code to `file`, a ZIP archive that only this user can read.
/// The file is replaced whole or not at all. The home is not changed, nor brought to a newer format.
///
/// The homes of its [users](crate::users) are included, one after another.
///
/// Other processes may go on writing. Each plugin's storage, database and files are those of one moment.
pub fn create(
    home: impl AsRef<Path>,
    file: impl AsRef<Path>,
    options: BackupOptions,
) -> Result<Summary> {
    let (home, file) = (home.as_ref(), file.as_ref());
    pack::pack(home, file, options, None).map_err(|error| {
        Error::from(error).map_message(|why| {
            format!("{} cannot be backed up to {}: {why}", home.display(), file.display())
        })
    })
}

/// Makes `home` what it was when `file` was made, wholly or not at all. The backup is checked before the
/// home is touched, and a home that any host has open is refused.
///
/// A backup holds plugins, their grants and `config.toml`, so restore only one that you trust.
pub fn restore(
    file: impl AsRef<Path>,
    home: impl AsRef<Path>,
    options: RestoreOptions,
) -> Result<Summary> {
    let (home, file) = (home.as_ref(), file.as_ref());
    unpack::unpack(file, home, options, |_| true).map_err(|error| {
        Error::from(error).map_message(|why| {
            format!("{} cannot be restored to {}: {why}", file.display(), home.display())
        })
    })
}

/// Completes a restore that was killed after its point of no return, if there is one. Opening a host
/// does this too; call it first if you read files of your own from the home.
pub fn finish_restore(home: impl AsRef<Path>) -> Result<()> {
    let home = home.as_ref();
    if replacement::is_unfinished(home) {
        HomeLock::shared(home)?;
    }
    Ok(())
}

/// As [`create`], for the home of a server's user.
pub(crate) fn export(home: &Path, file: &Path, server: FromServer<'_>) -> Result<Summary> {
    Ok(pack::pack(home, file, BackupOptions::new(), Some(server))?)
}

/// As [`restore`], with only the state, the plugins' folders and the key.
pub(crate) fn import(file: &Path, home: &Path, max_bytes: u64) -> Result<Summary> {
    let wanted = |name: &str| {
        matches!((name, name.split_once('/')), (STATE | KEY, _) | (_, Some((PLUGINS, _))))
    };
    Ok(unpack::unpack(file, home, RestoreOptions::new().max_bytes(max_bytes), wanted)?)
}

fn refusal(kind: ErrorKind, message: impl Into<String>) -> StoreError {
    Error::new(kind, message).into()
}

/// Fails if `file` would be in `home`, where a backup would hold the last one and a restore delete it.
fn require_outside(file: &Path, home: &Path) -> Result<(), StoreError> {
    match folder_of(file).canonicalize()?.starts_with(home.canonicalize()?) {
        true => {
            Err(refusal(ErrorKind::Usage, "the file is inside the home; keep it somewhere else"))
        }
        false => Ok(()),
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn is_missing(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotFound
}
