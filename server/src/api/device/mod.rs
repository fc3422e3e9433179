//! Providers whose work is done by the application at the other end of a stream.

mod providers;

use std::sync::Arc;
use std::time::Duration;

use chattree_host::providers::Providers;
use chattree_host::{Caller, Host, ServiceError};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::oneshot;

use super::link::Client;
use crate::wire::device::{DeviceAnswer, DeviceEvent, ProviderKind};

/// An answer on its way to the call that waits for it, which alone knows the type of its result.
pub(super) struct Delivery {
    pub(super) answer: DeviceAnswer,
    /// Tells the application what was wrong with the result, and is dropped if nothing was.
    pub(super) complaint: oneshot::Sender<String>,
}

#[derive(Clone)]
pub(super) struct Device {
    client: Arc<Client<DeviceEvent, Delivery>>,
    /// How long the user may take over a photo.
    patience: Duration,
}

impl Device {
    pub(super) fn new(client: Client<DeviceEvent, Delivery>, host: &Host) -> Self {
        Self {
            client: Arc::new(client.withdrawing_with(|id| DeviceEvent::Cancelled { id })),
            patience: Duration::from_millis(host.limits().call.question_timeout_ms),
        }
    }

    pub(super) fn providers(&self, kinds: &[ProviderKind]) -> Providers {
        kinds.iter().fold(Providers::new(), |providers, kind| match kind {
            ProviderKind::Calendar => providers.calendar(self.clone()),
            ProviderKind::Camera => providers.camera(self.clone()),
            ProviderKind::Clipboard => providers.clipboard(self.clone()),
            ProviderKind::Completion => providers.completion(self.clone()),
            ProviderKind::Contacts => providers.contacts(self.clone()),
            ProviderKind::Location => providers.location(self.clone()),
            ProviderKind::Notes => providers.notes(self.clone()),
            ProviderKind::Notifier => providers.notifier(self.clone()),
            ProviderKind::Opener => providers.opener(self.clone()),
            ProviderKind::Reminders => providers.reminders(self.clone()),
        })
    }

    /// `method` is written `calendar.events`. The call's deadline ends the wait, by dropping it.
    async fn ask<'a, T: DeserializeOwned + Send + 'static>(
        &self,
        caller: impl Into<Option<&'a Caller>>,
        method: &'static str,
        arguments: Value,
    ) -> Result<T, ServiceError> {
        let caller = caller.into();
        let plugin = caller.map(|it| it.plugin_id().to_string());
        let session = caller.map(|it| it.session().id().to_owned()).unwrap_or_default();
        let request = |id| DeviceEvent::Request { id, plugin, session, method, arguments };
        let Delivery { answer, complaint } = self.client.ask(request).await?;
        if let Some(error) = answer.error {
            return Err(error.into());
        }
        // A photo or a year of events would hold up a worker.
        let parse = move || {
            let result = answer.result.as_ref().map_or("null", |json| json.as_str());
            serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(result))
                // The place in the text is of no use to a binding's user, who never sees the text.
                .map_err(|error| error.to_string().split(" at line ").take(1).collect::<String>())
        };
        let parsed =
            tokio::task::spawn_blocking(parse).await.unwrap_or_else(|it| Err(it.to_string()));
        parsed.map_err(|cause| {
            let message =
                format!("the application's result for {method} is malformed: {cause:.300}");
            _ = complaint.send(message.clone());
            ServiceError::Failed(message)
        })
    }
}
