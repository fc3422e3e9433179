//! The embedding model.

use async_trait::async_trait;

use crate::{Caller, ServiceError};

/// Turns text into vectors. The host does the chunking, keeps the index and searches it.
#[async_trait]
pub trait EmbeddingProvider: Send + Sync + 'static {
    /// The model's name. Stored vectors record it, and are made again when it differs.
    fn model_id(&self) -> &str;

    /// A vector for each of 1 to 16 passages, in their order and all of one size. The vectors need
    /// not be normalised.
    ///
    /// Fail with `InvalidArgument` if the model refuses these texts, and the host asks again with
    /// fewer or shorter ones.
    async fn embed(&self, caller: &Caller, texts: &[String])
    -> Result<Vec<Vec<f32>>, ServiceError>;
}
