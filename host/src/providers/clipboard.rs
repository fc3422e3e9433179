//! The clipboard.

use async_trait::async_trait;

use crate::{Caller, ServiceError};

/// Reads and replaces the clipboard's text.
#[async_trait]
pub trait ClipboardProvider: Send + Sync + 'static {
    /// The clipboard's text. It is empty if the clipboard is empty or holds something other than
    /// text.
    async fn read(&self, caller: &Caller) -> Result<String, ServiceError>;

    /// Replaces the text.
    async fn write(&self, caller: &Caller, text: String) -> Result<(), ServiceError>;
}
