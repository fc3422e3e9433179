//! The language model.

use async_trait::async_trait;
pub use chattree_wit::host::ai::{Completion, CompletionRequest};

use crate::{Caller, ServiceError};

/// Answers plugins' prompts.
#[async_trait]
pub trait CompletionProvider: Send + Sync + 'static {
    /// Answers one prompt. The request is within the limits, and always has `max_tokens`. The host
    /// enforces `timeout_ms` by dropping the future.
    async fn complete(
        &self,
        caller: &Caller,
        request: CompletionRequest,
    ) -> Result<Completion, ServiceError>;
}
