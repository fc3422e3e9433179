//! Resident extensions: components that register tools, hooks and widgets, and are called back.
//!
//! Extensions start on their own when a call or a listing first needs them.
//! [`Host::start`](crate::Host::start) starts them all, and runs their channels and cron jobs.

// Each extension has a supervisor task, which activates it, delivers its notices and restarts it.
// Tools and hooks run on their caller's task instead, one at a time. A change to a plugin sends no
// restart message: the supervisor and every caller compare what the extension was started with to
// the registry, so a change by any process takes effect at the next call.

mod channels;
mod dependencies;
mod event_loop;
mod handle;
mod hooks;
mod interface;
mod manager;
mod supervisor;

pub use chattree_wit::host::channels::{InboundMessage, OutboundMessage};
pub use chattree_wit::host::widgets::{KeyResponse, Span, SpanStyle, ThemeColor};

pub use channels::Channel;
pub(crate) use channels::Channels;
pub(crate) use handle::Availability;
pub use handle::ExtensionStatus;
pub(crate) use hooks::Hooks;
pub use hooks::Section;
pub(crate) use interface::Interface;
pub(crate) use manager::ExtensionManager;

pub use crate::events::ExtensionState;
pub use crate::registrations::{Hook, HookEvent, Overlay, Theme, Verdict, Widget};
