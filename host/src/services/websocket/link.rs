//! The state of one socket, shared between its plugin's calls and the task that runs its `Pump`.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use chattree_wit::host::websocket::{Batch, Message, ReceivedMessage, Socket, SocketState};
use tokio::sync::{mpsc, oneshot, watch};
use url::Url;

use crate::base::{CapabilitySet, check, random};
use crate::limits::WebSocketLimits;
use crate::services::Result;
use crate::{Capability, ServiceError};

/// Why a socket closes, with a code of RFC 6455.
#[derive(Clone)]
pub(super) struct Closing {
    pub(super) code: u16,
    pub(super) reason: String,
}

impl Closing {
    pub(super) fn new(code: impl Into<u16>, reason: impl Into<String>) -> Self {
        Self { code: code.into(), reason: reason.into() }
    }

    pub(super) fn going_away() -> Self {
        Self { code: 1001, reason: String::new() }
    }

    /// The code and reason that a plugin asked for, if a close frame may carry them.
    pub(super) fn chosen(code: Option<u16>, reason: Option<String>) -> Result<Self> {
        const REASON_BYTES: usize = 123;
        let closing = Self::new(code.unwrap_or(1000), reason.unwrap_or_default());
        if !closing.can_be_sent() {
            return Err(ServiceError::InvalidArgument(format!(
                "the close code {} cannot be sent; use 1000, or one from 3000 to 4999",
                closing.code
            )));
        }
        check::bytes("a close reason", closing.reason.len(), REASON_BYTES)
            .map_err(|error| ServiceError::InvalidArgument(error.message()))?;
        Ok(closing)
    }

    pub(super) fn can_be_sent(&self) -> bool {
        matches!(self.code, 1000..=1003 | 1007..=1013 | 3000..=4999)
    }
}

/// A message on its way to the pump.
pub(super) struct Unsent {
    pub(super) message: Message,
    pub(super) written: oneshot::Sender<()>,
    pub(super) buffered: Buffered,
}

/// Counts bytes as waiting to be sent for as long as it lives.
pub(super) struct Buffered {
    total: Arc<AtomicUsize>,
    bytes: usize,
}

impl Drop for Buffered {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Relaxed);
    }
}

pub(super) struct Link {
    pub(super) id: String,
    url: Url,
    state: watch::Sender<State>,
    outbox: mpsc::Sender<Unsent>,
    buffered: Arc<AtomicUsize>,
}

struct State {
    phase: SocketState,
    needs: CapabilitySet,
    protocol: Option<String>,
    /// The first reason for closing, whether it came from the plugin, the peer or the host.
    closing: Option<Closing>,
    inbox: VecDeque<ReceivedMessage>,
    inbox_bytes: usize,
}

impl Link {
    pub(super) fn new(url: Url) -> (Arc<Self>, mpsc::Receiver<Unsent>) {
        let (outbox, unsent) = mpsc::channel(1);
        let state = watch::Sender::new(State {
            phase: SocketState::Connecting,
            needs: Capability::NetworkWebsocket.into(),
            protocol: None,
            closing: None,
            inbox: VecDeque::new(),
            inbox_bytes: 0,
        });
        (
            Arc::new(Self { id: random::id("ws_"), url, state, outbox, buffered: Arc::default() }),
            unsent,
        )
    }

