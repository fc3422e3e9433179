//! What a fresh call has read of its plugin's storage, and whether it could still be run again.
//!
//! A call that has only read has left no trace. So if its first write finds that another call has the
//! plugin's update lock, or has changed what it read, it is stopped and run again with the lock.

use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use foldhash::HashMap;
use foldhash::quality::RandomState;
use parking_lot::Mutex;

use crate::store::UpdateLock;

/// Far above the number of keys that a plugin may have.
const MAX_KEYS: usize = 4096;

/// Something that a call can read.
#[derive(Clone, Copy)]
pub(crate) enum Read<'a> {
    Entry(&'a str),
    Keys,
    Settings,
}

/// Stands for a value that was read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Fingerprint(u64);

impl Fingerprint {
    #[inline]
    pub(crate) fn of(value: &impl Hash) -> Self {
        static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);
        Self(HASHER.hash_one(value))
    }
}

#[derive(Default)]
pub(crate) struct Reads {
    /// Whether this is a fresh call that has made nothing but pure reads.
    is_repeatable: AtomicBool,
    must_run_again: AtomicBool,
    runs_again: AtomicU32,
    seen: Mutex<Seen>,
    lock: Mutex<Option<UpdateLock>>,
}

#[derive(Default)]
pub(crate) struct Seen {
    entries: HashMap<String, Fingerprint>,
    keys: Option<Fingerprint>,
    settings: Option<Fingerprint>,
    /// One thing was read twice, with different results.
    pub(crate) has_changed: bool,
    /// More was read than is remembered.
    pub(crate) is_incomplete: bool,
}

impl Seen {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Read<'_>, Fingerprint)> {
        let entries = self.entries.iter().map(|(key, seen)| (Read::Entry(key), *seen));
        let keys = self.keys.map(|seen| (Read::Keys, seen));
        entries.chain(keys).chain(self.settings.map(|seen| (Read::Settings, seen)))
    }
}

impl Reads {
    /// Begins a run of a fresh call, which lasts until the guard is dropped.
    pub(crate) fn begin(&self, lock: Option<UpdateLock>) -> impl Drop + '_ {
        *self.lock.lock() = lock;
        self.must_run_again.store(false, Relaxed);
        self.is_repeatable.store(true, Relaxed);
        Run(self)
    }

    #[inline]
    pub(crate) fn note(&self, read: Read<'_>, value: &impl Hash) {
        if !self.is_repeatable.load(Relaxed) {
            return;
        }
        let (seen, now) = (&mut *self.seen.lock(), Fingerprint::of(value));
        let first = match read {
            Read::Keys => *seen.keys.get_or_insert(now),
            Read::Settings => *seen.settings.get_or_insert(now),
            Read::Entry(key) => match seen.entries.get(key) {
                Some(first) => *first,
                None if seen.entries.len() == MAX_KEYS => return seen.is_incomplete = true,
                None => *seen.entries.entry(key.to_owned()).or_insert(now),
            },
        };
        seen.has_changed |= first != now;
    }

    /// The call has done what must not be repeated. It also gives the lock up, since it may be about to
    /// wait for a server or a person.
    pub(crate) fn note_effect(&self) {
        self.is_repeatable.store(false, Relaxed);
        self.lock.lock().take();
    }

    /// All that was read, if the call's next write would be its first effect.
    #[inline]
    pub(crate) fn before_first_write(&self) -> Option<Seen> {
        self.is_repeatable.swap(false, Relaxed).then(|| std::mem::take(&mut *self.seen.lock()))
    }

    pub(crate) fn has_lock(&self) -> bool {
        self.lock.lock().is_some()
    }

    pub(crate) fn hold(&self, lock: UpdateLock) {
        *self.lock.lock() = Some(lock);
    }

    /// Takes the lock from a run that has been stopped, for the next one.
    pub(crate) fn take_lock(&self) -> Option<UpdateLock> {
        self.lock.lock().take()
    }

    /// Has the sandbox stop the guest as the current host call returns.
    pub(crate) fn run_again(&self) {
        self.must_run_again.store(true, Relaxed);
    }

    /// Counts one more run after the first, and gives the count.
    pub(crate) fn count_run_again(&self) -> u32 {
        self.runs_again.fetch_add(1, Relaxed) + 1
    }

    #[inline]
    pub(crate) fn must_run_again(&self) -> bool {
        self.must_run_again.load(Relaxed)
    }
}

/// Gives the lock up when the run ends, as a thread or a provider may keep the caller for longer.
struct Run<'a>(&'a Reads);

impl Drop for Run<'_> {
    fn drop(&mut self) {
        self.0.note_effect();
    }
}
