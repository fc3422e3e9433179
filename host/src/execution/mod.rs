//! Runs plugins' code: in a fresh sandbox for each call, or on an extension's resident instance.

mod activation;
mod call_log;
mod callbacks;
mod catalog;
mod executor;
mod job;
mod lifecycle;
mod plugin_state;
mod recording;
mod results;
mod spares;

pub(crate) use activation::{Activation, InstanceEnd};
pub use call_log::CallWatch;
pub(crate) use executor::{Executor, ResidentTool, Residents};
pub(crate) use job::{Job, Target};
