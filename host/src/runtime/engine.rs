//! wasmtime's settings, and the size of its pool.

use wasmtime::{Config, Engine, InstanceAllocationStrategy, OperatorCost, PoolingAllocationConfig};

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
const MEMORIES_PER_PROGRAM: u32 = 8;
const TABLES_PER_PROGRAM: u32 = 16;
/// Without a pool, the memories of running instances may reserve this much address space.
const UNPOOLED_BYTES: u64 = 8 << 30;

#[derive(Clone, Copy, Debug)]
pub(super) struct Capacity {
    pub(super) calls: u32,
    pub(super) residents: u32,
    pub(super) memory_pages: u64,
}

/// An engine, and the capacity that it really has.
pub(super) fn start(wanted: Capacity) -> wasmtime::Result<(Engine, Capacity)> {
    Engine::new(&pooled(wanted)).map(|engine| (engine, wanted)).or_else(|error| {
        tracing::info!(
            "allocating instances on demand, since the pool cannot be reserved: {error:#}"
        );
        let slots =
            u32::try_from(UNPOOLED_BYTES / (wanted.memory_pages * PAGE_BYTES)).unwrap_or(u32::MAX);
        let residents = wanted.residents.min(slots / 4);
        let capacity = Capacity { calls: wanted.calls.min(slots - residents), residents, ..wanted };
        Ok((Engine::new(&on_demand(capacity))?, capacity))
    })
}

fn common() -> Config {
    let mut config = Config::new();
    // Fuel does not see time spent in cheap host calls, so deadlines need epochs as well.
    config.consume_fuel(true).operator_cost(costs()).epoch_interruption(true);
    // Concurrency support puts every component call on a slower path, and the WIT does not use it.
    config.concurrency_support(false);
    config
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

fn pooled(capacity: Capacity) -> Config {
    let slots = capacity.calls.saturating_add(capacity.residents);
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(slots)
        .total_stacks(slots)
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
        // Zeroing a little memory is cheaper than returning it to the OS and faulting it in again.
        .linear_memory_keep_resident(2 * PAGE_BYTES as usize)
        .table_keep_resident(16 * 1024);
    let mut config = common();
    config.allocation_strategy(InstanceAllocationStrategy::Pooling(pool));
    config
}

/// Reserves only what a memory may grow to, at the price of bounds checks in the code.
fn on_demand(capacity: Capacity) -> Config {
    let mut config = common();
    config
        .memory_reservation(capacity.memory_pages * PAGE_BYTES)
        .memory_guard_size(PAGE_BYTES)
        .memory_reservation_for_growth(0);
    config
}
