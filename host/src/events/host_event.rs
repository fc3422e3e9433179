//! What the host tells the application that embeds it.

use std::fmt;
use std::sync::Arc;

use chattree_wit::host::channels::InboundMessage;

use crate::base::feed::{Feed, Received, Receiver};
use crate::base::{DataForm, text};
use crate::ui::{Alert, Card};
use crate::{Attachment, Caller, Limits, Outcome, PluginId, ServiceError, Severity, Shown};

const CAPACITY: usize = 1024;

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

/// Receives the events that a host sends after this receiver was created. If more than 1,024 wait, or
/// more than `limits.events.queued_bytes`, the oldest give way to [`HostEvent::Missed`].
pub struct Events {
    receiver: Receiver<HostEvent>,
    form: DataForm,
}

impl Events {
    /// Waits for the next event; none once the host is gone.
    pub async fn next(&mut self) -> Option<HostEvent> {
        self.receiver.next().await.map(|received| self.open(received))
    }

    /// The next event, if one is waiting.
    pub fn try_next(&mut self) -> Option<HostEvent> {
        self.receiver.try_next().map(|received| self.open(received))
    }

    fn open(&self, received: Received<HostEvent>) -> HostEvent {
        match received {
            Received::Missed(count) => HostEvent::Missed(count),
            Received::Item(event) => match Arc::unwrap_or_clone(event) {
                HostEvent::Outcome(outcome) => {
                    HostEvent::Outcome(Box::new(outcome.in_form(self.form)))
                }
                other => other,
            },
        }
    }
}

impl fmt::Debug for Events {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Events").finish_non_exhaustive()
    }
}

#[derive(Clone)]
pub(crate) struct EventSender {
    feed: Arc<Feed<HostEvent>>,
    per_call: usize,
}

impl EventSender {
    pub(crate) fn new(limits: &Limits) -> Self {
        Self {
            feed: Arc::new(Feed::new(CAPACITY, limits.events.queued_bytes)),
            per_call: limits.call.host_events,
        }
    }

    pub(crate) fn subscribe(&self, form: DataForm) -> Events {
        Events { receiver: self.feed.subscribe(), form }
    }

    pub(crate) fn send(&self, event: HostEvent) {
        self.feed.send(Arc::new(event), |event| match event {
            HostEvent::Outcome(outcome) => outcome.bytes(),
            other => text::debug_len(other),
        });
    }

    /// Sends an event that a call raised. Each call's events are limited, so that it cannot push
    /// other plugins' events out of the channel.
    pub(crate) fn send_for(&self, caller: &Caller, event: HostEvent) -> Result<(), ServiceError> {
        if caller.count_host_event() > self.per_call {
            let message = format!(
                "one call may show {} cards, alerts and notices; show fewer",
                self.per_call
            );
            return Err(ServiceError::LimitExceeded(message));
        }
        if let Some(listener) = &caller.context().on_shown {
            shown(event.clone()).into_iter().for_each(&**listener);
        }
        self.send(event);
        Ok(())
    }
}

fn shown(event: HostEvent) -> Option<Shown> {
    Some(match event {
        HostEvent::Card { card, .. } => Shown::Card(card.into()),
        HostEvent::Alert { alert, .. } => Shown::Alert(alert),
        HostEvent::Notice { severity, title, message, .. } => Shown::Alert(Alert {
            severity,
            title: Some(title).filter(|it| !it.is_empty()),
            message,
        }),
        HostEvent::Share { text, file, .. } => Shown::Share { text, file },
        _ => return None,
    })
}
