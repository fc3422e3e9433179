//! Components and commands that know nothing of this host.

pub(crate) mod binaries;
mod command_line;
mod commands;
mod features;
mod folders;
mod interop;
mod libraries;
mod manifests;
mod variables;

use chattree_host::{Error, ErrorKind, Output, Package, Request};
use serde_json::Value;

use crate::support::TestHost;

/// A host on which a loaded machine fails no test, though these plugins cannot ask for more time.
fn host() -> TestHost {
    host_with(|_| {})
}

fn host_with(change: impl FnOnce(&mut chattree_host::Limits)) -> TestHost {
    TestHost::with_limits(|limits| {
        limits.call.default_timeout_ms = 60_000;
        change(limits);
    })
}

/// The package of a binary, or of WebAssembly text, that is called `NAME.wasm`.
fn bare(name: &str, code: impl AsRef<[u8]>) -> Package {
    Package::from_binary(&format!("{name}.wasm"), wat::parse_bytes(code.as_ref()).unwrap()).unwrap()
}

async fn call(host: &TestHost, tool: &str, arguments: Value) -> Result<Output, Error> {
    host.invoke(Request::arguments(tool, arguments)).await
}

/// The message of a call that must fail in this way.
#[track_caller]
fn failure(outcome: Result<Output, Error>, kind: ErrorKind) -> String {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    error.to_string()
}
