//! The files that calls attach, as resources.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
use chattree_host::{Attachment, Host};
use rmcp::ErrorData;
use rmcp::model::{Resource, ResourceContents};

const PREFIX: &str = "chattree://files/";
/// Files that drop off the list can still be read.
const MAX_LISTED: usize = 100;

pub(super) struct Files {
    host: Host,
    handles: Mutex<VecDeque<String>>,
}

impl Files {
    pub(super) fn new(host: Host) -> Self {
        Self { host, handles: Mutex::default() }
    }

    fn handles(&self) -> MutexGuard<'_, VecDeque<String>> {
        self.handles.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn offer(&self, file: &Attachment) -> Resource {
        let mut handles = self.handles();
        handles.retain(|handle| *handle != file.handle);
        handles.push_front(file.handle.clone());
        handles.truncate(MAX_LISTED);
        resource(file)
    }

    /// Newest first.
    pub(super) fn list(&self) -> Vec<Resource> {
        let handles = self.handles();
        handles.iter().filter_map(|handle| self.host.file(handle)).map(|it| resource(&it)).collect()
    }

    pub(super) async fn read(&self, uri: &str) -> Result<ResourceContents, ErrorData> {
        let missing = |cause: &str| {
            ErrorData::resource_not_found(
                format!("{cause}; call the tool again for a new file"),
                None,
            )
        };
        let file = uri.strip_prefix(PREFIX).and_then(|handle| self.host.file(handle));
        let file = file.ok_or_else(|| missing("no file of this session has that address"))?;
        let bytes = tokio::fs::read(&file.path).await;
        let bytes = bytes.map_err(|error| missing(&format!("the file cannot be read: {error}")))?;
        let contents = match String::from_utf8(bytes) {
            Ok(text) => ResourceContents::text(text, uri),
            Err(binary) => ResourceContents::blob(BASE64_STANDARD.encode(binary.as_bytes()), uri),
        };
        Ok(contents.with_mime_type(file.mime_type))
    }
}

fn resource(file: &Attachment) -> Resource {
    Resource::new(format!("{PREFIX}{}", file.handle), &file.name)
        .with_mime_type(&file.mime_type)
        .with_size(file.size)
}
