//! A Model Context Protocol server whose tools are the plugins'.

mod apps;
mod call;
mod elicitation;
mod files;
mod handler;
mod http;
mod input;
mod output;
mod parked;
mod queue;
mod results;
mod shared;
mod source;
mod tool_list;
mod transport;

use std::pin::pin;
use std::sync::Arc;

use chattree_assistant::remedies::{AskTheUser, Remedies};
use chattree_host::Host;
use rmcp::service::{ServerInitializeError, serve_server_with_ct};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::sync::CancellationToken;

use crate::Error;
use handler::Handler;
pub(crate) use http::Endpoint;
use output::Output;
use shared::Shared;
pub(crate) use source::HostSource;

/// One MCP session, which offers the tools of a host's enabled plugins.
///
/// ```no_run
/// # async fn example(host: chattree_host::Host) -> Result<(), chattree_server::Error> {
/// let (input, output) = (tokio::io::stdin(), tokio::io::stdout());
/// chattree_server::McpServer::new(&host).serve(input, output, std::future::pending()).await
/// # }
/// ```
#[must_use]
pub struct McpServer {
    host: Host,
    remedies: Box<dyn Remedies>,
}

impl McpServer {
    /// A server for the tools of `host`.
    pub fn new(host: &Host) -> Self {
        Self { host: host.with_json_text(), remedies: Box::new(AskTheUser) }
    }

    /// Sets how a denied call tells the user to let it through. By default, it only names what the
    /// user must grant.
    pub fn remedies(self, remedies: impl Remedies + 'static) -> Self {
        Self { remedies: Box::new(remedies), ..self }
    }

    /// Answers the lines of JSON-RPC on `input` until it closes or `stop` completes. Calls in
    /// progress then get 5 seconds to answer, or 2 after `stop`.
    pub async fn serve(
        self,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
        stop: impl Future<Output = ()>,
    ) -> Result<(), Error> {
        let (output, input_closed) = (Output::new(output), CancellationToken::new());
        let (source, limits) = (HostSource::Own(self.host.clone()), self.host.limits());
        let shared = Shared::new(source, limits, self.remedies, Some(output.clone()), input_closed);
        let shared = Arc::new(shared);
        let _watcher = shared.watch_tools(&self.host);
        let transport = transport::new(input, output, self.host, shared.clone());
        let handler = Handler::new(shared);

        let cancel = CancellationToken::new();
        // rmcp serves on a task of its own, which must end if this future is dropped.
        let _cancel_on_drop = cancel.drop_guard_ref();
        let mut session = pin!(async {
            match serve_server_with_ct(handler, transport, cancel.clone()).await {
                Ok(service) => {
                    service.waiting().await.map(drop).map_err(|it| Error::Mcp(it.into()))
                }
                Err(
                    ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::Cancelled,
                ) => Ok(()),
                Err(error) => Err(Error::Mcp(error.into())),
            }
        });
        tokio::select! {
            outcome = &mut session => return outcome,
            () = stop => cancel.cancel(),
        }
        session.await
    }
}
