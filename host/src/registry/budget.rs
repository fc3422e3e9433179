//! What one call may use: what the manifest asks for, under the host's ceilings.

use std::time::Duration;

use crate::limits::CallLimits;
use crate::{Manifest, PluginKind};

/// One of the four limits that a manifest can ask for.
macro_rules! limit {
    ($asked:expr, $key:literal, $limits:ident.$ceiling:ident) => {
        Limit {
            asked: $asked,
            ceiling: $limits.$ceiling as u64,
            names: [$key, stringify!($ceiling)],
            raise_key: concat!("raise ", $key, " in its manifest"),
            add_manifest: concat!("give it a plugin.json with a higher ", $key),
            raise_ceiling: concat!("raise the host's ceiling, limits.call.", stringify!($ceiling)),
        }
    };
}

struct Limit {
    asked: Option<u64>,
    ceiling: u64,
    /// The manifest's key, and the ceiling's.
    names: [&'static str; 2],
    raise_key: &'static str,
    add_manifest: &'static str,
    raise_ceiling: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub(crate) timeout: Duration,
    pub(crate) fuel: Option<u64>,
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
    pub(crate) fn new(
        manifest: &Manifest,
        has_manifest: bool,
        kind: PluginKind,
        limits: &CallLimits,
    ) -> Self {
        let [time, fuel, memory, payload] = Limit::all(manifest, kind, limits);
        let default_fuel = default_fuel(kind, limits);
        let has_fuel = fuel.asked.or(default_fuel).is_some();
        let default_pages = match kind.is_foreign() || !has_manifest {
            true => limits.default_foreign_memory_pages,
            false => limits.default_memory_pages,
        };
        let (timeout_ms, time) = time.amount(limits.default_timeout_ms, has_manifest);
        let (fuel_units, fuel) = fuel.amount(default_fuel.unwrap_or(u64::MAX), has_manifest);
        let (memory_pages, memory) = memory.amount(default_pages, has_manifest);
        let (bytes, payload) = payload.amount(limits.default_payload_bytes as u64, has_manifest);
        Self {
            timeout: Duration::from_millis(timeout_ms),
            fuel: has_fuel.then_some(fuel_units),
            memory_pages,
            // The ceiling is a `usize`.
            payload_bytes: bytes as usize,
            remedies: Remedies { time, fuel, memory, payload },
        }
    }

    /// A warning for each limit that the manifest asks more of than the host gives.
    pub(crate) fn warnings(
        manifest: &Manifest,
        kind: PluginKind,
        limits: &CallLimits,
    ) -> Vec<String> {
        let warning = |Limit { asked, ceiling, names: [key, name], .. }| {
            let asked = asked.filter(|asked| *asked > ceiling)?;
            Some(format!(
                "{key}: {asked} is above this host's ceiling, so a call gets {ceiling}; lower it, or raise limits.call.{name}"
            ))
        };
        Limit::all(manifest, kind, limits).into_iter().filter_map(warning).collect()
    }
}

impl Limit {
    /// Time, fuel, memory and payload.
    fn all(manifest: &Manifest, kind: PluginKind, limits: &CallLimits) -> [Self; 4] {
        let pages = manifest.max_memory_pages;
        [
            limit!(manifest.timeout_ms, "timeoutMs", limits.max_timeout_ms),
            limit!(manifest.fuel_limit, "fuelLimit", limits.max_fuel),
            match kind {
                PluginKind::Legacy => {
                    limit!(pages, "maxMemoryPages", limits.max_legacy_memory_pages)
                }
                _ => limit!(pages, "maxMemoryPages", limits.max_component_memory_pages),
            },
            limit!(
                manifest.max_payload_size_bytes,
                "maxPayloadSizeBytes",
                limits.max_payload_bytes
            ),
        ]
    }

    /// What a call gets, and the remedy that would give it more.
    fn amount(&self, default: u64, has_manifest: bool) -> (u64, &'static str) {
        match self.asked.unwrap_or(default) {
            wanted if wanted >= self.ceiling => (self.ceiling, self.raise_ceiling),
            wanted => (wanted, if has_manifest { self.raise_key } else { self.add_manifest }),
        }
    }
}

/// The fuel of a plugin that names none. Whoever has changed a limit on fuel means it for all plugins.
fn default_fuel(kind: PluginKind, limits: &CallLimits) -> Option<u64> {
    if kind == PluginKind::Legacy {
        return Some(limits.default_fuel);
    }
    let usual = CallLimits::default();
    let changed = |ours: u64, usual: u64| (ours != usual).then_some(ours);
    (limits.default_component_fuel)
        .or(changed(limits.default_fuel, usual.default_fuel))
        .or(changed(limits.max_fuel, usual.max_fuel))
}
