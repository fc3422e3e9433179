//! Keeps an instance's memories and tables within its budget.

use wasmtime::ResourceLimiter;

use super::engine::{CORE_INSTANCES_PER_SLOT, PAGE_BYTES, TABLE_ELEMENTS};

pub(super) struct Limiter {
    /// Over all memories.
    max_bytes: u64,
    pub(super) used_bytes: u64,
    /// The growth in progress, to take back if it fails.
    growth: u64,
    /// Whether growth was refused. A guest usually traps right after that, and this lets the error
    /// name the real cause.
    pub(super) refused: bool,
}

impl Limiter {
    pub(super) fn new(pages: u64) -> Self {
        Self {
            max_bytes: pages.saturating_mul(PAGE_BYTES),
            used_bytes: 0,
            growth: 0,
            refused: false,
        }
    }
}

impl ResourceLimiter for Limiter {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let growth = desired.saturating_sub(current) as u64;
        let fits = growth <= self.max_bytes - self.used_bytes
            && maximum.is_none_or(|maximum| desired <= maximum);
        self.growth = if fits { growth } else { 0 };
        self.used_bytes += self.growth;
        self.refused |= !fits;
        Ok(fits)
    }

    fn memory_grow_failed(&mut self, _: wasmtime::Error) -> wasmtime::Result<()> {
        self.used_bytes -= std::mem::take(&mut self.growth);
        self.refused = true;
        Ok(())
    }

    fn table_growing(
        &mut self,
        _: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(desired <= TABLE_ELEMENTS)
    }

    fn instances(&self) -> usize {
        CORE_INSTANCES_PER_SLOT as usize
    }
}
