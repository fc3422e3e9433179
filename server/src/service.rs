//! The HTTP API as a tower service.

use std::convert::Infallible;
use std::fmt;
use std::pin::{Pin, pin};
use std::task::{Context, Poll};
use std::time::Duration;

use axum::{BoxError, Router};
use bytes::Bytes;
use chattree_assistant::Assistant;
use chattree_host::Host;
use chattree_host::users::Users;
use http::{Request, Response};
use http_body::Body;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::api::{self, LoginCodes, RequestLimits, Setup, Trusted};
use crate::{Error, IdentityProvider, Origin, ResponseBody, Token, token};

/// The routes of one host. Clones share their limits and their attached device.
///
/// It is a [`tower_service::Service`] that is always ready: a request over a limit is answered with
/// 503. Every route but probes, webhooks and the console's files needs a token, unless it is called
/// through [`Self::trusted`].
#[derive(Clone)]
pub struct Service {
    router: Router,
    limits: RequestLimits,
    login_codes: LoginCodes,
    shutdown: CancellationToken,
    is_trusted: bool,
}

/// Sets up a [`Service`].
///
/// By default there is no token, so only trusted callers are let in; there are no users; 256 requests may be in
/// progress; and a client may keep the service waiting for 10 seconds.
#[must_use]
pub struct ServiceBuilder(Setup);

impl ServiceBuilder {
    /// Lets in the requests that have `Authorization: Bearer` and this token.
    pub fn token(self, token: Token) -> Self {
        Self(Setup { token: Some(token), ..self.0 })
    }

    /// Has `assistant` answer `POST /v1/chat`, which is 501 without one.
    pub fn assistant(self, assistant: Assistant) -> Self {
        Self(Setup { assistant: Some(assistant), ..self.0 })
    }

    /// Serves `/v1/users`, which is 501 without this. Make `users` from the same host.
    pub fn users(self, users: Users) -> Self {
        Self(Setup { users: Some(users), ..self.0 })
    }

    /// Takes the JWTs of `provider` as users' tokens.
    pub fn identity_provider(self, provider: IdentityProvider) -> Self {
        Self(Setup { identity_provider: Some(provider), ..self.0 })
    }

    /// Lets pages of `origin` use `/v1/mcp`. Without this, only pages of this machine may.
    pub fn allow_origin(mut self, origin: Origin) -> Self {
        self.0.origins.push(origin);
        self
    }

    /// Sets how many API requests may be in progress. The next gets 503.
    pub fn max_requests(mut self, count: u16) -> Self {
        self.0.limits.max_requests = count.into();
        self
    }

    /// Sets how many streams of events or MCP all users together may have open. The next gets 503.
    pub fn max_streams(mut self, count: u16) -> Self {
        self.0.limits.max_streams = count.into();
        self
    }

    /// Sets how long a client may take to send a request or to read an answer, up to a day. A large
    /// body gets more time as it arrives.
    pub fn client_timeout(mut self, timeout: Duration) -> Self {
        self.0.limits.client_timeout = timeout.min(Duration::from_hours(24));
        self
    }

    /// Makes the service, which does nothing until it is called.
    pub fn build(self) -> Service {
        let (limits, shutdown) = (self.0.limits, CancellationToken::new());
        let login_codes = LoginCodes::default();
        let router = api::router(self.0, login_codes.clone(), shutdown.clone());
        Service { router, limits, login_codes, shutdown, is_trusted: false }
    }
}

impl Service {
    /// Starts to set up the service of `host`.
    pub fn builder(host: &Host) -> ServiceBuilder {
        let limits = RequestLimits {
            max_requests: 256,
            max_streams: 384,
            client_timeout: Duration::from_secs(10),
        };
        let host = host.with_json_text();
        ServiceBuilder(Setup {
            host,
            token: None,
            assistant: None,
            users: None,
            identity_provider: None,
            origins: Vec::new(),
            limits,
        })
    }

    /// The same service for callers in this process, who need no token.
    ///
    /// They can install and grant anything, so never mount it in a server of your own.
    /// [`Self::listen`] asks for the token all the same.
    #[must_use]
    pub fn trusted(&self) -> Self {
        Self { is_trusted: true, ..self.clone() }
    }

    /// An address that opens the console and signs the browser in as the operator: once, and within ten
    /// minutes. `url` is where the browser reaches this service, which must have a token.
    pub fn console_link(&self, url: &str) -> Result<String, Error> {
        let code = token::random().map_err(Error::Random)?;
        self.login_codes.add(Token::new(&code)?);
        // A browser does not send the fragment, so no log has it.
        Ok(format!("{}/#code={code}", url.trim_end_matches('/')))
    }

    /// Answers one request. A failure is a response too, and dropping the future cancels the call.
    pub fn handle<B>(
        &self,
        mut request: Request<B>,
    ) -> impl Future<Output = Response<ResponseBody>> + Send + use<B>
    where
        B: Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
    {
        if self.is_trusted {
            request.extensions_mut().insert(Trusted);
        }
        let answer = tower_service::Service::call(&mut self.router.clone(), request);
        async move {
            let Ok(response) = answer.await;
            response.map(ResponseBody)
        }
    }

    /// Serves HTTP/1 on `listener` until `stop` completes or [`Self::shutdown`] is called. It then
    /// shuts the service down, and returns when the requests in progress have been answered.
    pub async fn listen(&self, listener: TcpListener, stop: impl Future<Output = ()>) {
        let (router, shutdown) = (self.router.clone(), self.shutdown.clone());
        let mut serving = pin!(api::accept_all(listener, router, self.limits, shutdown));
        tokio::select! {
            () = &mut serving => return,
            () = stop => self.shutdown(),
        }
        serving.await;
    }

    /// Ends every stream, with its turn or MCP session, and stops [`Self::listen`]. Other calls in
    /// progress go on, and their questions are answered with no.
    pub fn shutdown(&self) {
        self.shutdown.cancel();
    }
}

impl<B> tower_service::Service<Request<B>> for Service
where
    B: Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<ResponseBody>;
    type Error = Infallible;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, Infallible>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let response = self.handle(request);
        Box::pin(async move { Ok(response.await) })
    }
}

impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Service").field("is_trusted", &self.is_trusted).finish_non_exhaustive()
    }
}
