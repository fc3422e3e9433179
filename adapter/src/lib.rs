//! Runs Chattree's core modules, which speak JSON through `chattree.host_call`, on the typed
//! imports of `chattree:plugin`.
//!
//! The adapter only translates. Permissions, limits and storage are behind [`Imports`], so a legacy
//! module reaches nothing that a component cannot.
//!
//! This crate is a part of `chattree-host`, and its API may change in any release.
//!
//! The host calls [`add_to_linker`] once, makes a [`LegacyModule`] for each plugin and an [`Entry`]
//! for each of its tools, and gives [`LegacyModule::invoke`] a fresh store for each call.

mod card;
mod count;
mod encoding;
mod exports;
mod fault;
mod host_call;
mod input;
mod interfaces;
mod json;
mod memory;
mod module;
mod notification;
mod operations;
mod outline;
mod output;
mod payload;
mod plain;
mod reply;
mod resume;
mod time;

use chattree_wit::host;

pub use crate::card::card_to_json;
pub use crate::count::count_json_values;
pub use crate::exports::Entry;
pub use crate::fault::{Exit, Fault, LoadError};
pub use crate::host_call::{State, add_to_linker};
pub use crate::json::compact as compact_json;
pub use crate::module::{LegacyModule, Options};
pub use crate::notification::{notification_from_json, notification_to_json};
pub use crate::operations::operations;
pub use crate::outline::Outline;

macro_rules! imports {
    ($($interface:ident),*) => {
        /// Every interface of the `imports` world.
        pub trait Imports: $(host::$interface::Host +)* Send {}

        impl<T: $(host::$interface::Host +)* Send> Imports for T {}
    };
}

imports! {
    ai, bus, calendar, camera, clipboard, contacts, context, core, database, email, files, location,
    network, notes, notifications, open, reminders, scheduler, settings, share, storage, ui, websocket
}

/// The data of a store that runs a legacy module.
pub trait View: Send + 'static {
    /// What answers the module's calls.
    type Imports: Imports;

    /// The host's services, and the adapter's own part of the store.
    fn parts(&mut self) -> (&mut Self::Imports, &mut State);
}
