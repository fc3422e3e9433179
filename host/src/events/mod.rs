//! Things that happen outside a call: events for the embedder, and events for plugins.

mod host_event;
mod outcome;
mod relay;

pub(crate) use host_event::EventSender;
pub use host_event::{Events, ExtensionState, HostEvent};
pub use outcome::Outcome;
pub(crate) use outcome::OutcomeList;
pub(crate) use relay::{Recipients, Relay, TransientEvent, new_event};
