//! A client that serves plugins: it follows a stream of requests, and posts an answer to each.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chattree_host::ServiceError;
use futures::{StreamExt, stream};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use super::reply::EventStream;
use super::{Api, ApiError, Result};

const QUEUED_EVENTS: usize = 64;

/// The place of one such client in a home. `A` is its answer.
pub(super) struct Link<A> {
    pending: Arc<Pending<A>>,
    /// Ends the stream that is attached now.
    current: Mutex<CancellationToken>,
}

/// The requests that a plugin is waiting on, by id. It needs no limit, since each belongs to a call.
struct Pending<A>(Mutex<HashMap<String, oneshot::Sender<A>>>);

/// Sends events of the type `E` down one open stream.
pub(super) struct Client<E, A> {
    /// A request comes with its id.
    stream: mpsc::Sender<(Option<String>, E)>,
    pending: Arc<Pending<A>>,
    /// Makes the event which says that nobody waits for a request any more.
    withdrawal: Option<fn(String) -> E>,
}

/// Takes a request back when it is dropped without an answer.
struct Waiting<'a, E, A>(&'a Client<E, A>, &'a str);

impl<A> Pending<A> {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, oneshot::Sender<A>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<A> Default for Link<A> {
    fn default() -> Self {
        Self { pending: Arc::new(Pending(Mutex::default())), current: Mutex::default() }
    }
}

impl<A: Send + 'static> Link<A> {
    /// What `attach` gives is kept for as long as the stream lives. A newer stream ends it.
    pub(super) fn connect<E: Send + 'static, Guard: Send + 'static>(
        &self,
        api: &Api,
        attach: impl FnOnce(Client<E, A>) -> Guard,
    ) -> Result<EventStream<E>> {
        // What is attached is in memory, so the home must stay open.
        let hold = api.user.as_ref().map(|(_, held)| held.hold_for_long()).transpose()?;
        let (sender, receiver) = mpsc::channel(QUEUED_EVENTS);
        let client = Client { stream: sender, pending: self.pending.clone(), withdrawal: None };
        // Held until it is attached, so that of two streams the same one wins here and in the host.
        let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::take(&mut *current).cancel();
        let state = (receiver, self.pending.clone(), (attach(client), hold));
        let events = stream::unfold(state, |(mut receiver, pending, attached)| async move {
            loop {
                let (id, event) = receiver.recv().await?;
                // A request must not go out after its plugin was told that it failed.
                if id.is_none_or(|id| pending.lock().contains_key(&id)) {
                    return Some((event, (receiver, pending, attached)));
                }
            }
        });
        Ok(EventStream::new(api, events.take_until(current.clone().cancelled_owned())))
    }

    pub(super) fn answer(&self, id: &str, answer: A) -> Result<()> {
        let waiter = self.pending.lock().remove(id);
        waiter.and_then(|waiter| waiter.send(answer).ok()).ok_or_else(|| {
            ApiError::not_found("no plugin is waiting for this; it was answered, or its time is up")
        })
    }
}

impl<E, A> Client<E, A> {
    pub(super) fn withdrawing_with(self, event: fn(String) -> E) -> Self {
        Self { withdrawal: Some(event), ..self }
    }

    /// Waits for the answer to the event that `request` makes from a new id.
    pub(super) async fn ask(&self, request: impl FnOnce(String) -> E) -> Result<A, ServiceError> {
        // Unlike a counter, it cannot repeat an id from before a restart.
        let id = getrandom::u64().map_err(|error| ServiceError::Failed(error.to_string()))?;
        let (id, (waiter, answer)) = (format!("{id:016x}"), oneshot::channel());
        self.pending.lock().insert(id.clone(), waiter);
        let _waiting = Waiting(self, &id);
        let exchange = async {
            self.stream.send((Some(id.clone()), request(id.clone()))).await.ok()?;
            tokio::select! {
                biased;
                answer = answer => answer.ok(),
                () = self.stream.closed() => None,
            }
        };
        let message = "the device disconnected before it answered; try again when it is back";
        exchange.await.ok_or_else(|| ServiceError::Failed(message.into()))
    }
}

impl<E, A> Drop for Waiting<'_, E, A> {
    fn drop(&mut self) {
        let Self(client, id) = self;
        if let (Some(_), Some(event)) = (client.pending.lock().remove(*id), client.withdrawal) {
            // A client that is too far behind learns of it when its answer is refused.
            _ = client.stream.try_send((None, event(id.to_string())));
        }
    }
}
