//! `chattree-home`, `chattree-assistant` and `chattree-server`, used as an application uses them.

mod assistant;
mod home;
mod mcp;
mod service;

use chattree_host::Package;
use serde_json::{Value, json};

use crate::cli::ECHO;
use crate::support::package;

/// `/echo`, which answers with its input.
fn echo(mut extra: Value) -> Package {
    extra["entrypoint"] = "run".into();
    extra["outputOffset"] = 0x20_0000.into();
    package("echo", ECHO, extra)
}

/// `/jot`, which says "Saved" even when it is denied `database.sql`.
fn jotter() -> Package {
    let manifest = json!({"entrypoint": "run", "capabilities": ["database.sql", "ui.components"]});
    package("jot", include_str!("../support/jotter.wat"), manifest)
}
