//! The files that calls attach: as resources, and in a result.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
use chattree_host::{Attachment, Host};
use rmcp::ErrorData;
use rmcp::model::{ContentBlock, ProtocolVersion, Resource, ResourceContents};
use serde_json::json;

const PREFIX: &str = "chattree://files/";
/// Files that drop off the list can still be read.
const MAX_LISTED: usize = 100;
/// For all the files of one result. Clients refuse a result of more than a megabyte, and base64 adds a
/// third.
const MAX_INLINE_BYTES: u64 = 700 * 1024;
const MAX_INLINE_TEXT_BYTES: u64 = 64 * 1024;

#[derive(Default)]
pub(super) struct Files {
    handles: Mutex<VecDeque<String>>,
}

impl Files {
    fn handles(&self) -> MutexGuard<'_, VecDeque<String>> {
        self.handles.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A link to each file, the content of the small ones, and where each is on disk.
    pub(super) async fn blocks(
        &self,
        host: &Host,
        files: &[Attachment],
        version: &ProtocolVersion,
    ) -> Result<Vec<ContentBlock>, ErrorData> {
        let (mut blocks, mut contents, mut room) = (Vec::new(), Vec::new(), MAX_INLINE_BYTES);
        for file in files {
            let resource = self.offer(file);
            let inline =
                if file.size <= room { inline(file, &resource.uri, version).await } else { None };
            room -= inline.as_ref().map_or(0, |_| file.size);
            if *version >= ProtocolVersion::V_2025_06_18 {
                blocks.push(ContentBlock::resource_link(resource));
            } else if inline.is_none() {
                // Earlier versions have no links.
                blocks.push(ContentBlock::resource(Self::read(host, &resource.uri).await?));
            }
            contents.extend(inline);
        }
        let place = |file: &Attachment| {
            let Attachment { name, size, path, .. } = file;
            ContentBlock::text(format!("{name} ({size} bytes) is at {}", path.display()))
        };
        Ok(blocks.into_iter().chain(contents).chain(files.iter().map(place)).collect())
    }

    fn offer(&self, file: &Attachment) -> Resource {
        let mut handles = self.handles();
        handles.retain(|handle| *handle != file.handle);
        handles.push_front(file.handle.clone());
        handles.truncate(MAX_LISTED);
        resource(file)
    }

    /// Newest first.
    pub(super) fn list(&self, host: &Host) -> Vec<Resource> {
        let handles = self.handles();
        handles.iter().filter_map(|handle| host.file(handle)).map(|it| resource(&it)).collect()
    }

    pub(super) async fn read(host: &Host, uri: &str) -> Result<ResourceContents, ErrorData> {
        let missing = |cause: &str| {
            ErrorData::resource_not_found(
                format!("{cause}; call the tool again for a new file"),
                Some(json!({"uri": uri})),
            )
        };
        let file = uri.strip_prefix(PREFIX).and_then(|handle| host.file(handle));
        let file = file.ok_or_else(|| missing("no file has that address, or it has expired"))?;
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

/// The file as a picture, as audio or as text, if it is one of those.
async fn inline(file: &Attachment, uri: &str, version: &ProtocolVersion) -> Option<ContentBlock> {
    let mime_type = file.mime_type.as_str();
    let read = async || tokio::fs::read(&file.path).await.ok();
    if mime_type.starts_with("text/") || mime_type.ends_with("json") || mime_type.ends_with("xml") {
        let bytes = if file.size <= MAX_INLINE_TEXT_BYTES { read().await? } else { return None };
        let text = ResourceContents::text(String::from_utf8(bytes).ok()?, uri);
        Some(ContentBlock::resource(text.with_mime_type(mime_type)))
    } else if mime_type.starts_with("image/") {
        let bytes = read().await?;
        Some(ContentBlock::image(BASE64_STANDARD.encode(&bytes), picture_type(&bytes)?))
    } else if mime_type.starts_with("audio/") && *version >= ProtocolVersion::V_2025_03_26 {
        Some(ContentBlock::audio(BASE64_STANDARD.encode(read().await?), mime_type))
    } else {
        None
    }
}

/// One of the four kinds that model APIs take. They refuse a whole conversation over a picture that
/// is not what its type says, so a plugin's file name is not enough.
fn picture_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}
