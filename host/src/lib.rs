//! An embeddable host for the WebAssembly plugins of an AI chat assistant.
//!
//! ```
//! use chattree_host::{Content, Host, Package};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let home = tempfile::tempdir()?;
//! # std::env::set_current_dir("..")?;
//! let host = Host::builder(&home).build()?;
//! host.install(&Package::open("examples/hello")?).await?;
//!
//! for tool in host.tools().await? {
//!     println!("{}: {:?}", tool.name, tool.input_schema); // offer these to your model
//! }
//! let output = host.invoke("/hello World").await?;
//! assert_eq!(output.content, Content::Text("Hello, World".into()));
//! # Ok(())
//! # }
//! ```
//!
//! A [`Host`] is one user's plugins, grants and data, kept in a home folder that several processes
//! may share. A [`Runtime`] holds compiled code and the instance pool, and can serve many hosts,
//! as it does for a server's [`users`].
//! Every call runs in a fresh sandbox under [`Limits`]; dropping its future cancels it. What only
//! your application can do, such as asking the user, goes through [`providers`].

mod background;
pub mod backup;
mod base;
mod caller;
mod dispatch;
mod distribution;
mod events;
mod execution;
pub mod extensions;
mod host;
pub mod limits;
mod management;
pub mod network;
mod package;
mod permissions;
pub mod providers;
mod reading;
mod registrations;
mod registry;
mod runtime;
mod services;
mod store;
pub mod ui;
pub mod users;

#[doc(inline)]
pub use chattree_wit::host::scheduler::Timing;
/// The error of a service or a provider, as a plugin receives it. `message()` gives its text.
#[doc(inline)]
pub use chattree_wit::host::types::Error as ServiceError;
#[doc(inline)]
pub use chattree_wit::host::types::{Denial, Severity};
pub use serde_json;

pub use background::{Background, ScheduledTask, Stepper, WebhookEndpoint, WebhookReply};
pub use base::{
    Access, Answer, Ask, Attachment, Audience, Capability, Clock, Content, Error, ErrorKind, Json,
    Level, Message, Output, PluginId, Question, Questions, Result, Session, Shown, UserId,
};
pub use caller::{Caller, CallerBuilder, HostCall, Trace};
pub use dispatch::{Request, Tool};
pub use distribution::{Published, RegistryLogin};
pub use events::{Events, Followed, Follower, HostEvent, Outcome};
pub use execution::CallWatch;
pub use host::{Host, HostBuilder};
pub use limits::Limits;
pub use management::{InstallOptions, InstallReview, PluginChanges, SettingValue};
pub use network::transfer::Progress;
pub use package::{
    AllowedSigners, Effects, Manifest, Package, PluginKind, Schema, Source, manifest, signature,
};
pub use permissions::GrantState;
pub use reading::Validation;
pub use registry::{PluginInfo, PluginLimits};
pub use runtime::{Inspection, Runtime, RuntimeBuilder, UndeclaredImport};
pub use services::ai::budget::TokenBudget;
pub use store::{AuditAction, AuditEntry, CallRecord, RecordedHostCall, SecretKey};
