//! The task that reads and writes one socket's messages, during and between calls.

use std::sync::Arc;
use std::time::Duration;

use chattree_wit::host::websocket::{Message, ReceivedMessage};
use futures::stream::{SplitSink, SplitStream};
use futures::{FutureExt, SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::error::ProtocolError;
use tokio_tungstenite::tungstenite::protocol::CloseFrame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::{Error, Message as Frame};

use super::link::{Closing, Link, Unsent};
use crate::events::{Recipients, Relay};
use crate::limits::WebSocketLimits;
use crate::network::Stream;
use crate::{Clock, PluginId};

/// How long a peer has to take the close frame and hang up.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

type Wire = WebSocketStream<Stream>;

pub(super) struct Pump {
    pub(super) link: Arc<Link>,
    pub(super) owner: PluginId,
    pub(super) ping_interval: Option<Duration>,
    pub(super) limits: WebSocketLimits,
    pub(super) clock: Clock,
    pub(super) relay: Relay,
}

impl Pump {
    pub(super) async fn run(self, wire: Wire, outbox: mpsc::Receiver<Unsent>) {
        let (mut sink, mut source) = wire.split();
        let cause = tokio::select! {
            biased;
            asked = self.link.closing() => asked,
            cause = self.read(&mut source) => cause,
            // A failed write does not end the pump. Messages that the peer sent before it
            // disconnected must still be read, and the reader then reports the cause.
            never = self.write(&mut sink, outbox).then(|_| std::future::pending()) => never,
        };
        let was_open = self.link.ask_to_close(cause.clone());
        if let Ok(wire) = sink.reunite(source) {
            // The socket is closed whether or not the peer takes part.
            let _ = timeout(CLOSE_TIMEOUT, close_gracefully(wire, &cause)).await;
        }
        self.link.finish();
        if was_open {
            let data =
                json!({"socketId": self.link.id, "code": cause.code, "reason": cause.reason});
            self.raise("websocket.closed", data);
        }
    }

    async fn read(&self, source: &mut SplitStream<Wire>) -> Closing {
        // A ping goes out within one interval, and the peer has one more interval to answer.
        let read_timeout = self.ping_interval.map_or(Duration::MAX, |interval| interval * 2);
        loop {
            // While the inbox is full, stop reading. The TCP window then fills, and the peer has to
            // wait.
            self.link.wait_for_room(&self.limits).await;
            let message = match timeout(read_timeout, source.next()).await {
                Ok(Some(Ok(Frame::Text(text)))) => Message::Text(text.as_str().to_owned()),
                Ok(Some(Ok(Frame::Binary(bytes)))) => Message::Binary(bytes.into()),
                Ok(Some(Ok(Frame::Close(Some(frame))))) => {
                    return Closing::new(frame.code, frame.reason.as_str());
                }
                Ok(Some(Ok(Frame::Close(None)))) => return Closing::new(CloseCode::Status, ""),
                Ok(Some(Ok(Frame::Ping(_) | Frame::Pong(_) | Frame::Frame(_)))) => continue,
                Ok(Some(Err(error))) => return self.failure(&error),
                Ok(None) => return self.failure(&Error::ConnectionClosed),
                Err(_) => return Closing::new(CloseCode::Abnormal, "the peer answers no ping"),
            };
            self.link.queue(ReceivedMessage { message, time: self.clock.millis() });
            self.raise("websocket.message", json!({"socketId": self.link.id}));
        }
    }

    async fn write(
        &self,
        sink: &mut SplitSink<Wire, Frame>,
        mut outbox: mpsc::Receiver<Unsent>,
    ) -> Result<(), Error> {
        let next_ping = || Instant::now() + self.ping_interval.unwrap_or_default();
        let mut ping_at = next_ping();
        loop {
            tokio::select! {
                biased;
                () = sleep_until(ping_at), if self.ping_interval.is_some() => {
                    sink.send(Frame::Ping(Default::default())).await?;
                    ping_at = next_ping();
                }
                unsent = outbox.recv() => {
                    let Some(Unsent { message, written, buffered }) = unsent else { return Ok(()) };
                    sink.send(match message {
                        Message::Text(text) => Frame::text(text),
                        Message::Binary(bytes) => Frame::binary(bytes),
                    })
                    .await?;
                    drop(buffered);
                    // The call that waited for this may have ended.
                    let _ = written.send(());
                }
            }
        }
    }

    fn failure(&self, error: &Error) -> Closing {
        match error {
            Error::Capacity(_) => Closing::new(
                CloseCode::Size,
                format!("a message has more than {} bytes", self.limits.message_bytes),
            ),
            Error::Utf8(_) => Closing::new(CloseCode::Invalid, "a text message is not UTF-8"),
            Error::Protocol(fault) if *fault != ProtocolError::ResetWithoutClosingHandshake => {
                Closing::new(CloseCode::Protocol, "the peer broke the protocol")
            }
            _ => Closing::new(CloseCode::Abnormal, "the connection was lost"),
        }
    }

    fn raise(&self, topic: &str, data: Value) {
        self.relay.raise(Recipients::Owner(self.owner.clone()), topic, data);
    }
}

/// Sends the close frame, or the answer to the peer's, and reads until the peer hangs up: closing
/// with data unread would reset the connection, and the peer might never see the frame.
async fn close_gracefully(mut wire: Wire, closing: &Closing) -> std::io::Result<()> {
    let frame = CloseFrame { code: closing.code.into(), reason: closing.reason.as_str().into() };
    if closing.can_be_sent() {
        // This fails if the peer closed first, and the flush then sends the answer.
        let _ = wire.close(Some(frame)).await;
    }
    let _ = wire.flush().await;
    let stream = wire.get_mut();
    stream.shutdown().await?;
    tokio::io::copy(stream, &mut tokio::io::sink()).await.map(drop)
}
