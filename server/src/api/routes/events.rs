//! Host events, as server-sent events.

use std::sync::Arc;

use axum::http::request::Parts;
use chattree_host::{Followed, Follower, HostEvent};
use futures::{Stream, StreamExt, future, stream};
use tokio::sync::Semaphore;

use crate::api::input::{Input, Query};
use crate::api::openapi::Operation;
use crate::api::reply::EventStream;
use crate::api::{Api, ApiError, Result};
use crate::wire::events::{Event, EventsQuery, from_host};

/// Each stream sends a copy of its own, so all streams share this much for the large results that they
/// are sending.
const RESULT_BYTES: usize = 128 << 20;
/// A result below this always goes out.
const LARGE_BYTES: usize = 256 * 1024;

pub(in crate::api) fn result_budget() -> Arc<Semaphore> {
    Arc::new(Semaphore::new(RESULT_BYTES))
}

/// It does not keep a user's home open.
pub(super) async fn stream(
    api: Api,
    LastEventId(after): LastEventId,
) -> Result<EventStream<Event>> {
    let follower = match &api.user {
        Some((_, held)) => held.follow(after)?,
        None => api.host.follow(after)?,
    };
    let start = follower.position();
    let of_host =
        within_budget(follower, api.event_bytes.clone()).map(Some).chain(stream::iter([None]));
    let of_questions = api.home.questions.events().map(|event| Some((0, event)));
    // An event that is not logged gets the id of the last one that was, and a count after a dot.
    let numbered = stream::select(of_host, of_questions).scan((start, 0), |(last, count), item| {
        // It ends with the host's events, so that the client connects again.
        let Some((position, event)) = item else { return future::ready(None) };
        (*last, *count) = if position > *last { (position, 0) } else { (*last, *count + 1) };
        let id = if *count == 0 { last.to_string() } else { format!("{last}.{count}") };
        future::ready(Some((Some(id), event)))
    });
    Ok(EventStream::with_ids(&api, start, numbered))
}

/// Each event, with the follower's position after it.
fn within_budget(follower: Follower, budget: Arc<Semaphore>) -> impl Stream<Item = (u64, Event)> {
    let events =
        stream::unfold((follower, budget, None), |(mut follower, budget, last_share)| async move {
            // The next event is asked for once the last has been sent.
            drop(last_share);
            let followed = follower.next().await?;
            let share = budget.clone().try_acquire_many_owned(large_bytes(&followed)).ok();
            let event = match followed {
                _ if share.is_none() => Some(Event::Missed { count: 1 }),
                Followed::Event(event) => from_host(event),
                Followed::StoredOutcome(outcome) => Some(Event::Outcome((&outcome).into())),
                _ => None,
            };
            Some((event.map(|event| (follower.position(), event)), (follower, budget, share)))
        });
    events.filter_map(future::ready)
}

fn large_bytes(followed: &Followed) -> u32 {
    let Followed::Event(HostEvent::Outcome(outcome)) = followed else { return 0 };
    let bytes = outcome.result.as_ref().map_or(0, |output| output.text().len());
    if bytes < LARGE_BYTES { 0 } else { bytes.min(RESULT_BYTES) as u32 }
}

pub(super) struct LastEventId(Option<u64>);

impl Input for LastEventId {
    async fn take(head: &mut Parts, body: &mut Vec<u8>) -> Result<Self> {
        let Query(EventsQuery { after }) = Query::take(head, body).await?;
        // An `EventSource` that connects again keeps its address, and has a later id in the header.
        let header = head
            .headers
            .get("last-event-id")
            .map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned());
        let Some(given) = header.into_iter().chain(after).find(|id| !id.is_empty()) else {
            return Ok(Self(None));
        };
        let position = given.split('.').next().and_then(|position| position.parse().ok());
        let malformed = || {
            ApiError::usage(
                "Last-Event-ID or `after` is not the id of an event; send the last that you got, or 0 for all",
            )
        };
        position.map(|position| Self(Some(position))).ok_or_else(malformed)
    }

    fn describe(operation: &mut Operation<'_>) {
        let about = "Replays the outcomes, reminders and notifications after this event; 0 replays all that are kept.";
        operation.query::<EventsQuery>();
        operation.header("Last-Event-ID", about);
    }
}
