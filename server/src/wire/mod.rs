//! The JSON of the HTTP API, of MCP's structured results and of `chattree --json`.
//!
//! Each type is made from the host's own with `From`, and serialises to the documented keys. The
//! schemas in `/openapi.json` are derived from these types, and their doc comments are its text.
//!
//! ```
//! use chattree_host::{Error, ErrorKind};
//! use chattree_server::wire::Failure;
//!
//! let failure = Failure::from(&Error::new(ErrorKind::Busy, "try again"));
//! let json = r#"{"type":"error","error":{"code":"busy","message":"try again"}}"#;
//! assert_eq!(serde_json::to_string(&failure)?, json);
//! # Ok::<(), serde_json::Error>(())
//! ```

pub(crate) mod assistant;
mod audit;
pub(crate) mod bridge;
pub(crate) mod card;
pub(crate) mod common;
pub(crate) mod device;
pub(crate) mod events;
pub(crate) mod extensions;
mod failure;
pub(crate) mod hooks;
pub(crate) mod install;
mod output;
pub(crate) mod plugins;
pub(crate) mod questions;
pub(crate) mod records;
pub(crate) mod review;
mod session;
pub(crate) mod settings;
mod tasks;
pub(crate) mod tools;
pub(crate) mod users;

pub use assistant::{Answered, TokenBudget};
pub use audit::AuditEntry;
pub use failure::Failure;
pub use install::Update;
pub use output::Output;
pub use plugins::PluginSummary;
pub use records::CallRecord;
pub use settings::{SettingSummary, Webhook};
pub use tasks::{Outcome, Task};
pub use tools::ToolSummary;
