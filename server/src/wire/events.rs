//! What happens beside calls.

use chattree_host::{HostEvent, Json, PluginId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Outcome;
use super::card::Card;
use super::output::File;
use super::questions::Question;
use crate::wording;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct EventsQuery {
    /// Stands for Last-Event-ID, where a client cannot send headers.
    pub(crate) after: Option<String>,
}

/// Something to show or act on. `session` is the id that came with the call, or empty, and a
/// `severity` is `info`, `success`, `warning` or `error`.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Event {
    /// A plugin shows a card, apart from its result.
    Card { plugin: String, session: String, card: Card },
    /// A plugin shows a short message.
    Alert {
        plugin: String,
        session: String,
        severity: &'static str,
        title: Option<String>,
        message: String,
    },
    /// A plugin's notice inside the assistant.
    Notice {
        plugin: String,
        session: String,
        severity: &'static str,
        title: String,
        message: String,
    },
    /// A plugin asks for `beep`, `chime`, `complete`, `error` or `achievement`.
    Sound { plugin: String, sound: String },
    /// A plugin posted a system notification.
    Notification { plugin: String, id: u32, title: String, body: String },
    /// A plugin withdrew its notification.
    NotificationCancelled { plugin: String, id: u32 },
    /// A reminder fell due.
    ReminderDue { id: String, title: String },
    /// A plugin offers text or a file for the user to pass on.
    Share {
        plugin: String,
        session: String,
        subject: Option<String>,
        text: Option<String>,
        file: Option<File>,
    },
    /// A call waits for the user's answer.
    Question(Question),
    /// A question was answered, or its call has moved on.
    QuestionClosed { id: String },
    /// An attempt at a task, a webhook or another event has ended.
    Outcome(Outcome),
    /// An extension's cron job fired, with a message for the assistant.
    CronMessage { plugin: String, job: String, message: String },
    /// A message came in through an extension's channel.
    ChannelMessage {
        plugin: String,
        channel: String,
        sender: String,
        chat_id: String,
        content: String,
        media: Vec<String>,
        #[schemars(with = "Value")]
        metadata: Option<Json>,
    },
    /// An extension entered another stage of its life.
    ExtensionChanged { plugin: String, state: &'static str },
    /// Widgets or themes have changed; list them again.
    InterfaceChanged,
    /// Plugins, their grants or their tools have changed; list them again.
    PluginsChanged,
    /// This stream fell behind, and lost that many events.
    Missed { count: u64 },
}

/// None for a kind of event that the API does not have.
pub(crate) fn from_host(event: HostEvent) -> Option<Event> {
    let name = |plugin: PluginId| plugin.to_string();
    Some(match event {
        HostEvent::Card { plugin, session, card, .. } => {
            Event::Card { plugin: name(plugin), session, card: Card::from(&card) }
        }
        HostEvent::Alert { plugin, session, alert, .. } => Event::Alert {
            plugin: name(plugin),
            session,
            severity: wording::severity(alert.severity),
            title: alert.title,
            message: alert.message,
        },
        HostEvent::Notice { plugin, session, severity, title, message, .. } => Event::Notice {
            plugin: name(plugin),
            session,
            severity: wording::severity(severity),
            title,
            message,
        },
        HostEvent::Sound { plugin, sound, .. } => Event::Sound { plugin: name(plugin), sound },
        HostEvent::Notification { plugin, id, title, body, .. } => {
            Event::Notification { plugin: name(plugin), id, title, body }
        }
        HostEvent::NotificationCancelled { plugin, id, .. } => {
            Event::NotificationCancelled { plugin: name(plugin), id }
        }
        HostEvent::ReminderDue { id, title, .. } => Event::ReminderDue { id, title },
        HostEvent::Share { plugin, session, subject, text, file, .. } => {
            let file = file.as_ref().map(File::from);
            Event::Share { plugin: name(plugin), session, subject, text, file }
        }
        HostEvent::Outcome(outcome) => Event::Outcome(Outcome::from(&*outcome)),
        HostEvent::CronMessage { plugin, job, message, .. } => {
            Event::CronMessage { plugin: name(plugin), job, message }
        }
        HostEvent::ChannelMessage { plugin, channel, message, .. } => Event::ChannelMessage {
            plugin: name(plugin),
            channel,
            sender: message.sender,
            chat_id: message.chat_id,
            content: message.content,
            media: message.media,
            metadata: message.metadata.and_then(|it| it.parse().ok()),
        },
        HostEvent::ExtensionChanged { plugin, state, .. } => {
            Event::ExtensionChanged { plugin: name(plugin), state: state.name() }
        }
        HostEvent::InterfaceChanged => Event::InterfaceChanged,
        HostEvent::PluginsChanged => Event::PluginsChanged,
        HostEvent::Missed(count) => Event::Missed { count },
        _ => return None,
    })
}
