//! Servers on loopback, and the certificate authority behind all that speak TLS.

use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, LazyLock, Mutex};

use async_trait::async_trait;
use bytes::Bytes;
use chattree_host::network::{NetworkOptions, Resolver};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::{HeaderMap, Request, Response};
use hyper_util::rt::TokioIo;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::server::Callback;
use tokio_util::task::AbortOnDropHandle;

use crate::support::eventually;

/// A test authority and the one certificate that it signed, as PEM.
pub(crate) struct Certificates {
    pub(crate) authority: String,
    /// For `localhost`, `127.0.0.1` and `secure.test`.
    pub(crate) server: String,
    pub(crate) server_key: String,
}

pub(crate) static CERTIFICATES: LazyLock<Certificates> = LazyLock::new(|| {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, "Test authority");
    let authority = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let names = ["localhost", "127.0.0.1", "secure.test"].map(String::from);
    let server = CertificateParams::new(names).unwrap().signed_by(&key, &authority).unwrap();
    Certificates {
        authority: authority.pem(),
        server: server.pem(),
        server_key: key.serialize_pem(),
    }
});

/// Finds `localhost` and every `.test` name on loopback, and nothing else anywhere.
#[derive(Clone, Default)]
pub(crate) struct Loopback {
    pub(crate) asked: Arc<Mutex<Vec<String>>>,
}

#[async_trait]
impl Resolver for Loopback {
    async fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>> {
        self.asked.lock().unwrap().push(host.to_owned());
        match host == "localhost" || host.ends_with(".test") {
            true => Ok(vec![Ipv4Addr::LOCALHOST.into()]),
            false => Err(io::Error::other("no such name")),
        }
    }
}

/// Trusts the test authority, and resolves with [`Loopback`].
pub(crate) fn options() -> NetworkOptions {
    let options = NetworkOptions::new().resolver(Loopback::default());
    options.root_certificates(&CERTIFICATES.authority).unwrap()
}

pub(crate) trait Io: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

pub(crate) type Wire = Box<dyn Io>;

/// Takes the server's side of a TLS handshake.
pub(crate) async fn accept_tls(wire: Wire) -> io::Result<Wire> {
    accept_tls_as(wire, &CERTIFICATES.server, &CERTIFICATES.server_key).await
}

/// The same with another certificate and its key, as PEM.
#[allow(deprecated, reason = "ring is the one provider that is built")]
pub(crate) async fn accept_tls_as(wire: Wire, certificate: &str, key: &str) -> io::Result<Wire> {
    let chain = vec![CertificateDer::from_pem_slice(certificate.as_bytes()).unwrap()];
    let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).unwrap();
    let provider = rustls::crypto::ring::default_provider().into();
    let config = rustls::ServerConfig::builder_with_provider(provider);
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let acceptor = TlsAcceptor::from(Arc::new(config.with_single_cert(chain, key).unwrap()));
    Ok(Box::new(acceptor.accept(wire).await?))
}

/// Reads the head of a request, and no further.
pub(crate) async fn read_head(wire: &mut Wire) -> io::Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        head.push(wire.read_u8().await?.into());
    }
    Ok(head)
}

/// Answers a request with exactly these bytes, and hangs up without closing TLS.
pub(crate) async fn answer_raw(mut wire: Wire, response: impl AsRef<[u8]>) -> io::Result<()> {
    read_head(&mut wire).await?;
    wire.write_all(response.as_ref()).await?;
    wire.flush().await
}

/// A loopback port that nothing listens on, and that nothing else can take while this lives.
pub(crate) fn closed_port() -> (u16, tokio::net::TcpSocket) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
    (socket.local_addr().unwrap().port(), socket)
}

/// Runs a function for each connection, until it is dropped.
pub(crate) struct Server {
    pub(crate) port: u16,
    /// Such as `http://127.0.0.1:4000`.
    pub(crate) url: String,
    counts: Arc<Counts>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct Counts {
    accepted: AtomicUsize,
    ended: AtomicUsize,
}

impl Server {
    /// A scheme that ends in `s`, other than `ws`, means TLS from the first byte.
    pub(crate) async fn start<F: Future<Output: Send> + Send + 'static>(
        scheme: &str,
        serve: impl Fn(Wire) -> F + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let is_secure = scheme.ends_with('s') && scheme != "ws";
        let counts = Arc::new(Counts::default());
        let shared = Arc::new((serve, counts.clone()));
        let task = AbortOnDropHandle::new(tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                let shared = shared.clone();
                shared.1.accepted.fetch_add(1, SeqCst);
                connections.spawn(async move {
                    let (serve, counts) = &*shared;
                    let wire: Wire = Box::new(stream);
                    if let Ok(wire) = if is_secure { accept_tls(wire).await } else { Ok(wire) } {
                        serve(wire).await;
                    }
                    counts.ended.fetch_add(1, SeqCst);
                });
            }
        }));
        Self { port, url: format!("{scheme}://127.0.0.1:{port}"), counts, _task: task }
    }

    /// Reads what it is sent and never answers.
    pub(crate) async fn silent(scheme: &str) -> Self {
        Self::start(scheme, async |mut wire| {
            tokio::io::copy(&mut wire, &mut tokio::io::sink()).await
        })
        .await
    }

    /// Its URL under a name, such as one that [`Loopback`] finds.
    pub(crate) fn named(&self, host: &str) -> String {
        self.url.replace("127.0.0.1", host)
    }

    pub(crate) fn connections(&self) -> usize {
        self.counts.accepted.load(SeqCst)
    }

    pub(crate) async fn has_accepted(&self, count: usize) {
        eventually("the connections arrive", async || self.connections() == count).await;
    }

    pub(crate) async fn has_no_open_connection(&self) {
        let is_idle = async || self.counts.ended.load(SeqCst) == self.connections();
        eventually("every connection closes", is_idle).await;
    }
}

