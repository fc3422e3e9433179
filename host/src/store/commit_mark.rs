//! Tells with one load from memory whether any process has committed anything.
//!
//! Asking SQLite costs about as much as a whole call. But all connections to a database in WAL mode
//! share an index, whose header every commit rewrites before it returns. Its layout is part of the
//! file format: <https://sqlite.org/walformat.html#the_wal_index_header>.
#![allow(unsafe_code, reason = "rusqlite has no interface to a database's shared memory")]

use std::num::NonZeroU64;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

use rusqlite::{Connection, ffi};

/// The size in which SQLite maps the index.
const REGION_BYTES: i32 = 32 * 1024;
/// The header's checksum, in the copy of the header that a commit writes last. It covers the number
/// of commits and the checksum of the log.
const CHECKSUM_OFFSET: usize = 40;
/// How many pages the log holds.
const FRAMES_OFFSET: usize = 16;

/// A value that differs after every commit.
pub(super) type CommitMark = NonZeroU64;

pub(super) struct WalIndex(NonNull<u8>);

// SAFETY: the pointer is only used for atomic loads, which any thread may make.
unsafe impl Send for WalIndex {}
// SAFETY: as for `Send`.
unsafe impl Sync for WalIndex {}

impl WalIndex {
    /// None if the database has no shared index.
    ///
    /// # Safety
    ///
    /// `db` must be in WAL mode and have read something, and must stay open and in that mode for as
    /// long as the result is used.
    pub(super) unsafe fn of(db: &Connection) -> Option<Self> {
        let (mut file, mut region) = (ptr::null_mut::<ffi::sqlite3_file>(), ptr::null_mut());
        // SAFETY: the file control stores a pointer to the connection's open file, whose methods
        // SQLite documents for applications to call. With its last flag clear, `xShmMap` only gives
        // the mapping that the connection already has, which is longer than the header.
        unsafe {
            let (code, out) = (ffi::SQLITE_FCNTL_FILE_POINTER, (&raw mut file).cast());
            ffi::sqlite3_file_control(db.handle(), c"main".as_ptr(), code, out);
            let methods = file.as_ref()?.pMethods.as_ref().filter(|it| it.iVersion >= 2)?;
            methods.xShmMap?(file, 0, REGION_BYTES, 0, &raw mut region);
            Some(Self(NonNull::new(region)?.cast()))
        }
    }

    /// Take it before a query: the answer then holds for as long as the mark is the same.
    #[inline]
    pub(super) fn mark(&self) -> Option<CommitMark> {
        // SAFETY: `of` requires the mapping to be alive, and it is aligned to a page. A load that
        // meets a commit half way gives a mark that no later load repeats, which costs one query.
        CommitMark::new(
            unsafe { self.0.add(CHECKSUM_OFFSET).cast::<AtomicU64>().as_ref() }.load(SeqCst),
        )
    }

    /// As [`Self::mark`], but none while the log holds no commit.
    pub(super) fn mark_if_logged(&self) -> Option<CommitMark> {
        // SAFETY: as in `mark`.
        let frames = unsafe { self.0.add(FRAMES_OFFSET).cast::<AtomicU32>().as_ref() };
        self.mark().filter(|_| frames.load(SeqCst) > 0)
    }
}

/// The mark at which something was last found to be current.
#[derive(Default)]
pub(super) struct CheckedAt(AtomicU64);

impl CheckedAt {
    #[inline]
    pub(super) fn is(&self, mark: Option<CommitMark>) -> bool {
        mark.is_some_and(|mark| mark.get() == self.0.load(SeqCst))
    }

    pub(super) fn set(&self, mark: Option<CommitMark>) {
        self.0.store(mark.map_or(0, CommitMark::get), SeqCst);
    }
}
