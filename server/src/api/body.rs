//! Reads a request's body within limits on its size, its pace, and the memory of all bodies.

use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use futures::StreamExt;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout_at};

use super::share::Taken;
use super::{ApiError, Result};

/// The deadline moves on by a second for each of this many bytes received, so that a large body can
/// cross a slow link, but a trickle cannot hold a request open.
const BYTES_PER_SECOND: f64 = 64.0 * 1024.0;

/// A request's share of the memory for bodies, which it keeps until it is answered.
pub(super) struct Reservation<'a> {
    budget: &'a Semaphore,
    held: Option<SemaphorePermit<'a>>,
    /// None for the operator.
    of_user: Option<Taken>,
}

impl<'a> Reservation<'a> {
    pub(super) fn of(budget: &'a Semaphore, of_user: Option<Taken>) -> Self {
        Self { budget, held: None, of_user }
    }

    fn grow(&mut self, bytes: usize) -> Result<()> {
        self.of_user.iter_mut().try_for_each(|taken| taken.grow(bytes))?;
        let more = u32::try_from(bytes).ok().and_then(|it| self.budget.try_acquire_many(it).ok());
        let more = more.ok_or_else(|| ApiError::busy("large requests in progress"))?;
        match &mut self.held {
            Some(held) => held.merge(more),
            None => self.held = Some(more),
        }
        Ok(())
    }
}

/// A body's chunks, for as long as they keep within a size and a pace.
pub(super) struct Chunks {
    stream: BodyDataStream,
    limit: usize,
    received: usize,
    deadline: Instant,
}

impl Chunks {
    pub(super) fn new(body: Body, limit: usize, client_timeout: Duration) -> Result<Self> {
        if body.size_hint().lower() > limit as u64 {
            return Err(ApiError::too_large(limit));
        }
        let deadline = Instant::now() + client_timeout;
        Ok(Self { stream: body.into_data_stream(), limit, received: 0, deadline })
    }

    pub(super) async fn next(&mut self) -> Result<Option<Bytes>> {
        let next = timeout_at(self.deadline, self.stream.next()).await;
        let chunk =
            next.map_err(|_| ApiError::request_timeout())?.transpose().map_err(|error| {
                ApiError::usage(format!("the body is malformed or cut short: {error}"))
            })?;
        let bytes = chunk.as_ref().map_or(0, Bytes::len);
        self.received += bytes;
        self.deadline += Duration::from_secs_f64(bytes as f64 / BYTES_PER_SECOND);
        if self.received > self.limit { Err(ApiError::too_large(self.limit)) } else { Ok(chunk) }
    }
}

pub(super) async fn read(
    body: Body,
    limit: usize,
    client_timeout: Duration,
    mut reservation: Option<&mut Reservation<'_>>,
) -> Result<Vec<u8>> {
    let (mut chunks, mut bytes) = (Chunks::new(body, limit, client_timeout)?, Vec::new());
    while let Some(chunk) = chunks.next().await? {
        reservation.as_mut().map(|reservation| reservation.grow(chunk.len())).transpose()?;
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}
