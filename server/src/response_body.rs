//! The body of the service's responses.

use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};
use http_body_util::BodyExt;

use crate::Error;

/// A response's JSON, file or stream of events. Dropping a stream unsubscribes from it.
#[derive(Debug)]
pub struct ResponseBody(pub(crate) axum::body::Body);

impl ResponseBody {
    /// All of it. A stream of events ends only at [`Service::shutdown`](crate::Service::shutdown),
    /// so read one with [`Self::chunk`].
    pub async fn bytes(self) -> Result<Bytes, Error> {
        Ok(self.collect().await?.to_bytes())
    }

    /// The next part, or none at the end. In a stream of server-sent events, each part is one whole
    /// event, or a comment that keeps the stream alive.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Error> {
        Ok(self.frame().await.transpose()?.and_then(|frame| frame.into_data().ok()))
    }
}

impl Body for ResponseBody {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Error>>> {
        Pin::new(&mut self.0).poll_frame(cx).map_err(|error| Error::Body(error.into_inner()))
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}
