//! `chattree serve`.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use chattree_home::OpenOptions;
use chattree_host::Runtime;
use chattree_host::users::Users;
use chattree_server::{IdentityProvider, Origin, Service, ServiceBuilder, Token};
use serde_json::json;
use tokio::net::TcpListener;

use super::Context;
use crate::failure::{Failure, Result};
use crate::logging::LogFormat;
use crate::terminal::escape;
use crate::{assistant, stop};

/// Each open home has an instance of each of its extensions.
const EXTENSION_SLOTS: u32 = 1024;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The address and port to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8765")]
    listen: String,
    /// Open the console in your browser, signed in by a link that works once
    #[arg(long)]
    open: bool,
    /// How many API requests may be in progress; the next gets 503
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = clap::value_parser!(u16).range(1..))]
    max_requests: u16,
    /// How many streams all users together may have open; raise `ulimit -n` with it
    #[arg(long, value_name = "N", default_value_t = 384)]
    max_streams: u16,
    /// How long a client may dawdle over sending a request or reading an answer
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    client_timeout: u16,
    /// Let web pages of this origin use /v1/mcp, such as `https://example.com`. May be repeated
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<Origin>,
    /// How to write the log on stderr. RUST_LOG=info adds a line for each request
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub(super) log_format: LogFormat,
    #[command(flatten)]
    identity: IdentityFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Users who sign in with your identity provider")]
struct IdentityFlags {
    /// Take JWTs whose `iss` is exactly this as users' tokens
    #[arg(long, value_name = "URL", requires_all = ["jwt_audience", "jwks_url"])]
    jwt_issuer: Option<String>,
    /// The `aud` that they must have
    #[arg(long, value_name = "AUD", requires = "jwt_issuer")]
    jwt_audience: Option<String>,
    /// Where the provider publishes its keys: its `jwks_uri`
    #[arg(long, value_name = "URL", requires = "jwt_issuer")]
    jwks_url: Option<String>,
    /// The claim that has the user's id
    #[arg(long, value_name = "CLAIM", default_value = "sub", requires = "jwt_issuer")]
    jwt_user_claim: String,
    /// Where clients reach this server, if that is through a proxy
    #[arg(long, value_name = "URL", requires = "jwt_issuer")]
    public_url: Option<String>,
}

impl IdentityFlags {
    fn provider(self, own_url: &str) -> Result<Option<IdentityProvider>> {
        let (Some(issuer), Some(audience), Some(keys_url)) =
            (self.jwt_issuer, self.jwt_audience, self.jwks_url)
        else {
            return Ok(None);
        };
        let public_url = self.public_url.as_deref().unwrap_or(own_url);
        Ok(Some(
            IdentityProvider::new(&issuer, &audience, &keys_url, public_url)?
                .user_claim(self.jwt_user_claim),
        ))
    }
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
        let url = format!("http://{address}");
        let identity_provider = args.identity.provider(&url)?;
        let home = context.home()?;
        let runtime = Runtime::builder().extension_slots(EXTENSION_SLOTS);
        let host = home.open_with(OpenOptions::new().runtime(runtime))?;
        let token = Token::for_home(host.home())?;
        let (assistant, events) = (home.assistant(&host)?, host.events());
        let users = Users::new(&host.with_json_text());
        let (background, users_background) = (host.start()?, users.start()?);

        if !address.ip().is_loopback() {
            tracing::warn!("other machines can reach this address, and nothing is encrypted; put a TLS proxy in front");
        }
        let file = token.file().map(|path| path.to_string_lossy().into_owned());
        let service = Service::builder(&host)
            .token(token)
            .users(users)
            .max_requests(args.max_requests)
            .max_streams(args.max_streams)
            .client_timeout(Duration::from_secs(args.client_timeout.into()));
        let service = args.allow_origin.into_iter().fold(service, ServiceBuilder::allow_origin);
        let service = identity_provider.into_iter().fold(service, ServiceBuilder::identity_provider);
        let service = assistant.iter().cloned().fold(service, ServiceBuilder::assistant).build();

        let page = format!("http://{}", reachable(address));
        let link = args.open.then(|| service.console_link(&page)).transpose()?;
        let mut started = json!({"url": url, "tokenFile": file});
        link.iter().for_each(|link| started["consoleLink"] = link.as_str().into());
        console.result(&started, |_| {
            let place = escape::line(file.as_deref().unwrap_or(Token::VARIABLE));
            let way_in = match &link {
                Some(link) => format!("This link signs you in to the console, once: {link}"),
                None => format!("The console is at {page}/; with --open, it opens signed in"),
            };
            format!("Listening on {url}\nThe bearer token is in {place}\n{way_in}")
        })?;
        if let Some(Err(error)) = link.map(open::that_detached) {
            console.warn(&format!("no browser starts ({error}); open the link yourself"));
        }
        tokio::select! {
            () = service.listen(listener, stop.cancelled()) => {}
            never = assistant::respond(console, assistant.as_ref(), events) => match never {},
        }
        host.flush().await;
        tokio::join!(background.shutdown(), users_background.shutdown());
        Ok(())
    })
    .await
}

/// A browser cannot connect to the address that stands for all of them.
fn reachable(listening: SocketAddr) -> SocketAddr {
    let ip = match listening.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        ip => ip,
    };
    SocketAddr::new(ip, listening.port())
}
