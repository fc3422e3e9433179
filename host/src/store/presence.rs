//! Notices that a home has been moved, deleted or emptied.
//!
//! SQLite does not: it goes on writing to files that have lost their names, and takes an empty file
//! for a new database.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;
use std::{fs, io};

use super::layout::{SIGNAL, STATE};
use super::{Result, Store};
use crate::base::FileId;
use crate::{Error, ErrorKind};

/// How long calls that only read trust the last check. A check costs half as much as a call.
const TRUSTED_MS: u64 = 100;

/// The log's place in `Presence::files`.
const LOG: usize = 1;

pub(super) struct Presence {
    /// The database, its log and the log's index, as they were opened.
    files: Vec<(PathBuf, FileId)>,
    opened: Instant,
    /// In milliseconds since `opened`.
    trusted_until: AtomicU64,
}

impl Presence {
    /// Call this while the database is open.
    pub(super) fn new(home: &Path) -> io::Result<Self> {
        // SQLite follows a link, and keeps the other two beside its target.
        let database = home.join(STATE).canonicalize()?;
        let identify = |suffix| {
            let mut path = database.clone();
            path.as_mut_os_string().push(suffix);
            FileId::at(&path).map(|(id, _)| (path, id))
        };
        let files = ["", "-wal", "-shm"].into_iter().map(identify).collect::<Result<_, _>>()?;
        Ok(Self { files, opened: Instant::now(), trusted_until: AtomicU64::new(0) })
    }
}

/// Refuses a home that has been used and has lost its database. Call this before SQLite opens it,
/// which would start a new one and delete the log.
pub(super) fn require_state(home: &Path) -> Result<(), Error> {
    // The signal file is made after the database, so look for it first.
    let was_used = home.join(SIGNAL).exists();
    let problem = match fs::metadata(home.join(STATE)) {
        Ok(metadata) if was_used && metadata.len() == 0 => "empty",
        Err(error) if was_used && error.kind() == io::ErrorKind::NotFound => "missing",
        _ => return Ok(()),
    };
    let message = format!(
        "it has been used, but its {STATE} is {problem}; restore a backup, or move the folder away to start afresh"
    );
    Err(Error::new(ErrorKind::Home, message))
}

impl Store {
    /// Fails if what this host writes would no longer reach the home.
    pub(crate) fn check_home(&self) -> Result<()> {
        self.check_files(&self.presence.files)
    }

    /// As [`Self::check_home`], for the two files that a commit is kept in.
    pub(super) fn check_before_commit(&self) -> Result<()> {
        self.check_files(&self.presence.files[..=LOG])
    }

    fn check_files(&self, files: &[(PathBuf, FileId)]) -> Result<()> {
        let logged = self.readers.mark_if_logged();
        // SQLite empties the log itself, but changes the mark first.
        let may_be_empty =
            |index| index == LOG && (logged.is_none() || logged != self.readers.mark_if_logged());
        for (index, (path, opened)) in files.iter().enumerate() {
            let problem = match FileId::at(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => "moved or deleted",
                Err(error) => return Err(error.into()),
                Ok((id, _)) if id != *opened => "replaced",
                Ok((_, metadata)) if metadata.len() == 0 && !may_be_empty(index) => "emptied",
                Ok(_) => continue,
            };
            self.presence.trusted_until.store(0, Relaxed);
            let message = format!(
                "the home's {} was {problem} while in use; put the home back, or stop this program and restore a backup",
                path.file_name().unwrap_or_default().display()
            );
            return Err(Error::new(ErrorKind::Home, message).into());
        }
        Ok(())
    }

    /// As [`Self::check_home`], unless that passed a moment ago.
    #[inline]
    pub(crate) fn check_home_if_due(&self) -> Result<()> {
        let Presence { opened, trusted_until, .. } = &self.presence;
        let now = opened.elapsed().as_millis() as u64;
        if now >= trusted_until.load(Relaxed) {
            self.check_home()?;
            trusted_until.store(now + TRUSTED_MS, Relaxed);
        }
        Ok(())
    }
}
