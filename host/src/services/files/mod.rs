//! Files behind opaque handles.

mod picked;
mod store;

use std::sync::Arc;

use chattree_wit::host::files::{File, FileInfo};
pub(crate) use store::FileStore;

use super::{Dependencies, Result, Service, bind};
use crate::base::{blocking, check, text};
use crate::providers::FilePicker;
use crate::{Answer, Ask, Caller, Limits, ServiceError};

bind!(files {
    async fn pick(title: Option<String>, extensions: Vec<String>) -> Result<Option<FileInfo>> = [FilesPick];
    async fn read(handle: String) -> Result<File> = [FilesRead];
    async fn write(name: String, content: Vec<u8>) -> Result<FileInfo> = [FilesWrite];
});

pub(crate) struct Files {
    files: Arc<FileStore>,
    picker: Option<Arc<dyn FilePicker>>,
    limits: Arc<Limits>,
}

impl Service for Files {
    fn new(dependencies: &Dependencies) -> Self {
        let Dependencies { files, providers, limits, .. } = dependencies;
        Self {
            files: files.clone(),
            picker: providers.built().picker.clone(),
            limits: limits.clone(),
        }
    }
}

impl Files {
    async fn pick(
        &self,
        caller: &Caller,
        mut title: Option<String>,
        extensions: Vec<String>,
    ) -> Result<Option<FileInfo>> {
        let extensions = picked::extensions(&extensions)?;
        let nobody = || {
            ServiceError::Unsupported("nobody can be asked for a file here; run the plugin from a terminal, or give the host a file picker".into())
        };
        let picker = match caller.has_asker() {
            true => None,
            false => Some(self.picker.as_ref().ok_or_else(nobody)?),
        };
        // Count questions, because the deadline is paused during each and so cannot end a plugin
        // that keeps asking.
        check::amount(
            "one call",
            caller.count_host_event(),
            self.limits.call.host_events,
            "questions and host events",
        )?;
        if let Some(title) = &mut title {
            text::shorten(title, self.limits.cards.title_chars);
        }
        let answer = match picker {
            Some(picker) => {
                let path = picker.pick(caller, title.as_deref(), &extensions);
                caller.waiting_for_person(path).await?.map_or(Answer::No, Answer::Path)
            }
            None => {
                let ask = Ask::File { title, extensions: extensions.clone() };
                caller.ask(ask).await.ok_or_else(nobody)?
            }
        };
        let max_bytes = self.limits.files.file_bytes;
        let (name, content) = match answer {
            Answer::Path(path) => {
                blocking(move || picked::load(&path, &extensions, max_bytes)).await?
            }
            Answer::File(name, content) => (picked::name(name.as_ref(), &extensions)?, content),
            _ => return Ok(None),
        };
        self.write(caller, name, content).await.map(Some)
    }

    async fn read(&self, caller: &Caller, handle: String) -> Result<File> {
        let file = self.files.find(caller.plugin_id(), &handle)?;
        Ok(File {
            content: self.files.read(caller.plugin_id(), &file).await?,
            info: (&file).into(),
        })
    }

    async fn write(&self, caller: &Caller, name: String, content: Vec<u8>) -> Result<FileInfo> {
        Ok((&self.files.create(caller, name, content).await?).into())
    }
}
