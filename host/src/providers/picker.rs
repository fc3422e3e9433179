//! Asking the user for a file.

use std::path::PathBuf;

use async_trait::async_trait;

use crate::{Caller, ServiceError};

/// Lets the user choose a file for a plugin. The call's deadline is paused meanwhile.
#[async_trait]
pub trait FilePicker: Send + Sync + 'static {
    /// The file that the user chose, or none if they cancelled. The plugin gets a copy and its
    /// name, never its path. `title` is the plugin's text; `extensions` are in lower case without a
    /// dot, and empty for any file. The plugin reads your error too, so keep paths out of it.
    async fn pick(
        &self,
        caller: &Caller,
        title: Option<&str>,
        extensions: &[String],
    ) -> Result<Option<PathBuf>, ServiceError>;
}
