//! Chat services that an extension bridges to the assistant.

use std::sync::Arc;

use chattree_wit::host::channels::InboundMessage;

use super::{Dependencies, Result, Service, bind};
use crate::base::check;
use crate::base::text::{self, quoted};
use crate::events::EventSender;
use crate::registrations::{Directory, Handler, RegisteredChannel, Registrations};
use crate::{Caller, HostEvent, Limits, ServiceError};

bind!(channels {
    async fn register(name: String, config_schema: String, handler: u32) -> Result<()> = [ChannelsRegister];
    async fn deliver(channel: String, message: InboundMessage) -> Result<()> = [ChannelsRegister];
});

const BUILT_IN: [&str; 5] = ["feishu", "qq", "napcat", "web", "cli"];
const MAX_NAME_BYTES: usize = 64;

pub(crate) struct Channels {
    directory: Arc<Directory>,
    events: EventSender,
    limits: Arc<Limits>,
}

impl Service for Channels {
    fn new(dependencies: &Dependencies) -> Self {
        Self {
            directory: dependencies.directory.clone(),
            events: dependencies.events.clone(),
            limits: dependencies.limits.clone(),
        }
    }
}

impl Channels {
    async fn register(
        &self,
        caller: &Caller,
        name: String,
        config_schema: String,
        handler: u32,
    ) -> Result<()> {
        if !text::is_name(&name, MAX_NAME_BYTES, "_-") {
            let message = format!(
                "{} is no name for a channel; use up to {MAX_NAME_BYTES} lower-case letters, digits, _ and -",
                quoted(&name)
            );
            return Err(ServiceError::InvalidArgument(message));
        }
        check::bytes(
            "a channel's schema",
            config_schema.len(),
            self.limits.extensions.schema_bytes,
        )?;
        let config_schema = serde_json::from_str(&config_schema)
            .map_err(|error| check::not_json("a channel's schema", &error))?;
        let _naming = self.directory.naming.lock();
        let holder = self
            .directory
            .all()
            .into_iter()
            .find(|other| has_channel(other, &name))
            .map(|other| other.plugin.id.clone());
        Handler::require_free("a channel", &name, holder.as_ref() == Some(caller.plugin_id()))?;
        if let Some(holder) =
            holder.as_deref().or(BUILT_IN.contains(&name.as_str()).then_some("the assistant"))
        {
            return Err(ServiceError::Blocked(format!(
                "the channel {name} belongs to {holder}; pick another name"
            )));
        }
        let registrations = caller.registrations()?;
        registrations.add("", |items| {
            let handler = Handler { name, id: handler };
            items.channels.push(RegisteredChannel {
                handler,
                config_schema,
                is_running: false,
                review_at: Some(i64::MIN),
            });
            Ok(())
        })?;
        registrations.mailbox.wake.notify_one();
        Ok(())
    }

    async fn deliver(
        &self,
        caller: &Caller,
        channel: String,
        message: InboundMessage,
    ) -> Result<()> {
        if !has_channel(caller.registrations()?, &channel) {
            return Err(ServiceError::NotFound(format!(
                "this extension has no channel {}; register it first",
                quoted(&channel)
            )));
        }
        let InboundMessage { sender, chat_id, content, media, metadata } = &message;
        // Each media address counts one extra byte, so that empty ones also count against the
        // limit.
        let bytes = [sender, chat_id, content]
            .into_iter()
            .chain(media)
            .chain(metadata)
            .map(String::len)
            .sum::<usize>()
            + media.len();
        check::bytes("a channel's message", bytes, self.limits.events.message_bytes)?;
        if let Some(metadata) = metadata {
            check::json("a message's metadata", metadata, usize::MAX)?;
        }
        self.events.send_for(
            caller,
            HostEvent::ChannelMessage { plugin: caller.plugin_id().clone(), channel, message },
        )
    }
}

fn has_channel(registrations: &Registrations, name: &str) -> bool {
    registrations.items.lock().channels.iter().any(|channel| channel.handler.name == name)
}
