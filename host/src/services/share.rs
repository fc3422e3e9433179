//! Text and files for the user to pass on.

use std::sync::Arc;

use chattree_wit::host::files::FileInfo;

use super::files::FileStore;
use super::{Dependencies, Result, Service, bind};
use crate::base::check;
use crate::events::EventSender;
use crate::{Attachment, Caller, HostEvent};

bind!(share {
    async fn text(text: String, subject: Option<String>) -> Result<()> = [ShareText];
    async fn file(handle: String, text: Option<String>) -> Result<FileInfo> = [ShareFile];
});

pub(crate) struct Share {
    events: EventSender,
    files: Arc<FileStore>,
    max_chars: usize,
}

impl Service for Share {
    fn new(dependencies: &Dependencies) -> Self {
        Self {
            events: dependencies.events.clone(),
            files: dependencies.files.clone(),
            max_chars: dependencies.limits.device.share_chars,
        }
    }
}

impl Share {
    async fn text(&self, caller: &Caller, text: String, subject: Option<String>) -> Result<()> {
        check::not_blank("the text to share", &text)?;
        self.offer(caller, subject, Some(text), None)
    }

    async fn file(
        &self,
        caller: &Caller,
        handle: String,
        text: Option<String>,
    ) -> Result<FileInfo> {
        let file = self.files.find(caller.plugin_id(), &handle)?;
        let info = FileInfo::from(&file);
        self.offer(caller, None, text, Some(file)).map(|()| info)
    }

    fn offer(
        &self,
        caller: &Caller,
        subject: Option<String>,
        text: Option<String>,
        file: Option<Attachment>,
    ) -> Result<()> {
        check::chars("the text to share", text.as_deref().unwrap_or_default(), self.max_chars)?;
        check::chars("a subject", subject.as_deref().unwrap_or_default(), self.max_chars)?;
        let (plugin, session) = (caller.plugin_id().clone(), caller.session().id().to_owned());
        self.events.send_for(caller, HostEvent::Share { plugin, session, subject, text, file })
    }
}
