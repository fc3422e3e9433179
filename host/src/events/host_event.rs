//! What the host tells the application that embeds it.

use chattree_wit::host::channels::InboundMessage;

use crate::ui::{Alert, Card};
use crate::{Attachment, Outcome, PluginId, Severity};

/// Something for a front end to show or act on. Its text comes from plugins, so escape it.
///
/// A `session` is the id of the conversation that the call belonged to, or empty.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum HostEvent {
    /// A plugin shows a card, apart from its result.
    #[non_exhaustive]
    Card { plugin: PluginId, session: String, card: Card },
    /// A plugin shows a short message.
    #[non_exhaustive]
    Alert { plugin: PluginId, session: String, alert: Alert },
    /// A plugin's notice inside the assistant.
    #[non_exhaustive]
    Notice { plugin: PluginId, session: String, severity: Severity, title: String, message: String },
    /// A plugin asks for `beep`, `chime`, `complete`, `error` or `achievement`.
    #[non_exhaustive]
    Sound { plugin: PluginId, sound: String },
    /// A plugin posted a system notification.
    #[non_exhaustive]
    Notification { plugin: PluginId, id: u32, title: String, body: String },
    /// A plugin withdrew its notification.
    #[non_exhaustive]
    NotificationCancelled { plugin: PluginId, id: u32 },
    /// A reminder fell due.
    #[non_exhaustive]
    ReminderDue { id: String, title: String },
    /// A plugin offers text or a file for the user to pass on.
    #[non_exhaustive]
    Share {
        plugin: PluginId,
        session: String,
        subject: Option<String>,
        text: Option<String>,
        file: Option<Attachment>,
    },
    /// A task or an event was handled, or an attempt at it failed.
    Outcome(Box<Outcome>),
    /// An extension's cron job fired, with a message for the assistant.
    #[non_exhaustive]
    CronMessage { plugin: PluginId, job: String, message: String },
    /// A message came in through an extension's channel. Answer it with
    /// [`Host::send_to_channel`](crate::Host::send_to_channel).
    #[non_exhaustive]
    ChannelMessage { plugin: PluginId, channel: String, message: InboundMessage },
    /// An extension entered another stage of its life.
    #[non_exhaustive]
    ExtensionChanged { plugin: PluginId, state: ExtensionState },
    /// Widgets, themes or the overlay have changed.
    InterfaceChanged,
    /// Plugins, their grants or their tools have changed.
    PluginsChanged,
    /// This receiver fell behind, and lost that many events.
    Missed(u64),
}

/// The stages of an extension's life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExtensionState {
    /// It is disabled, or nothing has needed it yet.
    Inactive,
    /// It is waiting for its dependencies, or running `activate`.
    Activating,
    /// It takes callbacks.
    Active,
    /// It is running `deactivate`.
    Deactivating,
    /// It has failed. After five failures in a row it stays so, until its code, grants or settings
    /// change, or it is disabled and enabled again.
    Error,
}

impl ExtensionState {
    /// Its stable name, such as `active`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Inactive => "inactive",
            Self::Activating => "activating",
            Self::Active => "active",
            Self::Deactivating => "deactivating",
            Self::Error => "error",
        }
    }
}
