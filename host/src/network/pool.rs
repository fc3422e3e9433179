//! The pool of idle HTTP connections.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;
use url::Origin;

use super::proxy::Proxy;
use super::{Reach, Stream};
use crate::PluginId;

const MAX_HEADERS: usize = 5_000;
const IDLE_TIME: Duration = Duration::from_secs(30);

/// Dropping it closes the socket, whatever the server is doing.
pub(super) struct Connection {
    pub(super) sender: SendRequest<Full<Bytes>>,
    pub(super) reach: Reach,
    /// Set if the other end is a forwarding proxy, as opposed to a tunnel.
    pub(super) proxy: Option<Arc<Proxy>>,
    _driver: AbortOnDropHandle<hyper::Result<()>>,
}

impl Connection {
    pub(super) async fn over(
        stream: Stream,
        reach: Reach,
        proxy: Option<Arc<Proxy>>,
    ) -> hyper::Result<Self> {
        // Accepts the malformed headers that curl and browsers accept. That is safe here, because
        // no response is forwarded as HTTP.
        let handshake = http1::Builder::new()
            .allow_obsolete_multiline_headers_in_responses(true)
            .allow_spaces_after_header_name_in_responses(true)
            .ignore_invalid_headers_in_responses(true)
            .max_headers(MAX_HEADERS)
            .handshake(TokioIo::new(stream));
        let (sender, driver) = handshake.await?;
        Ok(Self { sender, reach, proxy, _driver: AbortOnDropHandle::new(tokio::spawn(driver)) })
    }
}

/// A connection serves one plugin only, so none is shared between policies.
#[derive(PartialEq)]
pub(super) struct Key {
    pub(super) plugin: Option<PluginId>,
    pub(super) origin: Origin,
}

struct Idle {
    key: Key,
    connection: Connection,
    expires: Instant,
    _timer: AbortOnDropHandle<()>,
}

/// The oldest connection is at the front.
pub(super) struct Pool {
    idle: Arc<Mutex<VecDeque<Idle>>>,
    max_idle: usize,
}

impl Pool {
    pub(super) fn new(max_idle: usize) -> Self {
        Self { idle: Arc::default(), max_idle }
    }

    pub(super) fn take(&self, key: &Key) -> Option<Connection> {
        let mut all = self.idle.lock();
        all.retain(|idle| !idle.connection.sender.is_closed());
        let at = all.iter().rposition(|idle| idle.key == *key && idle.connection.sender.is_ready());
        all.remove(at?).map(|idle| idle.connection)
    }

    pub(super) fn put(&self, key: Key, connection: Connection) {
        let (pool, expires) = (Arc::downgrade(&self.idle), Instant::now() + IDLE_TIME);
        let timer = AbortOnDropHandle::new(tokio::spawn(async move {
            tokio::time::sleep_until(expires).await;
            if let Some(all) = pool.upgrade() {
                all.lock().retain(|idle| idle.expires > expires);
            }
        }));
        let mut all = self.idle.lock();
        all.push_back(Idle { key, connection, expires, _timer: timer });
        if all.len() > self.max_idle {
            all.pop_front();
        }
    }

    pub(super) fn close(&self, plugin: &PluginId) {
        self.idle.lock().retain(|idle| idle.key.plugin.as_ref() != Some(plugin));
    }
}
