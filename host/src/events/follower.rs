//! Joins the events that are in the store's log with those that happen now.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use futures::future::BoxFuture;
use parking_lot::Mutex;

use super::sender::{EventChannel, Sent, in_form};
use crate::base::DataForm;
use crate::base::feed::{Received, Receiver};
use crate::store::{LoggedEvent, Store};
use crate::{HostEvent, Json, Outcome, Result};

/// Gets hold of the home's store for a moment. A user's home may have to be opened for that.
pub(crate) type OpenStore = Box<dyn Fn() -> BoxFuture<'static, Result<Arc<Store>>> + Send>;

/// An event, as a [`Follower`] gives it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Followed {
    /// Any event.
    Event(HostEvent),
    /// An outcome from the log, with its result as it was stored.
    StoredOutcome(Outcome<Json>),
}

/// Receives a home's events, and each outcome, reminder and notification once and in order, whichever
/// process raised it. See [`Host::follow`](crate::Host::follow).
pub struct Follower {
    receiver: Receiver<Sent>,
    last_sent: Arc<Mutex<u64>>,
    open_store: OpenStore,
    form: DataForm,
    position: u64,
    /// The log is read up to this id before anything else is given.
    read_until: u64,
    read: VecDeque<(u64, LoggedEvent)>,
    /// What follows `read_until`. It is whole, where the log may have cut it short.
    held_back: Option<HostEvent>,
}

impl Follower {
    pub(crate) fn new(
        channel: &EventChannel,
        store: &Store,
        after: Option<u64>,
        form: DataForm,
        open_store: OpenStore,
    ) -> Result<Self> {
        // In this order, no event falls between the two.
        let (receiver, latest) = (channel.feed.subscribe(), store.last_event_id()?);
        Ok(Self {
            receiver,
            last_sent: channel.last_id.clone(),
            open_store,
            form,
            // An id from the future belongs to a home that has since been restored.
            position: after.map_or(latest, |after| after.min(latest)),
            read_until: latest,
            read: VecDeque::new(),
            held_back: None,
        })
    }

    /// The id of the last logged event that has been given. Follow again after this to miss none.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Waits for the next event. None once the home is gone, or its log cannot be read.
    pub async fn next(&mut self) -> Option<Followed> {
        loop {
            if self.position < self.read_until {
                let logged = self.next_logged().await;
                return logged
                    .inspect_err(|error| tracing::warn!("events cannot be replayed: {error}"))
                    .ok();
            }
            if let Some(event) = self.held_back.take() {
                self.position += 1;
                return Some(Followed::Event(in_form(event, self.form)));
            }
            let sent = match self.receiver.next().await? {
                Received::Item(sent) => Arc::unwrap_or_clone(sent),
                Received::Missed(count) => {
                    self.read_until = *self.last_sent.lock();
                    return Some(Followed::Event(HostEvent::Missed(count)));
                }
            };
            match sent {
                Sent::Transient(event) => return Some(Followed::Event(in_form(event, self.form))),
                Sent::Logged(id, _) if id <= self.position => {}
                Sent::Logged(id, event) => {
                    (self.read_until, self.held_back) = (id - 1, Some(event))
                }
                Sent::LoggedElsewhere(id) => self.read_until = id,
            }
        }
    }

    async fn next_logged(&mut self) -> Result<Followed> {
        if self.read.is_empty() {
            let store = (self.open_store)().await?;
            self.read = store.events_between(self.position, self.read_until)?.into();
        }
        let expected = self.position + 1;
        let Some((id, event)) = self.read.pop_front_if(|(id, _)| *id == expected) else {
            self.position = self.read.front().map_or(self.read_until, |(id, _)| id - 1);
            return Ok(Followed::Event(HostEvent::Missed(self.position + 1 - expected)));
        };
        self.position = id;
        Ok(Followed::Event(match event {
            LoggedEvent::Outcome(stored) => return Ok(Followed::StoredOutcome(stored.into())),
            LoggedEvent::Reminder { id, title } => HostEvent::ReminderDue { id, title },
            LoggedEvent::Notification { plugin, id, title, body } => {
                HostEvent::Notification { plugin, id, title, body }
            }
            LoggedEvent::Withdrawal { plugin, id } => {
                HostEvent::NotificationCancelled { plugin, id }
            }
        }))
    }
}

impl fmt::Debug for Follower {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Follower").field("position", &self.position).finish_non_exhaustive()
    }
}
