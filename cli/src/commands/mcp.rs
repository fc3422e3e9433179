//! `chattree mcp`.

use chattree_host::Runtime;
use chattree_host::providers::Providers;

use super::Context;
use crate::failure::Result;
use crate::{mcp, stop};

pub(super) async fn execute(context: &Context) -> Result {
    stop::gracefully(async |stop| {
        let console = &context.console;
        // Nobody can be asked for consent: stdin belongs to the client.
        let host = context.home()?.open_on(Runtime::builder(), Providers::new())?;
        if console.can_ask() {
            console.note(
                "Waiting for an MCP client on stdin. Add `chattree mcp` to your client's servers.",
            );
        }
        // The user pastes a remedy into a terminal, which has neither our folder nor our variables.
        let elsewhere = Context::new(std::path::absolute(host.home()).ok(), console.clone());
        mcp::run(host, elsewhere, stop).await
    })
    .await
}
