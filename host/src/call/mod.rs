//! One call of a plugin, from its request to its output.

mod admission;
mod caller;
mod deadline;
mod executor;
pub(crate) mod nulls;
mod output;
mod request;
mod session;
mod trace;

pub(crate) use admission::Admission;
pub use caller::Caller;
pub(crate) use caller::Circumstances;
pub(crate) use deadline::Deadline;
pub(crate) use executor::{Executor, Job, Target, busy};
pub(crate) use output::add_denied;
pub use output::{Attachment, Audience, Content, Output};
pub(crate) use request::Input;
pub use request::Request;
pub use session::{Message, Session};
pub use trace::{HostCall, Trace};
