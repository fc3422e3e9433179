//! `chattree serve`.

use std::time::Duration;

use chattree_server::{Origin, Service, ServiceBuilder, Token};
use serde_json::json;
use tokio::net::TcpListener;

use super::Context;
use crate::failure::{Failure, Result};
use crate::terminal::escape;
use crate::{assistant, stop};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The address and port to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8765")]
    listen: String,
    /// How many API requests may be in progress; the next gets 503
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = clap::value_parser!(u16).range(1..))]
    max_requests: u16,
    /// How long a client may dawdle over sending a request or reading an answer
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    client_timeout: u16,
    /// Let web pages of this origin use /v1/mcp, such as `https://example.com`. May be repeated
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<Origin>,
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    stop::gracefully(async |stop| {
        let console = &context.console;
        let unusable = |error| {
            Failure::usage(format!(
                "cannot listen on {}: {error}; give --listen a free address and port, such as 127.0.0.1:8766",
                args.listen
            ))
        };
        let listener = TcpListener::bind(&args.listen).await.map_err(unusable)?;
        let address = listener.local_addr().map_err(unusable)?;
        let home = context.home()?;
        let host = home.open()?;
        let token = Token::for_home(host.home())?;
        let (assistant, events) = (home.assistant(&host)?, host.events());
        let background = host.start()?;

        if !address.ip().is_loopback() {
            console.warn("other machines can reach this address, and nothing is encrypted; put a TLS proxy in front");
        }
        let url = format!("http://{address}");
        let file = token.file().map(|path| path.to_string_lossy());
        console.result(&json!({"url": url, "tokenFile": file}), |_| {
            let place = escape::line(file.as_deref().unwrap_or(Token::VARIABLE));
            format!("Listening on {url}\nThe bearer token is in {place}")
        })?;

        let service = Service::builder(&host)
            .token(token)
            .max_requests(args.max_requests)
            .client_timeout(Duration::from_secs(args.client_timeout.into()));
        let service = args.allow_origin.into_iter().fold(service, ServiceBuilder::allow_origin);
        let service = assistant.iter().cloned().fold(service, ServiceBuilder::assistant).build();
        tokio::select! {
            () = service.listen(listener, stop.cancelled()) => {}
            never = assistant::respond(console, assistant.as_ref(), events) => match never {},
        }
        host.flush().await;
        background.shutdown().await;
        Ok(())
    })
    .await
}
