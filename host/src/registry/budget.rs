//! What one call may use: what the manifest asks for, under the host's ceilings.

use std::time::Duration;

use crate::limits::CallLimits;
use crate::{Manifest, PluginKind};

/// The two remedies for a limit that was reached: raise the manifest's key or, if that is already
/// at the host's ceiling, raise the ceiling.
macro_rules! remedies {
    ($manifest_key:literal, $ceiling:literal) => {
        [
            concat!("raise ", $manifest_key, " in its manifest"),
            concat!("raise the host's ceiling, limits.call.", $ceiling),
        ]
    };
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub(crate) timeout: Duration,
    pub(crate) fuel: u64,
    pub(crate) memory_pages: u64,
    pub(crate) payload_bytes: usize,
    pub(crate) remedies: Remedies,
}

/// How to raise each limit, worded to end an error message.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Remedies {
    pub(crate) time: &'static str,
    pub(crate) fuel: &'static str,
    pub(crate) memory: &'static str,
    pub(crate) payload: &'static str,
}

impl Budget {
    pub(crate) fn new(manifest: &Manifest, kind: PluginKind, limits: &CallLimits) -> Self {
        let (timeout_ms, time) = capped(
            manifest.timeout_ms.unwrap_or(limits.default_timeout_ms),
            limits.max_timeout_ms,
            remedies!("timeoutMs", "max_timeout_ms"),
        );
        let (fuel_units, fuel) = capped(
            manifest.fuel_limit.unwrap_or(limits.default_fuel),
            limits.max_fuel,
            remedies!("fuelLimit", "max_fuel"),
        );
        let (max_pages, more_pages) = match kind {
            PluginKind::Legacy => (
                limits.max_legacy_memory_pages,
                remedies!("maxMemoryPages", "max_legacy_memory_pages"),
            ),
            _ => (
                limits.max_component_memory_pages,
                remedies!("maxMemoryPages", "max_component_memory_pages"),
            ),
        };
        let pages = manifest.max_memory_pages.unwrap_or(limits.default_memory_pages);
        let (memory_pages, memory) = capped(pages, max_pages, more_pages);
        let asked_bytes = manifest
            .max_payload_size_bytes
            .map(|bytes| usize::try_from(bytes).unwrap_or(usize::MAX));
        let (payload_bytes, payload) = capped(
            asked_bytes.unwrap_or(limits.default_payload_bytes),
            limits.max_payload_bytes,
            remedies!("maxPayloadSizeBytes", "max_payload_bytes"),
        );
        Self {
            timeout: Duration::from_millis(timeout_ms),
            fuel: fuel_units,
            memory_pages,
            payload_bytes,
            remedies: Remedies { time, fuel, memory, payload },
        }
    }
}

/// The amount that the call gets, and the remedy that would give it more.
fn capped<T: Ord>(asked: T, ceiling: T, [below, at]: [&str; 2]) -> (T, &str) {
    if asked < ceiling { (asked, below) } else { (ceiling, at) }
}
