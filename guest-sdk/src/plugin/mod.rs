//! What a handler takes and gives, and the export that calls it.

mod call;
#[doc(hidden)]
pub mod export;
mod output;
mod tool;

pub use call::Call;
/// The generated bindings under this crate, for what it does not wrap.
pub use chattree_wit::guest as bindings;
pub use chattree_wit::guest::Error;
pub use chattree_wit::guest::calls::{CardContent, Content, TaskRun, Trigger};
pub use chattree_wit::guest::types::{
    Denial, Event, FileHandle, Header, Session, Severity, Timestamp,
};
pub use output::Output;
pub use serde_json::json;
pub use tool::Tool;
pub use {log, serde_json};

/// The result of a host function or a handler.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;
