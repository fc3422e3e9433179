//! The folder in which a backup is written, beside its file so that renaming it is atomic.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::base::create_private_file;

const PREFIX: &str = ".chattree-backup-";
/// Locked for as long as its backup runs.
const DRAFT: &str = "draft";

/// Removed when it is dropped.
pub(super) struct Scratch(TempDir);

impl Scratch {
    /// Gives the folder, and the file to write the archive to.
    pub(super) fn create(parent: &Path) -> io::Result<(Self, File)> {
        remove_abandoned(parent);
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let scratch = Self(builder.prefix(PREFIX).tempdir_in(parent)?);
        #[cfg(windows)]
        if let Err(error) = crate::base::acl::restrict(scratch.0.path()) {
            // A network share seldom lets its users change who has access.
            tracing::warn!("whoever can read {} can read the backup: {error}", parent.display());
        }
        // It gets its name only once it is locked, or another backup could take it for abandoned.
        let draft = create_private_file(&scratch.spare())?;
        // Where files cannot be locked, none is taken for abandoned either.
        let _ = draft.lock();
        fs::rename(scratch.spare(), scratch.draft())?;
        Ok((scratch, draft))
    }

    pub(super) fn draft(&self) -> PathBuf {
        self.0.path().join(DRAFT)
    }

    /// A path that is free, for one copy of a database at a time.
    pub(super) fn spare(&self) -> PathBuf {
        self.0.path().join("spare")
    }
}

/// Removes what killed backups have left. It is only tidying, so failures are ignored.
fn remove_abandoned(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_abandoned = || {
            let draft = File::options().write(true).open(entry.path().join(DRAFT));
            draft.is_ok_and(|draft| draft.try_lock().is_ok())
        };
        if entry.file_name().to_string_lossy().starts_with(PREFIX) && is_abandoned() {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
