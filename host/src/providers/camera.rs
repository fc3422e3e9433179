//! Taking photos.

use async_trait::async_trait;
pub use chattree_wit::host::camera::Facing;

use crate::{Caller, ServiceError};

/// What a plugin asks of the camera.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PhotoRequest {
    /// The camera that it prefers.
    pub facing: Option<Facing>,
    /// From 1 to 100.
    pub quality: Option<u8>,
    /// The host refuses a larger photo, so there is no use in reading more.
    pub max_bytes: usize,
}

impl PhotoRequest {
    /// A request without preferences, to test a provider with.
    pub fn new(max_bytes: usize) -> Self {
        Self { facing: None, quality: None, max_bytes }
    }
}

/// A picture.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Photo {
    /// A file name without a path. Its extension gives the media type.
    pub name: String,
    /// The file's bytes.
    pub content: Vec<u8>,
}

impl Photo {
    /// A picture with a file name and its bytes.
    pub fn new(name: impl Into<String>, content: Vec<u8>) -> Self {
        Self { name: name.into(), content }
    }
}

/// Takes photos. The call's deadline is paused meanwhile, so set a timeout of your own.
#[async_trait]
pub trait CameraProvider: Send + Sync + 'static {
    /// A photo, or none if the user cancels.
    async fn capture(
        &self,
        caller: &Caller,
        request: PhotoRequest,
    ) -> Result<Option<Photo>, ServiceError>;
}
