//! What every layer uses: ids, capabilities, errors, the clock, argument checks and admission.

mod access;
#[cfg(windows)]
pub(crate) mod acl;
mod admission;
mod blocking;
mod capability;
mod capability_set;
pub(crate) mod check;
pub(crate) mod clock;
mod deadline;
pub(crate) mod descriptors;
mod error;
pub(crate) mod feed;
mod file_id;
mod folders;
pub(crate) mod json;
mod output;
pub(crate) mod panics;
mod per_plugin;
mod plugin_id;
mod question;
pub(crate) mod random;
mod session;
pub(crate) mod text;
mod user_id;

pub use access::Access;
pub(crate) use admission::Admission;
pub(crate) use blocking::{
    blocking, holding_until_blocked, joined, off_worker, off_worker_if_large,
};
pub use capability::{Capability, Level};
pub(crate) use capability_set::{CapabilitySet, Needs};
pub use clock::Clock;
pub(crate) use deadline::Deadline;
pub use error::{Error, ErrorKind, Result};
pub(crate) use file_id::FileId;
pub(crate) use folders::{
    create_home, create_private_dir, create_private_file, require_own, sync_folder,
};
pub use json::Json;
pub(crate) use output::DataForm;
pub use output::{Attachment, Audience, Content, Output, Shown};
pub(crate) use per_plugin::PerPlugin;
pub use plugin_id::PluginId;
pub use question::{Answer, Ask, Question, Questions};
pub(crate) use question::{Asker, Origin};
pub use session::{Message, Session};
pub use user_id::UserId;
