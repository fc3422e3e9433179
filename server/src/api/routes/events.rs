//! Host events, as server-sent events.

use futures::{StreamExt, future, stream};

use crate::api::reply::EventStream;
use crate::api::{Api, Result};
use crate::wire::events::{Event, from_host};

pub(super) async fn stream(api: Api, (): ()) -> Result<EventStream<Event>> {
    let events = stream::unfold(api.host.events(), |mut events| async move {
        events.next().await.map(|event| (event, events))
    });
    Ok(EventStream::new(&api, events.filter_map(|event| future::ready(from_host(event)))))
}
