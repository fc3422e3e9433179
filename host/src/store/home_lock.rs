//! The lock that all users of a home share, and that a restore takes for itself.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use super::locks::open_to_lock_folder;
use super::{BUSY_TIMEOUT, Result, replacement};
use crate::{Error, ErrorKind};

const POLL: Duration = Duration::from_millis(10);
/// Long enough for a short command, or a host that has just been dropped, to let go.
const WAIT_FOR_USERS: Duration = Duration::from_secs(1);

pub(crate) struct HomeLock(File);

impl HomeLock {
    /// Waits for a restore that is under way, and completes one that was killed.
    pub(crate) fn shared(home: &Path) -> Result<Self> {
        let lock = Self(open_to_lock_folder(home)?);
        let take = || {
            if replacement::is_unfinished(home) {
                lock.0.try_lock()?;
                replacement::finish(home)
                    .and_then(|()| lock.0.unlock())
                    .map_err(TryLockError::Error)?;
            }
            lock.0.try_lock_shared()?;
            // A restore may have got this far, and been killed, since the look above.
            if replacement::is_unfinished(home) {
                lock.0.unlock().map_err(TryLockError::Error)?;
                return Err(TryLockError::WouldBlock);
            }
            Ok(())
        };
        poll(take, BUSY_TIMEOUT, "the home is being restored; try again when that has finished")?;
        Ok(lock)
    }

    pub(super) fn exclusive(home: &Path) -> Result<Self> {
        let lock = Self(open_to_lock_folder(home)?);
        let refusal = "the home is in use; stop the programs that have it open, such as `chattree serve` or `chattree mcp`";
        poll(|| lock.0.try_lock(), WAIT_FOR_USERS, refusal)?;
        Ok(lock)
    }
}

fn poll(
    take: impl Fn() -> Result<(), TryLockError>,
    timeout: Duration,
    refusal: &str,
) -> Result<()> {
    let start = Instant::now();
    loop {
        match take() {
            Ok(()) => return Ok(()),
            Err(TryLockError::Error(error)) => return Err(error.into()),
            Err(TryLockError::WouldBlock) if start.elapsed() < timeout => std::thread::sleep(POLL),
            Err(TryLockError::WouldBlock) => {
                return Err(Error::new(ErrorKind::Conflict, refusal).into());
            }
        }
    }
}
