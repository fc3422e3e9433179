//! Counters in a file that every process maps, so that one load tells whether a cache is current.
//!
//! Asking SQLite costs about as much as a whole call. A writer makes its counter odd while it holds
//! SQLite's write lock and even after the commit, and nothing is cached under an odd value. So a
//! writer that is killed in between makes readers slow until the next write, but never stale.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use memmap2::MmapRaw;
use sha2::{Digest, Sha256};

use super::open_shared;

/// Part of the home's format: all processes must agree on it.
const SLOTS: usize = 2048;

/// Which counter guards a piece of data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Slot(usize);

impl Slot {
    /// Plugins and their grants.
    pub(super) const REGISTRY: Self = Self(0);

    /// Names that share a counter only reload more often.
    pub(super) fn named(kind: &str, name: &str) -> Self {
        let digest = Sha256::new().chain_update(kind).chain_update(name).finalize();
        Self(1 + usize::from(u16::from_le_bytes([digest[0], digest[1]])) % (SLOTS - 1))
    }
}

pub(super) struct Generations(MmapRaw);

impl Generations {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        const BYTES: usize = SLOTS * size_of::<u64>();
        let file = open_shared(path)?;
        if file.metadata()?.len() < BYTES as u64 {
            file.lock()?;
            // Real zeros, not a hole: touching a hole on a full disk would raise SIGBUS.
            let missing = (BYTES as u64).saturating_sub(file.metadata()?.len());
            let mut end = std::fs::File::options().append(true).open(path)?;
            io::copy(&mut io::Read::take(io::repeat(0), missing), &mut end)?;
            file.unlock()?;
        }
        Ok(Self(memmap2::MmapOptions::new().len(BYTES).map_raw(&file)?))
    }

    #[inline]
    #[allow(unsafe_code, reason = "there is no safe way to see shared memory as atomics")]
    fn counter(&self, slot: Slot) -> &AtomicU64 {
        // SAFETY: a `Slot` is below `SLOTS` and the map is page-aligned, so the pointer is in bounds
        // and aligned. The map lives as long as `self`, the file is never shortened, and every
        // process reaches it through atomics only.
        unsafe { AtomicU64::from_ptr(self.0.as_mut_ptr().cast::<u64>().add(slot.0)) }
    }

    #[inline]
    pub(super) fn settled(&self, slot: Slot) -> Option<u64> {
        Some(self.counter(slot).load(SeqCst)).filter(|value| value.is_multiple_of(2))
    }

    /// Call this while holding SQLite's write lock.
    pub(super) fn begin(&self, slot: Slot) -> Write<'_> {
        let counter = self.counter(slot);
        // The last writer may be finishing at this moment, having released SQLite's lock.
        let before = counter.update(SeqCst, SeqCst, next_odd);
        Write { counter, before }
    }
}

fn next_odd(value: u64) -> u64 {
    value.wrapping_add(1) | 1
}

/// A change in progress.
pub(super) struct Write<'a> {
    counter: &'a AtomicU64,
    pub(super) before: u64,
}

impl Write<'_> {
    /// Returns the new generation, unless another writer has begun and will settle it instead.
    pub(super) fn finish(self) -> Option<u64> {
        let odd = next_odd(self.before);
        let even = odd.wrapping_add(1);
        self.counter.compare_exchange(odd, even, SeqCst, SeqCst).is_ok().then_some(even)
    }
}
