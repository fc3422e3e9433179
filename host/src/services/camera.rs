//! The device's camera.

use std::sync::Arc;

use chattree_wit::host::camera::{Facing, FileInfo};

use super::files::FileStore;
use super::{Dependencies, Result, Service, bind};
use crate::base::check;
use crate::providers::{CurrentProviders, Photo, PhotoRequest};
use crate::{Caller, ServiceError};

bind!(camera {
    async fn capture(facing: Option<Facing>, quality: Option<u8>) -> Result<Option<FileInfo>> = [CameraCapture];
});

pub(crate) struct Camera {
    providers: CurrentProviders,
    files: Arc<FileStore>,
    max_bytes: usize,
    per_call: usize,
}

impl Service for Camera {
    fn new(dependencies: &Dependencies) -> Self {
        Self {
            providers: dependencies.providers.clone(),
            files: dependencies.files.clone(),
            max_bytes: dependencies.limits.files.file_bytes,
            per_call: dependencies.limits.call.host_events,
        }
    }
}

impl Camera {
    async fn capture(
        &self,
        caller: &Caller,
        facing: Option<Facing>,
        quality: Option<u8>,
    ) -> Result<Option<FileInfo>> {
        if let Some(quality @ (0 | 101..)) = quality {
            let message = format!("a photo's quality cannot be {quality}; give 1 to 100");
            return Err(ServiceError::InvalidArgument(message));
        }
        let message = "this host has no camera; set a command for camera in its configuration";
        let provider = self.providers.get(|it| &it.camera);
        let provider = provider.ok_or_else(|| ServiceError::Unsupported(message.into()))?;
        // Count captures, because the deadline is paused during each and so cannot end a loop of
        // them.
        check::amount("one call", caller.count_host_event(), self.per_call, "photos and notices")?;
        let request = PhotoRequest { facing, quality, max_bytes: self.max_bytes };
        let photo = caller.waiting_for_person(provider.capture(caller, request)).await?;
        let Some(Photo { name, content }) = photo else { return Ok(None) };
        Ok(Some(FileInfo::from(&self.files.create(caller, name, content).await?)))
    }
}
