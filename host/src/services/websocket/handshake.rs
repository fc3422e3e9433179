//! Opens a WebSocket through the connector.

use chattree_wit::host::websocket::ConnectOptions;
use http::{HeaderName, HeaderValue, header};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{WebSocketStream, client_async_with_config, tungstenite};
use url::Url;

use crate::base::check;
use crate::base::text::quoted;
use crate::network::{Access, Connector, Reach, Stream, Target, headers, parse_url};
use crate::services::Result;
use crate::{Caller, ServiceError};

const PROTOCOLS_BYTES: usize = 8 * 1024;
const READ_BUFFER_BYTES: usize = 16 * 1024;

pub(super) struct Handshake {
    url: Url,
    request: http::Request<()>,
    config: WebSocketConfig,
}

pub(super) struct Opened {
    pub(super) stream: WebSocketStream<Stream>,
    pub(super) protocol: Option<String>,
    pub(super) reach: Reach,
}

impl Handshake {
    pub(super) fn new(options: &ConnectOptions, message_bytes: usize) -> Result<Self> {
        let url = parse_url(&options.url, ["ws", "wss"])?;
        let mut request = url.as_str().into_client_request().map_err(|error| {
            ServiceError::InvalidArgument(format!(
                "the URL cannot be sent ({error}); shorten it, and percent-encode special characters"
            ))
        })?;
        let mut all = headers::parse(&options.headers)?;
        headers::prepare(&mut all);
        // The host supports no WebSocket extension, and its own handshake headers replace the
        // plugin's.
        all.remove(header::SEC_WEBSOCKET_EXTENSIONS);
        all.extend(std::mem::take(request.headers_mut()));
        if !options.protocols.is_empty() {
            all.insert(header::SEC_WEBSOCKET_PROTOCOL, offer(&options.protocols)?);
        }
        *request.headers_mut() = all;
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .max_message_size(Some(message_bytes))
            .max_frame_size(Some(message_bytes));
        Ok(Self { url, request, config })
    }

    pub(super) fn url(&self) -> &Url {
        &self.url
    }

    pub(super) async fn run(self, connector: &Connector, caller: &Caller) -> Result<Opened> {
        let target = Target::of(&self.url)?;
        let access = Access::Plugin { caller, action: "websocket.connect" };
        let (stream, reach) = connector.open(access, &self.url).await?;
        let opened = client_async_with_config(self.request, stream, Some(self.config)).await;
        let (stream, response) = opened.map_err(|error| refusal(&target, &error))?;
        let protocol = response.headers().get(header::SEC_WEBSOCKET_PROTOCOL);
        let protocol = protocol.and_then(|name| name.to_str().ok()).map(str::to_owned);
        Ok(Opened { stream, protocol, reach })
    }
}

fn offer(protocols: &[String]) -> Result<HeaderValue> {
    let list = protocols.join(", ");
    check::bytes("the list of subprotocols", list.len(), PROTOCOLS_BYTES)?;
    let malformed = |name: &str| {
        ServiceError::InvalidArgument(format!(
            "{} is not a subprotocol; give one name for each entry, without spaces or commas",
            quoted(name)
        ))
    };
    // A subprotocol is an HTTP token, as a header's name is.
    match protocols.iter().find(|name| HeaderName::try_from(*name).is_err()) {
        Some(name) => Err(malformed(name)),
        None => HeaderValue::try_from(&list).map_err(|_| malformed(&list)),
    }
}

fn refusal(target: &Target, error: &tungstenite::Error) -> ServiceError {
    ServiceError::Failed(match error {
        tungstenite::Error::Http(response) => format!(
            "{target} answered {} instead of opening a WebSocket; check the URL and the credentials",
            response.status()
        ),
        _ => format!("the handshake with {target} failed: {error}; check the URL and subprotocols"),
    })
}
