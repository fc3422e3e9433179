//! The contract between a Chattree host and its plugins: the WIT package `chattree:plugin@1.1.0`,
//! and the bindings generated from it.
//!
//! The `.wit` files in this crate are the API reference. Plugin authors want `chattree-sdk`, and
//! applications `chattree-host`; both re-export what they need from here. Only what they
//! re-export is a stable Rust API.

#[cfg(feature = "guest")]
pub mod guest;
#[cfg(feature = "host")]
pub mod host;

/// The relative path and content of each file in a copy of this crate that builds outside its
/// workspace, with the feature `guest` alone. The contract is under `wit/`.
#[cfg(feature = "sources")]
pub const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));
