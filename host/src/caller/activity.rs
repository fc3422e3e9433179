//! What a call has done so far, for the record of calls.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::{CallRecord, RecordedHostCall};

/// Later ones are only counted, so a loop of host calls pays for no clock and no lock.
const TIMED_HOST_CALLS: u64 = 100;
const MAX_HOSTS: usize = 20;

#[derive(Default)]
pub(crate) struct Activity {
    host_call_count: AtomicU64,
    fuel: AtomicU64,
    host_calls: Mutex<Vec<(&'static str, Instant, Duration)>>,
    hosts: Mutex<Vec<String>>,
}

impl Activity {
    /// Times a host call until the guard is dropped, so that one cut short is recorded too.
    #[inline]
    pub(super) fn time(&self, function: &'static str) -> Option<impl Drop + Send + '_> {
        let is_timed = self.host_call_count.fetch_add(1, Relaxed) < TIMED_HOST_CALLS;
        is_timed.then(|| Timer { activity: self, function, start: Instant::now() })
    }

    pub(crate) fn has_host_calls(&self) -> bool {
        self.host_call_count.load(Relaxed) > 0
    }

    pub(crate) fn note_host(&self, host: String) {
        let mut hosts = self.hosts.lock();
        if hosts.len() < MAX_HOSTS && !hosts.contains(&host) {
            hosts.push(host);
        }
    }

    pub(crate) fn set_fuel(&self, fuel: u64) {
        self.fuel.store(fuel, Relaxed);
    }

    /// Moves all of it into the record of the call that began at `start`.
    pub(crate) fn move_into(&self, record: &mut CallRecord, start: Instant) {
        record.fuel = self.fuel.load(Relaxed);
        record.host_call_count = self.host_call_count.load(Relaxed);
        if record.host_call_count > 0 {
            let describe = |(function, began, duration): (&'static str, Instant, _)| {
                RecordedHostCall { function: function.into(), start: began - start, duration }
            };
            record.host_calls = self.host_calls.lock().drain(..).map(describe).collect();
            record.hosts = std::mem::take(&mut self.hosts.lock());
        }
    }
}

struct Timer<'a> {
    activity: &'a Activity,
    function: &'static str,
    start: Instant,
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        self.activity.host_calls.lock().push((self.function, self.start, self.start.elapsed()));
    }
}
