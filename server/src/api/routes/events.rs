//! Host events, as server-sent events.

use std::sync::Arc;

use chattree_host::HostEvent;
use futures::{StreamExt, future, stream};
use tokio::sync::Semaphore;

use crate::api::reply::EventStream;
use crate::api::{Api, Result};
use crate::wire::events::{Event, from_host};

/// Each stream sends a copy of its own, so all streams share this much for the large results that they
/// are sending.
const RESULT_BYTES: usize = 128 << 20;
/// A result below this always goes out.
const LARGE_BYTES: usize = 256 * 1024;

pub(in crate::api) fn result_budget() -> Arc<Semaphore> {
    Arc::new(Semaphore::new(RESULT_BYTES))
}

pub(super) async fn stream(api: Api, (): ()) -> Result<EventStream<Event>> {
    let start = (api.host.events(), api.event_bytes.clone(), None);
    let events = stream::unfold(start, |(mut events, budget, last_share)| async move {
        // The next event is asked for once the last has been sent.
        drop(last_share);
        let event = events.next().await?;
        let (event, share) = match budget.clone().try_acquire_many_owned(large_bytes(&event)) {
            Ok(share) => (event, Some(share)),
            Err(_) => (HostEvent::Missed(1), None),
        };
        Some((event, (events, budget, share)))
    });
    let events = events.filter_map(|event| future::ready(from_host(event)));
    Ok(EventStream::new(&api, stream::select(events, api.questions.events())))
}

fn large_bytes(event: &HostEvent) -> u32 {
    let HostEvent::Outcome(outcome) = event else { return 0 };
    let bytes = outcome.result.as_ref().map_or(0, |output| output.text().len());
    if bytes < LARGE_BYTES { 0 } else { bytes.min(RESULT_BYTES) as u32 }
}
