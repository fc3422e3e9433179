//! A Model Context Protocol server on stdio, whose tools are the plugins'.

mod catalog;
mod files;
mod input;
mod order;
mod results;
mod schema;
mod server;

use std::sync::Arc;

use chattree_host::{Events, Host, HostEvent};
use rmcp::service::{ServerInitializeError, serve_server_with_ct};
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio_util::sync::CancellationToken;

use crate::commands::context::Context;
use crate::failure::{Failure, Result};
use crate::terminal::{Console, event};
use catalog::Catalog;
use order::Ordered;
use server::Server;

/// Serves until stdin closes or `stop` is cancelled. `context` words the remedies.
pub(crate) async fn run(host: Host, context: Context, stop: CancellationToken) -> Result {
    let events = host.events();
    let background = host.start()?;
    let catalog = Arc::new(Catalog::new(host.clone()));
    let follower = tokio::spawn(follow(events, catalog.clone(), context.console.clone()));

    // With room to spare, an input that is too large fails as a call, which says why.
    let max_line = host.limits().call.max_payload_bytes.saturating_mul(2).max(1 << 20);
    let stdin = input::without_nulls(tokio::io::stdin(), max_line);
    let stdio =
        AsyncRwTransport::new_server(stdin, tokio::io::stdout()).with_max_line_length(max_line);
    let server = Server::new(host.clone(), catalog, context);
    let outcome = match serve_server_with_ct(server, Ordered::new(stdio, host.clone()), stop).await
    {
        Ok(service) => service.waiting().await.map(drop).map_err(|error| error.to_string()),
        Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::Cancelled) => {
            Ok(())
        }
        Err(error) => Err(error.to_string()),
    };

    // It would start the extensions again to list their tools.
    follower.abort();
    host.flush().await;
    background.shutdown().await;
    outcome.map_err(|cause| Failure::usage(format!("the MCP session failed: {cause}")))
}

/// Keeps the catalog current. Cards and alerts go to stderr, which clients keep as the server's log.
async fn follow(mut events: Events, catalog: Arc<Catalog>, console: Console) {
    while let Some(event) = events.next().await {
        if let Some(text) = event::render(console.stderr(), &event) {
            console.note(&text);
        }
        if matches!(event, HostEvent::PluginsChanged | HostEvent::Missed(_)) {
            catalog.refresh().await;
        }
    }
}
