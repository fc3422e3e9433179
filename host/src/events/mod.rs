//! Things that happen outside a call: events for the embedder, and events for plugins.

mod follower;
mod host_event;
mod outcome;
mod relay;
mod sender;

pub use follower::{Followed, Follower};
pub use host_event::{ExtensionState, HostEvent};
pub use outcome::Outcome;
pub(crate) use outcome::OutcomeList;
pub(crate) use relay::{Recipients, Relay, TransientEvent, new_event};
pub use sender::Events;
pub(crate) use sender::{EventChannel, EventSender};
