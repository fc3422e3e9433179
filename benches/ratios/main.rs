//! Measures the public API with default settings, beside bare wasmtime, SQLite, Extism and a Python MCP
//! server doing the same work, and prints the ratios. `scripts/bench` prepares those and runs this.
//!
//! Arguments pick measurements by name, and `--pagemap-scan` turns that setting on.
#![allow(clippy::unwrap_used, reason = "a benchmark that cannot be set up should stop")]

mod calls;
mod extism;
mod floor;
mod footprint;
#[path = "../../tests/support/guests.rs"]
mod guests;
mod host_calls;
mod http;
mod interpreted;
mod mcp;
mod plugins;
mod process;
mod row;
mod server;
mod stopwatch;
mod users;

use std::path::Path;

use row::Row;

type Measurement = fn() -> Vec<Row>;

const MEASUREMENTS: [(&str, Measurement); 15] = [
    // First, while the pool and the heap have nothing to reuse.
    ("waiting", footprint::waiting_calls),
    ("million", footprint::million_calls),
    ("fresh", calls::fresh),
    ("resident", calls::resident),
    ("threads", calls::two_threads),
    ("sort", calls::sort),
    ("payload", calls::payload),
    ("get", host_calls::storage_get),
    ("sqlite", host_calls::sqlite),
    ("http", http::invoke),
    ("mcp", mcp::round_trips),
    ("start", process::start),
    ("python", interpreted::first_call),
    ("install", interpreted::second_install),
    ("users", users::ten_thousand),
];

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn has_pagemap_scan() -> bool {
    std::env::args().any(|word| word == "--pagemap-scan")
}

fn main() {
    let wanted = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with('-')));
    let names = MEASUREMENTS.map(|(name, _)| name);
    assert!(wanted.iter().all(|name| names.contains(&&**name)), "choose from {names:?}");
    println!("| Work | Ours | Result | Target |\n|---|---|---|---|");
    for (name, measure) in MEASUREMENTS {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            measure().iter().for_each(|row| println!("{row}"));
        }
    }
}
