//! A host's HTTP API as a tower service, and its tools as an MCP server.
//!
//! ```
//! use chattree_host::{Host, Package};
//! use chattree_server::{Service, http::Request};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let home = tempfile::tempdir()?;
//! # std::env::set_current_dir("..")?;
//! let host = Host::builder(&home).build()?;
//! host.install(&Package::open("examples/hello")?).await?;
//!
//! // In this process, with no socket and no token.
//! let service = Service::builder(&host).build().trusted();
//! let request = Request::post("/v1/invoke").body(r#"{"line": "/hello World"}"#.to_owned())?;
//! let response = service.handle(request).await;
//!
//! assert_eq!(response.status(), 200);
//! let json = response.into_body().bytes().await?;
//! assert_eq!(json, r#"{"type":"text","text":"Hello, World","audience":"user"}"#);
//! # Ok(())
//! # }
//! ```
//!
//! [`Service::listen`] serves the same routes on a socket, to those who have the [`Token`], and
//! `GET /openapi.json` describes them. `GET /` is a console for browsers. [`McpServer`] speaks the Model Context Protocol on any pair of
//! streams. [`wire`] has the JSON that they share with `chattree --json`.
//!
//! Neither runs tasks or delivers events: call [`Host::start`](chattree_host::Host::start) for that, and
//! [`Users::start`](chattree_host::users::Users::start) if the service has [users](ServiceBuilder::users).

mod api;
mod closing;
pub mod consent;
mod error;
mod identity;
mod mcp;
mod metrics;
mod origin;
mod response_body;
mod service;
mod token;
pub mod wire;
pub mod wording;

pub use http;

pub use error::Error;
pub use identity::IdentityProvider;
pub use mcp::McpServer;
pub use origin::Origin;
pub use response_body::ResponseBody;
pub use service::{Service, ServiceBuilder};
pub use token::Token;
