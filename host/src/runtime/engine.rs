//! wasmtime's settings, and the size of its pool.

use std::sync::Arc;

use wasmparser::{Validator, WasmFeatures};
use wasmtime::{
    Config, Enabled, Engine, InstanceAllocationStrategy, OperatorCost, PoolingAllocationConfig,
};

use super::functions::FunctionStore;

pub(super) const PAGE_BYTES: u64 = 64 * 1024;
/// A slot has one memory, one stack and this many tables, which is what Rust, Python and JavaScript
/// components need. A program that needs more takes several slots.
pub(super) const TABLES_PER_SLOT: u32 = 2;
pub(super) const TABLE_ELEMENTS: usize = 100_000;
/// Core instances cost no address space, so a slot has room for far more than Python's 14.
pub(super) const CORE_INSTANCES_PER_SLOT: u32 = 128;
/// wasmtime's units of fuel in one unit of a plugin's budget. One unit of the budget pays for one
/// instruction, or for copying this many bytes.
pub(super) const FUEL_SCALE: u8 = 64;
pub(super) const MEMORIES_PER_PROGRAM: u32 = 8;
pub(super) const TABLES_PER_PROGRAM: u32 = 16;
/// Without a pool, the memories of running instances may reserve this much address space.
const UNPOOLED_BYTES: u64 = 8 << 30;
/// The start of a used memory is overwritten, which is cheaper than returning it to the OS and faulting
/// it in again.
const OVERWRITTEN_BYTES: usize = 128 << 10;
/// With `pagemap_scan`, only pages that were written are. A small call in Python writes 2 MiB.
const OVERWRITTEN_BYTES_WITH_SCAN: usize = 4 << 20;

#[derive(Clone, Copy, Debug)]
pub(super) struct Capacity {
    pub(super) calls: u32,
    pub(super) residents: u32,
    /// For instances that no call holds: those made ahead of one, and those on their way out.
    pub(super) spares: u32,
    pub(super) memory_pages: u64,
}

/// The two engines, and the capacity that they really have together.
///
/// The first has the pool, and runs nearly everything. The second is for binaries that use GC, exceptions
/// or async functions. Turning those on would slow every call down, and a heap for GC takes a slot of
/// the pool that a binary's declared resources do not show.
pub(super) fn start(
    wanted: Capacity,
    pagemap_scan: bool,
) -> wasmtime::Result<([Engine; 2], Capacity)> {
    let (usual, capacity) = start_usual(wanted, pagemap_scan)?;
    let mut config = on_demand(capacity)?;
    config
        .gc_support(true)
        .wasm_exceptions(true)
        .concurrency_support(true)
        .gc_heap_reservation(capacity.memory_pages * PAGE_BYTES)
        .gc_heap_guard_size(PAGE_BYTES)
        .gc_heap_reservation_for_growth(0);
    Ok(([usual, Engine::new(&config)?], capacity))
}

/// Whether the first engine has every feature that the binary uses.
pub(super) fn is_usual(wasm: &[u8]) -> bool {
    let features = (WasmFeatures::WASM3 | WasmFeatures::COMPONENT_MODEL)
        - (WasmFeatures::GC_TYPES | WasmFeatures::EXCEPTIONS);
    Validator::new_with_features(features).validate_all(wasm).is_ok()
}

fn start_usual(wanted: Capacity, pagemap_scan: bool) -> wasmtime::Result<(Engine, Capacity)> {
    Engine::new(&pooled(wanted, pagemap_scan)?).map(|engine| (engine, wanted)).or_else(|error| {
        tracing::info!(
            "allocating instances on demand, since the pool cannot be reserved: {error:#}"
        );
        let slots =
            u32::try_from(UNPOOLED_BYTES / (wanted.memory_pages * PAGE_BYTES)).unwrap_or(u32::MAX);
        let residents = wanted.residents.min(slots / 4);
        let calls = wanted.calls.min(slots - residents);
        let capacity = Capacity { calls, residents, spares: 0, ..wanted };
        Ok((Engine::new(&on_demand(capacity)?)?, capacity))
    })
}

fn common() -> wasmtime::Result<Config> {
    let mut config = Config::new();
    // Fuel does not see time spent in cheap host calls, so deadlines need epochs as well.
    config.consume_fuel(true).operator_cost(costs()).epoch_interruption(true);
    config.gc_support(false).wasm_exceptions(false).concurrency_support(false);
    config.enable_incremental_compilation(Arc::new(FunctionStore))?;
    Ok(config)
}

/// Multiplies every instruction's fuel cost by `FUEL_SCALE`, so that copying can cost less than one
/// unit of the budget a byte. Copying cannot be made free: wasmtime leaves out its fuel and epoch
/// checks around a copy whose cost is near zero, however long that copy takes.
fn costs() -> OperatorCost {
    let mut costs = OperatorCost::new();
    macro_rules! scale {
        ($(@$proposal:ident $name:ident $({ $($field:tt)* })? => $visit:ident $arity:tt)*) => {
            $(costs.$name *= FUEL_SCALE;)*
        };
    }
    wasmparser::for_each_operator!(scale);
    costs
}

fn pooled(capacity: Capacity, pagemap_scan: bool) -> wasmtime::Result<Config> {
    let slots = capacity.calls.saturating_add(capacity.residents).saturating_add(capacity.spares);
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(slots)
        .total_stacks(slots)
        .total_gc_heaps(0)
        .total_memories(slots)
        .total_tables(slots.saturating_mul(TABLES_PER_SLOT))
        .total_core_instances(slots.saturating_mul(CORE_INSTANCES_PER_SLOT))
        .max_core_instances_per_component(CORE_INSTANCES_PER_SLOT)
        .max_memories_per_component(MEMORIES_PER_PROGRAM)
        .max_memories_per_module(MEMORIES_PER_PROGRAM)
        .max_tables_per_component(TABLES_PER_PROGRAM)
        .max_tables_per_module(TABLES_PER_PROGRAM)
        .max_component_instance_size(16 << 20)
        .max_core_instance_size(4 << 20)
        .max_memory_size(usize::try_from(capacity.memory_pages * PAGE_BYTES).unwrap_or(usize::MAX))
        .table_elements(TABLE_ELEMENTS)
        .linear_memory_keep_resident(OVERWRITTEN_BYTES)
        .table_keep_resident(16 * 1024);
    if pagemap_scan && PoolingAllocationConfig::is_pagemap_scan_available() {
        pool.pagemap_scan(Enabled::Yes).linear_memory_keep_resident(OVERWRITTEN_BYTES_WITH_SCAN);
    } else if pagemap_scan {
        tracing::warn!("pagemap_scan has no effect, since it needs Linux 6.7 or later and /proc");
    }
    let mut config = common()?;
    config.allocation_strategy(InstanceAllocationStrategy::Pooling(pool));
    Ok(config)
}

/// Reserves only what a memory may grow to, at the price of bounds checks in the code.
fn on_demand(capacity: Capacity) -> wasmtime::Result<Config> {
    let mut config = common()?;
    config
        .memory_reservation(capacity.memory_pages * PAGE_BYTES)
        .memory_guard_size(PAGE_BYTES)
        .memory_reservation_for_growth(0);
    Ok(config)
}