/// A request that a [`WebServer`] got.
#[derive(Clone, Debug)]
pub(crate) struct Seen {
    pub(crate) method: String,
    /// With the query.
    pub(crate) path: String,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
}

pub(crate) type Reply = Response<Full<Bytes>>;

pub(crate) fn reply(status: u16, headers: &[(&str, &str)], body: impl Into<Bytes>) -> Reply {
    let head = Response::builder().status(status);
    let head =
        headers.iter().fold(head, |head, (name, value)| head.header(*name, value.as_bytes()));
    head.body(Full::new(body.into())).unwrap()
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// An HTTP or HTTPS server that records its requests. It dereferences to [`Server`].
pub(crate) struct WebServer {
    server: Server,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl WebServer {
    pub(crate) async fn start(
        scheme: &str,
        answer: impl Fn(&Seen) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::new((answer, seen.clone()));
        let service = hyper::service::service_fn(move |request: Request<Incoming>| {
            let shared = shared.clone();
            async move {
                let (head, body) = request.into_parts();
                let (method, path) = (head.method.to_string(), head.uri.to_string());
                let body = body.collect().await?.to_bytes();
                let request = Seen { method, path, headers: head.headers, body };
                let reply = shared.0(&request);
                shared.1.lock().unwrap().push(request);
                Ok::<_, hyper::Error>(reply)
            }
        });
        let http = hyper::server::conn::http1::Builder::new();
        let serve = move |wire| http.serve_connection(TokioIo::new(wire), service.clone());
        Self { server: Server::start(scheme, serve).await, seen }
    }

    /// Answers every request with its own body.
    pub(crate) async fn echo(scheme: &str) -> Self {
        Self::start(scheme, |request| reply(200, &[], request.body.clone())).await
    }

    /// Answers every request with a redirect.
    pub(crate) async fn redirecting(scheme: &str, to: String) -> Self {
        Self::start(scheme, move |_| reply(302, &[("location", &to)], "")).await
    }

    pub(crate) fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }
}

impl std::ops::Deref for WebServer {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

/// The server's end of a WebSocket.
pub(crate) type Peer = WebSocketStream<Wire>;

/// A WebSocket server that hands each connection to the test. It chooses the last subprotocol that
/// is offered, and dereferences to [`Server`].
pub(crate) struct SocketServer {
    server: Server,
    peers: mpsc::UnboundedReceiver<(Peer, HeaderMap)>,
}

struct Negotiate<'a>(&'a mut HeaderMap);

impl Callback for Negotiate<'_> {
    fn on_request(
        self,
        request: &Request<()>,
        mut response: Response<()>,
    ) -> Result<Response<()>, Response<Option<String>>> {
        const PROTOCOL: &str = "sec-websocket-protocol";
        if let Some(offer) = request.headers().get(PROTOCOL) {
            let last = offer.to_str().unwrap().rsplit(", ").next().unwrap();
            response.headers_mut().insert(PROTOCOL, last.parse().unwrap());
        }
        self.0.clone_from(request.headers());
        Ok(response)
    }
}

impl SocketServer {
    pub(crate) async fn start(scheme: &str) -> Self {
        let (sender, peers) = mpsc::unbounded_channel();
        let serve = move |wire| {
            let sender = sender.clone();
            async move {
                let mut headers = HeaderMap::new();
                let peer = tokio_tungstenite::accept_hdr_async(wire, Negotiate(&mut headers)).await;
                peer.is_ok_and(|peer| sender.send((peer, headers)).is_ok())
            }
        };
        Self { server: Server::start(scheme, serve).await, peers }
    }

    /// The next connection, with the headers of its handshake.
    pub(crate) async fn accept(&mut self) -> (Peer, HeaderMap) {
        self.peers.recv().await.unwrap()
    }
}

impl std::ops::Deref for SocketServer {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}