    pub(super) fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }

    /// The capabilities without which the socket ends.
    pub(super) fn needs(&self) -> CapabilitySet {
        self.state.borrow().needs
    }

    pub(super) fn also_needs(&self, capability: Capability) {
        self.state.send_modify(|state| state.needs = state.needs | capability.into());
    }

    pub(super) fn is_closed(&self) -> bool {
        self.state.borrow().phase == SocketState::Closed
    }

    pub(super) fn has_messages(&self) -> bool {
        !self.state.borrow().inbox.is_empty()
    }

    pub(super) fn describe(&self) -> Socket {
        let state = self.state.borrow();
        let closing = state.closing.as_ref().filter(|_| state.phase == SocketState::Closed);
        Socket {
            id: self.id.clone(),
            url: self.url.to_string(),
            state: state.phase,
            protocol: state.protocol.clone(),
            buffered_bytes: count(self.buffered.load(Relaxed)),
            queued_messages: count(state.inbox.len()),
            close_code: closing.map(|closing| closing.code),
            close_reason: closing.map(|closing| closing.reason.clone()),
        }
    }

    /// Ends the handshake. False if the socket was closed meanwhile.
    pub(super) fn open(&self, protocol: Option<String>) -> bool {
        self.state.send_if_modified(|state| {
            let is_wanted = state.phase == SocketState::Connecting;
            if is_wanted {
                (state.phase, state.protocol) = (SocketState::Connected, protocol);
            }
            is_wanted
        })
    }

    /// False if the socket is closing already.
    pub(super) fn ask_to_close(&self, closing: Closing) -> bool {
        self.state.send_if_modified(|state| {
            state.phase = match state.phase {
                // During the handshake there is no pump to complete the close.
                SocketState::Connecting => SocketState::Closed,
                SocketState::Connected => SocketState::Closing,
                SocketState::Closing | SocketState::Closed => return false,
            };
            state.closing = Some(closing);
            true
        })
    }

    pub(super) fn finish(&self) {
        self.state.send_modify(|state| state.phase = SocketState::Closed);
    }

    /// Returns once the message has been written to the operating system, so that a slow peer slows
    /// the plugin down, and a process that exits after the call has lost nothing.
    pub(super) async fn send(&self, message: Message) -> Result<()> {
        let (written, confirmation) = oneshot::channel();
        let buffered = Buffered { total: self.buffered.clone(), bytes: size(&message) };
        self.buffered.fetch_add(buffered.bytes, Relaxed);
        let is_sent = self.outbox.send(Unsent { message, written, buffered }).await.is_ok()
            && confirmation.await.is_ok();
        is_sent.then_some(()).ok_or_else(|| {
            ServiceError::Failed(
                "the socket has closed; its status says why, so connect again".into(),
            )
        })
    }

    pub(super) fn queue(&self, received: ReceivedMessage) {
        self.state.send_modify(|state| {
            state.inbox_bytes += size(&received.message);
            state.inbox.push_back(received);
        });
    }

    /// Takes up to `most` messages, with at most `most_bytes` in total. That must be at least the
    /// limit on one message.
    pub(super) fn take(&self, most: usize, most_bytes: usize) -> Batch {
        let mut batch = Batch { messages: Vec::new(), remaining: 0, is_open: false };
        self.state.send_modify(|state| {
            let mut room = most_bytes;
            while batch.messages.len() < most
                && let Some(next) = state.inbox.pop_front_if(|next| size(&next.message) <= room)
            {
                room -= size(&next.message);
                batch.messages.push(next);
            }
            state.inbox_bytes -= most_bytes - room;
            batch.remaining = count(state.inbox.len());
            batch.is_open = state.phase == SocketState::Connected;
        });
        batch
    }

    pub(super) async fn wait_for_room(&self, limits: &WebSocketLimits) {
        self.until(|state| {
            state.inbox.len() < limits.queued_messages && state.inbox_bytes < limits.queued_bytes
        })
        .await;
    }

    /// Waits until a message is queued or the socket has closed.
    pub(super) async fn wait_for_message(&self) {
        self.until(|state| !state.inbox.is_empty() || state.phase == SocketState::Closed).await;
    }

    pub(super) async fn closing(&self) -> Closing {
        self.until(|state| state.closing.is_some()).await;
        self.state.borrow().closing.clone().unwrap_or_else(Closing::going_away)
    }

    pub(super) async fn closed(&self) {
        self.until(|state| state.phase == SocketState::Closed).await;
    }

    async fn until(&self, is_true: impl FnMut(&State) -> bool) {
        // `self` holds the sender, so the channel cannot close.
        let _ = self.state.subscribe().wait_for(is_true).await;
    }
}

pub(super) fn size(message: &Message) -> usize {
    match message {
        Message::Text(text) => text.len(),
        Message::Binary(bytes) => bytes.len(),
    }
}

pub(super) fn count(number: usize) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}
