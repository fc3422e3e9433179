//! End-to-end tests, as one binary because each test binary links wasmtime.
#![allow(clippy::unwrap_used, reason = "a test's helpers fail by panicking too")]

mod ai;
#[cfg(unix)]
mod assistant;
mod authoring;
mod background;
#[cfg(target_os = "linux")]
mod bindings;
#[cfg(unix)]
mod browser;
#[cfg(unix)]
mod chat;
mod cli;
#[cfg(unix)]
mod compatibility;
#[cfg(unix)]
mod components;
mod data;
mod device;
mod distribution;
mod email;
mod extensions;
mod foundation;
mod hardening;
mod libraries;
#[cfg(unix)]
mod mcp;
mod network;
mod scenarios;
#[cfg(unix)]
mod serve;
mod support;
