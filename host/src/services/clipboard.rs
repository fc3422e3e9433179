//! The system clipboard.

use std::sync::Arc;

use super::{Dependencies, Result, Service, bind};
use crate::base::check;
use crate::providers::{ClipboardProvider, CurrentProviders};
use crate::{Caller, ServiceError};

bind!(clipboard {
    async fn read() -> Result<String> = [ClipboardRead];
    async fn has_text() -> Result<bool> = [ClipboardRead];
    async fn write(text: String) -> Result<()> = [ClipboardWrite];
});

pub(crate) struct Clipboard {
    providers: CurrentProviders,
    max_chars: usize,
}

impl Service for Clipboard {
    fn new(dependencies: &Dependencies) -> Self {
        let max_chars = dependencies.limits.device.clipboard_chars;
        Self { providers: dependencies.providers.clone(), max_chars }
    }
}

impl Clipboard {
    fn provider(&self) -> Result<Arc<dyn ClipboardProvider>> {
        let message = "this host has no clipboard; its application must provide one";
        self.providers
            .get(|it| &it.clipboard)
            .ok_or_else(|| ServiceError::Unsupported(message.into()))
    }

    async fn read(&self, caller: &Caller) -> Result<String> {
        Ok(self.provider()?.read(caller).await?.chars().take(self.max_chars).collect())
    }

    async fn has_text(&self, caller: &Caller) -> Result<bool> {
        Ok(!self.provider()?.read(caller).await?.is_empty())
    }

    async fn write(&self, caller: &Caller, text: String) -> Result<()> {
        check::chars("text for the clipboard", &text, self.max_chars)?;
        self.provider()?.write(caller, text).await
    }
}
