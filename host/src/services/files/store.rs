//! Plugins' files on disk, and their handles. A handle works, in any process, for as long as its file
//! is kept.
//!
//! A file is `files/<handle>/<name>` in its plugin's folder, so none ever replaces another. Rows in
//! the store keep the quota exact across processes.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use chattree_wit::host::files::FileInfo;

use crate::base::text::quoted;
use crate::base::{blocking, check, create_private_dir, random};
use crate::limits::FileLimits;
use crate::services::Result;
use crate::store::{Store, StoreError, layout};
use crate::{Attachment, Caller, Clock, PluginId, ServiceError};

const DAY_MS: i64 = 24 * 60 * 60 * 1000;
const MAX_NAME_BYTES: usize = 255;

pub(crate) struct FileStore {
    store: Arc<Store>,
    clock: Clock,
    limits: FileLimits,
}

impl FileStore {
    pub(crate) fn new(store: Arc<Store>, clock: Clock, limits: FileLimits) -> Self {
        Self { store, clock, limits }
    }

    /// The files among `handles` that are this plugin's, each once.
    pub(crate) fn attachments(&self, plugin: &PluginId, handles: &[String]) -> Vec<Attachment> {
        let mut seen = std::collections::HashSet::new();
        handles
            .iter()
            .filter(|handle| seen.insert(*handle))
            // Each takes a query, and no plugin has more files than this.
            .take(self.limits.count)
            .filter_map(|handle| self.find(plugin, handle).ok())
            .collect()
    }

    pub(crate) fn find(&self, plugin: &PluginId, handle: &str) -> Result<Attachment> {
        let found = self.find_with_owner(handle);
        found.filter(|(owner, _)| owner == plugin).map(|(_, file)| file).ok_or_else(|| {
            ServiceError::NotFound(format!(
                "no file has the handle {}; a handle works for one plugin, until its file expires",
                quoted(handle)
            ))
        })
    }

    /// A file of any installed plugin's, for the embedder.
    pub(crate) fn find_any(&self, handle: &str) -> Option<Attachment> {
        self.find_with_owner(handle).map(|(_, file)| file)
    }

    fn find_with_owner(&self, handle: &str) -> Option<(PluginId, Attachment)> {
        let (plugin, size) = self.store.file(handle).ok()??;
        let entry = self.path(&plugin).join(handle).read_dir().ok()?.next()?.ok()?;
        let file = self.describe(&plugin, handle, entry.file_name().into_string().ok()?, size);
        entry.file_type().ok()?.is_file().then_some((plugin, file))
    }

    fn describe(&self, plugin: &PluginId, handle: &str, name: String, size: u64) -> Attachment {
        Attachment {
            path: self.path(plugin).join(handle).join(&name),
            mime_type: mime_guess::from_path(&name).first_or_octet_stream().to_string(),
            handle: handle.to_owned(),
            size,
            name,
        }
    }

    pub(crate) async fn read(
        self: &Arc<Self>,
        plugin: &PluginId,
        file: &Attachment,
    ) -> Result<Vec<u8>> {
        let (this, plugin, path) =
            (self.clone(), plugin.clone(), Path::new(&file.handle).join(&file.name));
        blocking(move || this.folder(&plugin)?.read(path)).await.map_err(|error| {
            match error.kind() {
                io::ErrorKind::NotFound => ServiceError::NotFound(format!(
                    "the file {} has expired or was removed; make or pick it again",
                    quoted(&file.name)
                )),
                _ => StoreError::from(error).into(),
            }
        })
    }

    pub(crate) async fn create(
        self: &Arc<Self>,
        caller: &Caller,
        name: String,
        content: Vec<u8>,
    ) -> Result<Attachment> {
        if name.contains(is_unfit_for_name) || matches!(name.trim(), "" | "." | "..") {
            return Err(ServiceError::InvalidArgument(format!(
                "{} is not a file name; give one without a path, such as report.md",
                quoted(&name)
            )));
        }
        check::bytes("a file's name", name.len(), MAX_NAME_BYTES)?;
        check::bytes("a file", content.len(), self.limits.file_bytes)?;
        let (this, caller) = (self.clone(), caller.clone());
        Ok(blocking(move || this.write(&caller, name, &content)).await?)
    }

    fn write(
        &self,
        caller: &Caller,
        name: String,
        content: &[u8],
    ) -> Result<Attachment, StoreError> {
        let (plugin, time_left) = (caller.plugin_id().clone(), || caller.time_left());
        if let Err(error) = self.remove_expired(time_left) {
            tracing::warn!("an expired file stays for now: {error}");
        }
        let handle = random::id("f_");
        // Add the row before the file. A crash between them then leaves a row that expires, not a
        // file that no quota counts.
        let writer = self.store.blocking_writer_within(time_left)?;
        writer.add_file(&plugin, &handle, content.len(), &self.limits)?;
        let relative = Path::new(&handle).join(&name);
        let written = self.folder(&plugin).and_then(|folder| {
            folder.create_dir(&handle).and_then(|()| folder.write(&relative, content))
        });
        if let Err(error) = written {
            self.remove(&plugin, &handle, time_left)?;
            return Err(error.into());
        }
        Ok(self.describe(&plugin, &handle, name, content.len() as u64))
    }

    /// Deletes every plugin's files that have expired.
    pub(crate) fn remove_expired(
        &self,
        time_left: impl Fn() -> Duration,
    ) -> Result<(), StoreError> {
        let cutoff = self.clock.millis() - i64::from(self.limits.keep_days) * DAY_MS;
        let expired = self.store.files_created_by(cutoff)?;
        // Try every file before returning an error, so that one failure does not keep the others.
        let outcomes: Vec<_> = expired
            .iter()
            .map(|(plugin, handle)| self.remove(plugin, handle, &time_left))
            .collect();
        outcomes.into_iter().collect()
    }

    fn remove(
        &self,
        plugin: &PluginId,
        handle: &str,
        time_left: impl FnOnce() -> Duration,
    ) -> Result<(), StoreError> {
        match self.folder(plugin)?.remove_dir_all(handle) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
            _ => self.store.blocking_writer_within(time_left)?.remove_file(handle),
        }
    }

    fn path(&self, plugin: &PluginId) -> std::path::PathBuf {
        self.store.plugin_folder(plugin).join(layout::FILES)
    }

    fn folder(&self, plugin: &PluginId) -> io::Result<Dir> {
        let path = self.path(plugin);
        self.store.check_home().map_err(io::Error::other)?;
        create_private_dir(&path)?;
        Dir::open_ambient_dir(path, ambient_authority())
    }
}

/// Whether `c` is a path separator, or could hide or reorder part of a name where it is shown.
pub(super) fn is_unfit_for_name(c: char) -> bool {
    c.is_control() || matches!(c, '/' | '\\' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

impl From<&Attachment> for FileInfo {
    fn from(file: &Attachment) -> Self {
        let Attachment { handle, name, size, mime_type, .. } = file.clone();
        Self { handle, name, size: size.try_into().unwrap_or(u32::MAX), mime_type }
    }
}
