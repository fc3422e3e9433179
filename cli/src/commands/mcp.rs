//! `chattree mcp`.

use chattree_host::Events;
use chattree_server::McpServer;

use super::Context;
use crate::failure::Result;
use crate::terminal::{Console, event};
use crate::{assistant, pipes, stop};

pub(super) async fn execute(context: &Context) -> Result {
    stop::gracefully(async |stop| {
        let console = &context.console;
        // Stdin belongs to the client, so the user is asked only through that.
        let home = context.home()?;
        let host = home.open()?.with_json_text();
        if console.can_ask() {
            console.note(
                "Waiting for an MCP client on stdin. Add `chattree mcp` to your client's servers.",
            );
        }
        // The user pastes a remedy into a terminal, which has neither our folder nor our variables.
        let elsewhere = Context::new(std::path::absolute(host.home()).ok(), console.clone());
        let server = McpServer::new(&host).remedies(elsewhere);

        // This process may be the one of its home that runs channels and cron jobs.
        let (assistant, messages, events) = (home.assistant(&host)?, host.events(), host.events());
        let background = host.start()?;
        let logger = tokio::spawn(log_events(events, console.clone()));
        let outcome = tokio::select! {
            outcome = server.serve(pipes::stdin(), pipes::stdout(), stop.cancelled()) => outcome,
            never = assistant::respond(console, assistant.as_ref(), messages) => match never {},
        };
        logger.abort();
        host.flush().await;
        background.shutdown().await;
        Ok(outcome?)
    })
    .await
}

/// Cards and alerts go to stderr, which clients keep as the server's log.
async fn log_events(mut events: Events, console: Console) {
    while let Some(event) = events.next().await {
        event::show(&console, &event);
    }
}
