//! A record of what one call did, for its author.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::Capability;
use crate::base::CapabilitySet;

/// Bounds a trace's memory, since a plugin can make any number of host calls. Calls beyond this are
/// only counted.
const MAX_CALLS: usize = 10_000;

/// Filled in by a call whose request was given it. Clones share their content.
#[derive(Clone, Debug, Default)]
pub struct Trace(Arc<Mutex<Recorded>>);

#[derive(Debug, Default)]
struct Recorded {
    calls: Vec<HostCall>,
    call_count: u64,
    /// What the host call in progress was denied.
    denied: CapabilitySet,
    fuel: u64,
    memory_bytes: u64,
}

/// One use of an import.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HostCall {
    /// Such as `storage.get`.
    pub function: &'static str,
    /// How long the host took.
    pub time: Duration,
    /// What the plugin lacked for it. Empty unless it was denied.
    pub denied_capabilities: Vec<Capability>,
}

impl Trace {
    /// An empty trace.
    pub fn new() -> Self {
        Self::default()
    }

    /// The first 10,000 host calls, denied ones included.
    pub fn calls(&self) -> Vec<HostCall> {
        self.0.lock().calls.clone()
    }

    /// The number of host calls.
    pub fn call_count(&self) -> u64 {
        self.0.lock().call_count
    }

    /// The fuel that the guest used.
    pub fn fuel(&self) -> u64 {
        self.0.lock().fuel
    }

    /// The size that the guest's memories reached.
    pub fn memory_bytes(&self) -> u64 {
        self.0.lock().memory_bytes
    }

    /// Times a host call until the guard is dropped, so that one cut short is recorded too.
    pub(crate) fn time(&self, function: &'static str) -> impl Drop + Send + '_ {
        self.0.lock().denied = CapabilitySet::EMPTY;
        Timer { trace: self, function, start: Instant::now() }
    }

    pub(super) fn record_denial(&self, missing: CapabilitySet) {
        self.0.lock().denied = missing;
    }

    pub(crate) fn set_usage(&self, fuel: u64, memory_bytes: u64) {
        let mut recorded = self.0.lock();
        (recorded.fuel, recorded.memory_bytes) = (fuel, memory_bytes);
    }
}

struct Timer<'a> {
    trace: &'a Trace,
    function: &'static str,
    start: Instant,
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        let mut recorded = self.trace.0.lock();
        recorded.call_count += 1;
        let denied_capabilities = std::mem::take(&mut recorded.denied).to_vec();
        if recorded.calls.len() < MAX_CALLS {
            let (function, time) = (self.function, self.start.elapsed());
            recorded.calls.push(HostCall { function, time, denied_capabilities });
        }
    }
}
