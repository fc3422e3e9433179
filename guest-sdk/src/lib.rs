//! Write Chattree plugins in Rust.
//!
//! This is a whole plugin, as the `src/lib.rs` of a `cdylib`. `chattree build` makes it a component.
//!
//! ```
//! use chattree_sdk::{Result, Tool, storage};
//!
//! chattree_sdk::tools!(Tool::new("greet", greet));
//!
//! /// Greets someone, and counts the visits.
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Greet {
//!     name: String,
//! }
//!
//! fn greet(Greet { name }: Greet) -> Result<String> {
//!     let visits = storage::get_int("visits")?.unwrap_or(0) + 1;
//!     storage::set("visits", &visits.to_string())?;
//!     Ok(format!("Hello, {name}. This is visit {visits}."))
//! }
//! # fn main() {}
//! ```
//!
//! - A [`Tool`]'s schema comes from its argument type. With [`plugin!`], one function gets every
//!   [`Call`], and you write the tools into `plugin.json` yourself.
//! - Each host service is a module, such as [`storage`], [`network`] or [`database`]. A function's
//!   comment names the capability that `plugin.json` must declare for it.
//! - Every failure is one [`Error`], and `?` takes standard errors too. Pass a denial on, and the
//!   user is offered the missing grant.
//! - A handler answers with text, a card or data: see [`Output`].
//! - The [`log`] macros and panics reach the plugin's log, from your dependencies too; quiet those
//!   with [`log::set_max_level`]. `println!` goes nowhere on
//!   `wasm32-unknown-unknown`, and std has no clock, randomness or files there: use [`core`], and
//!   `folders` with the cargo feature of that name.
//! - Each call gets a fresh instance, so statics do not last. An [extension](mod@extension) stays
//!   resident, and adds hooks, widgets, channels and more.
//! - The cargo feature `first-heap`, which new projects have, makes small calls faster. It sets the
//!   global allocator, so turn it off to use your own.
//!
//! Host functions panic outside WebAssembly. Test pure logic with `cargo test`, and the rest with
//! `chattree test`.

#[cfg(feature = "guest")]
pub mod extension;
#[cfg(any(test, all(feature = "first-heap", target_family = "wasm", target_os = "unknown")))]
mod first_heap;
#[cfg(feature = "folders")]
pub mod folders;
#[cfg(feature = "guest")]
mod json;
#[cfg(feature = "guest")]
pub mod parts;
#[cfg(feature = "guest")]
mod plugin;
#[cfg(feature = "guest")]
mod services;

#[cfg(feature = "guest")]
pub use {plugin::*, services::*};

/// The relative path and content of each file in a copy of this crate that builds outside its
/// workspace. It expects the `SOURCES` of `chattree-wit` in a sibling folder of that name.
#[cfg(feature = "sources")]
pub const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// As [`SOURCES`], for the Python SDK.
#[cfg(feature = "sources")]
pub const PYTHON_SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/python.rs"));

/// As [`SOURCES`], for the TypeScript SDK.
#[cfg(feature = "sources")]
pub const TYPESCRIPT_SOURCES: &[(&str, &str)] =
    include!(concat!(env!("OUT_DIR"), "/typescript.rs"));
