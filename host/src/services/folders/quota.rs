//! How much a plugin may add to its folders.
//!
//! Every byte that it writes is counted in the home, before it is written. That count is too high once
//! files have been overwritten or deleted, so when it passes half of the quota, the next call that runs
//! alone measures the folders instead.

use std::fs::Metadata;
use std::io::ErrorKind::{NotFound, PermissionDenied};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use super::Folders;
use crate::registry::Plugin;
use crate::services::Imports;
use crate::store::{FileLock, StoreError};
use crate::{Error, ErrorKind, Result};

/// What a file or a folder counts as, apart from its content.
pub(crate) const ENTRY_BYTES: u64 = 4096;

/// Each reservation is a commit, so they double from the first of these to the second.
const RESERVATION_BYTES: [u64; 2] = [16 << 10, 16 << 20];

/// How often a call looks whether another has finished measuring.
const RETRY: Duration = Duration::from_millis(5);

/// Some file systems keep times to two seconds.
const TIME_RESOLUTION: Duration = Duration::from_secs(2);

/// The part of the quota that one sandbox has reserved.
pub(crate) struct Allowance {
    pub(crate) imports: Imports,
    unspent: u64,
    next_reservation: u64,
    /// Keeps others from measuring. They would miss a file that this sandbox renames meanwhile, or has
    /// deleted and still writes to.
    writing: Option<FileLock>,
}

impl Allowance {
    pub(crate) fn new(imports: Imports) -> Self {
        Self { imports, unspent: 0, next_reservation: RESERVATION_BYTES[0], writing: None }
    }

    /// Blocks until the sandbox may write. It must have no file open.
    pub(crate) fn begin(&mut self) -> Result<()> {
        self.writing = None;
        self.recount_if_due()?;
        let Imports { services, caller } = &self.imports;
        loop {
            self.writing = services.folders.store.try_lock_writers(caller.plugin_id(), false)?;
            if self.writing.is_some() {
                return Ok(());
            }
            if caller.time_left().is_zero() {
                let message = format!(
                    "{} waited too long for its folders to be measured; try again",
                    caller.plugin_id()
                );
                return Err(Error::new(ErrorKind::Timeout, message));
            }
            std::thread::sleep(RETRY);
        }
    }

    /// Gives back what was counted but is no longer there. It takes up to half of the caller's time.
    fn recount_if_due(&mut self) -> Result<()> {
        let Imports { services, caller } = &self.imports;
        let (Folders { store, limits, .. }, id) = (&*services.folders, caller.plugin_id());
        let usage = store.folder_usage(id)?.filter(|it| it.bytes > limits.folder_bytes / 2);
        let Some(usage) = usage else { return Ok(()) };
        let Some(_alone) = store.try_lock_writers(id, true)? else { return Ok(()) };
        let (since, end) = (usage.since - TIME_RESOLUTION, Instant::now() + caller.time_left() / 2);
        if let Some(measured) = measure(caller.plugin(), since, usage.bytes, end) {
            let writer = store.blocking_writer_within(|| caller.time_left())?;
            writer.correct_folder_usage(id, usage.bytes, measured)?;
            self.unspent = 0;
        }
        Ok(())
    }

    /// Says whether the plugin may write `bytes` more, and counts them if so.
    pub(crate) fn spend(&mut self, bytes: u64) -> bool {
        let outcome = self.reserve(bytes);
        if matches!(outcome, Ok(())) && bytes <= self.unspent {
            self.unspent -= bytes;
            return true;
        }
        self.imports.explain_refusal(&match outcome {
            Err(error) => format!("a write cannot be counted against the plugin's quota: {error}"),
            Ok(()) => format!(
                "a write would take the plugin past its quota of {} bytes for folders; delete files that \
                 it wrote, grant the folder again, or raise limits.access.folder_bytes",
                self.imports.services.folders.limits.folder_bytes
            ),
        });
        false
    }

    fn reserve(&mut self, bytes: u64) -> Result<(), StoreError> {
        let Imports { services, caller } = &self.imports;
        let (Folders { store, limits, .. }, id) = (&*services.folders, caller.plugin_id());
        let lacking = bytes.saturating_sub(self.unspent);
        if lacking == 0 {
            return Ok(());
        }
        let used = store.folder_usage(id)?.map_or(0, |usage| usage.bytes);
        if lacking <= limits.folder_bytes.saturating_sub(used) {
            // A small share at most, so that calls which run side by side all get some.
            let wanted = lacking.max(self.next_reservation.min(limits.folder_bytes / 64));
            let writer = store.blocking_writer_within(|| caller.time_left())?;
            self.unspent += writer.reserve_folder_bytes(id, wanted, limits.folder_bytes)?;
            self.next_reservation = (self.next_reservation * 2).min(RESERVATION_BYTES[1]);
        }
        Ok(())
    }
}

/// The size of all that has changed in the plugin's writable folders. None if that is not below `most`,
/// or is not known by `end`.
fn measure(plugin: &Plugin, since: SystemTime, most: u64, end: Instant) -> Option<u64> {
    let roots: Vec<_> =
        plugin.folders().filter(|it| it.is_writable()).filter_map(|it| it.folder()).collect();
    let is_outermost =
        |root: &&&Path| !roots.iter().any(|other| other != *root && root.starts_with(other));
    let mut unread: Vec<_> =
        roots.iter().filter(is_outermost).map(|root| root.to_path_buf()).collect();
    let mut total = 0;
    while let Some(folder) = unread.pop() {
        let entries = match folder.read_dir() {
            // The plugin cannot reach these either. With any other error, such as a path that is too
            // long, it could be hiding files.
            Err(error) if matches!(error.kind(), NotFound | PermissionDenied) => continue,
            entries => entries.ok()?,
        };
        for entry in entries {
            let entry = entry.ok()?;
            let metadata = entry.metadata().ok()?;
            if last_change(&metadata)? >= since {
                total += ENTRY_BYTES + if metadata.is_file() { metadata.len() } else { 0 };
            }
            if total >= most || Instant::now() >= end {
                return None;
            }
            unread.extend(metadata.is_dir().then(|| entry.path()));
        }
    }
    Some(total)
}

/// A time that a plugin cannot set back, as it can the time of modification.
fn last_change(metadata: &Metadata) -> Option<SystemTime> {
    cfg_select! {
        unix => {
            let seconds = std::os::unix::fs::MetadataExt::ctime(metadata);
            SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds.try_into().unwrap_or(0)))
        }
        _ => Some(metadata.created().ok()?.max(metadata.modified().ok()?)),
    }
}
