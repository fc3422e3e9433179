//! Chat services that extensions bridge. Their messages arrive as host events.

use std::sync::Arc;

use serde_json::Value;

use super::{ExtensionManager, OutboundMessage};
use crate::base::text::quoted;
use crate::caller::CallContext;
use crate::{Capability, Error, ErrorKind, PluginId, Result, Session};

/// A chat service that an extension bridges.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Channel {
    /// The extension.
    pub plugin: PluginId,
    /// Its name, which no other channel has.
    pub name: String,
    /// The JSON Schema of the settings that it uses.
    pub config_schema: Value,
    /// Whether it runs in this process.
    pub is_running: bool,
}

/// Lists channels, and sends replies through them.
pub(crate) struct Channels {
    pub(crate) extensions: Arc<ExtensionManager>,
}

impl Channels {
    pub(crate) fn list(&self) -> Result<Vec<Channel>> {
        let mut channels = Vec::new();
        for activation in self.extensions.activations()? {
            let registrations = &activation.registrations;
            channels.extend(registrations.items.lock().channels.iter().map(|channel| Channel {
                plugin: registrations.plugin.id.clone(),
                name: channel.handler.name.clone(),
                config_schema: channel.config_schema.clone(),
                is_running: channel.is_running,
            }));
        }
        Ok(channels)
    }

    pub(crate) async fn send(&self, channel: &str, message: OutboundMessage) -> Result<()> {
        self.extensions.ready(|extension| extension.may_hold(Capability::ChannelsRegister)).await?;
        let missing = || {
            Error::new(
                ErrorKind::NotFound,
                format!("no active extension has the channel {}", quoted(channel)),
            )
        };
        let holder =
            self.list()?.into_iter().find(|known| known.name == channel).ok_or_else(missing)?;
        if !holder.is_running {
            let message = format!(
                "the channel {channel} is not running here; check the settings and the log of {}, and that no other process runs it",
                holder.plugin
            );
            return Err(Error::new(ErrorKind::Disabled, message));
        }
        let (plugin, activation) = self.extensions.activation(&holder.plugin).await?;
        let handler = activation
            .registrations
            .items
            .lock()
            .channels
            .iter()
            .find(|known| known.handler.name == channel)
            .map(|known| known.handler.id);
        let session = Session::default().with_channel(channel).with_chat_id(&message.chat_id);
        let caller = activation.caller(&plugin, CallContext::in_session(&session));
        activation.channel_send(&caller, handler.ok_or_else(missing)?, message).await
    }
}
