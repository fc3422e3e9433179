//! Passes a host's events to those who listen.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::{Mutex, MutexGuard};

use crate::base::feed::{Feed, Received, Receiver};
use crate::base::{DataForm, text};
use crate::store::{Store, StoreError};
use crate::ui::Alert;
use crate::{Caller, HostEvent, Limits, ServiceError, Shown};

const CAPACITY: usize = 1024;

#[derive(Clone)]
pub(super) enum Sent {
    Transient(HostEvent),
    /// With its id in the store's log.
    Logged(u64, HostEvent),
    /// Another process has logged events up to this id.
    LoggedElsewhere(u64),
}

/// The way to a home's listeners. A user's outlasts the hosts that are opened on their home.
pub(crate) struct EventChannel {
    pub(super) feed: Feed<Sent>,
    /// The last id that listeners have been told of. It is locked from before an event is logged until it
    /// has been sent, so that ids go out in order.
    pub(super) last_id: Arc<Mutex<u64>>,
}

impl EventChannel {
    pub(crate) fn new(limits: &Limits) -> Arc<Self> {
        Arc::new(Self {
            feed: Feed::new(CAPACITY, limits.events.queued_bytes),
            last_id: Arc::default(),
        })
    }

    pub(crate) fn send(&self, event: HostEvent) {
        self.pass_on(Sent::Transient(event));
    }

    /// Ends every listener, once it has had what was sent.
    pub(crate) fn close(&self) {
        self.feed.close();
    }

    fn pass_on(&self, sent: Sent) {
        self.feed.send(Arc::new(sent), |sent| match sent {
            Sent::Transient(event) | Sent::Logged(_, event) => match event {
                HostEvent::Outcome(outcome) => outcome.bytes(),
                other => text::debug_len(other),
            },
            Sent::LoggedElsewhere(_) => 0,
        });
    }
}

/// Receives the events that a host sends after this receiver was created. If more than 1,024 wait, or
/// more than `limits.events.queued_bytes`, the oldest give way to [`HostEvent::Missed`].
pub struct Events {
    receiver: Receiver<Sent>,
    form: DataForm,
}

impl Events {
    /// Waits for the next event; none once the host is gone.
    pub async fn next(&mut self) -> Option<HostEvent> {
        loop {
            if let Some(event) = open(self.receiver.next().await?, self.form) {
                return Some(event);
            }
        }
    }

    /// The next event, if one is waiting.
    pub fn try_next(&mut self) -> Option<HostEvent> {
        std::iter::from_fn(|| self.receiver.try_next()).find_map(|it| open(it, self.form))
    }
}

fn open(received: Received<Sent>, form: DataForm) -> Option<HostEvent> {
    match received {
        Received::Missed(count) => Some(HostEvent::Missed(count)),
        Received::Item(sent) => match Arc::unwrap_or_clone(sent) {
            Sent::Transient(event) | Sent::Logged(_, event) => Some(in_form(event, form)),
            Sent::LoggedElsewhere(_) => None,
        },
    }
}

pub(super) fn in_form(event: HostEvent, form: DataForm) -> HostEvent {
    match event {
        HostEvent::Outcome(outcome) => HostEvent::Outcome(Box::new(outcome.in_form(form))),
        other => other,
    }
}

impl fmt::Debug for Events {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Events").finish_non_exhaustive()
    }
}

#[derive(Clone)]
pub(crate) struct EventSender {
    pub(crate) channel: Arc<EventChannel>,
    per_call: usize,
    is_closing: Arc<AtomicBool>,
}

/// Sends events that are being logged. Take it after the write lock, and before the write.
pub(crate) struct Logging<'a> {
    channel: &'a EventChannel,
    last_id: MutexGuard<'a, u64>,
}

impl Logging<'_> {
    /// Without an `id`, the event was not logged after all.
    pub(crate) fn send(&mut self, id: Option<u64>, event: HostEvent) {
        *self.last_id = id.unwrap_or(*self.last_id);
        self.channel.pass_on(match id {
            Some(id) => Sent::Logged(id, event),
            None => Sent::Transient(event),
        });
    }
}

impl EventSender {
    pub(crate) fn new(channel: Arc<EventChannel>, limits: &Limits) -> Self {
        Self { channel, per_call: limits.call.host_events, is_closing: Arc::default() }
    }

    pub(crate) fn subscribe(&self, form: DataForm) -> Events {
        Events { receiver: self.channel.feed.subscribe(), form }
    }

    pub(crate) fn send(&self, event: HostEvent) {
        use HostEvent::{ExtensionChanged, InterfaceChanged, PluginsChanged};
        let asks_to_list =
            matches!(event, PluginsChanged | InterfaceChanged | ExtensionChanged { .. });
        if !(asks_to_list && self.is_closing.load(Relaxed)) {
            self.channel.send(event);
        }
    }

    /// Keeps quiet about the extensions that stop from now on. A listener would list them again, and so
    /// open the home that is being closed.
    pub(crate) fn mark_closing(&self) {
        self.is_closing.store(true, Relaxed);
    }

    pub(crate) fn logging(&self) -> Logging<'_> {
        Logging { channel: &self.channel, last_id: self.channel.last_id.lock() }
    }

    /// Tells followers of the events that other processes have logged.
    pub(crate) fn notice_others(&self, store: &Store) -> Result<(), StoreError> {
        let latest = store.last_event_id()?;
        let mut last_id = self.channel.last_id.lock();
        if latest > *last_id {
            *last_id = latest;
            self.channel.pass_on(Sent::LoggedElsewhere(latest));
        }
        Ok(())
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
