//! Measures the public API with default settings, beside bare wasmtime and SQLite doing the same
//! work, and prints the ratios. `scripts/bench` runs this after Extism's side.
//!
//! An argument picks the measurements whose names contain it.
#![allow(clippy::unwrap_used, reason = "a benchmark that cannot be set up should stop")]

mod calls;
mod floor;
mod footprint;
#[path = "../../tests/support/guests.rs"]
mod guests;
mod plugins;
mod process;
mod stopwatch;
mod users;

use std::path::Path;

/// A line of the table.
struct Row {
    work: &'static str,
    ours: String,
    beside: String,
    target: &'static str,
}

type Measurement = fn() -> Vec<Row>;

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn main() {
    let filter = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    let measurements: [(&str, Measurement); 11] = [
        // First, while the pool and the heap have nothing to reuse.
        ("waiting", footprint::waiting_calls),
        ("million", footprint::million_calls),
        ("fresh", calls::fresh),
        ("resident", calls::resident),
        ("get", calls::storage_get),
        ("sqlite", calls::sqlite),
        ("payload", calls::payload),
        ("threads", calls::two_threads),
        ("start", process::start),
        ("users", users::ten_thousand),
        ("python", process::python),
    ];
    let chosen = measurements.into_iter().filter(|(name, _)| name.contains(&filter));
    let rows: Vec<_> = chosen.flat_map(|(_, measure)| measure()).collect();
    println!("\n| Work | Ours | Beside it | Target |\n|---|---|---|---|");
    for Row { work, ours, beside, target } in rows {
        println!("| {work} | {ours} | {beside} | {target} |");
    }
}
