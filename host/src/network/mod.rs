//! The one way out to the network.
//!
//! HTTP, `wasi:http`, WebSockets, mail and downloads of packages all connect through one guarded connector, which
//! [`NetworkOptions`] sets up. Proxy variables in the environment are ignored, because a proxy
//! resolves names where the guard cannot see the answers; [`NetworkOptions::proxy`] opts in.
//!
//! ```no_run
//! use chattree_host::{Host, network::NetworkOptions};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let network = NetworkOptions::new()
//!     .root_certificates(std::fs::read("company-ca.pem")?)?
//!     .private_mail_host("mail.internal");
//! let host = Host::builder("home").network(network).build()?;
//! # Ok(())
//! # }
//! ```

mod client;
mod connector;
mod endpoint;
mod guard;
pub(crate) mod headers;
mod options;
mod pool;
mod proxy;
mod request;
mod target;
mod timeout;
mod tls;
pub(crate) mod transfer;

pub use chattree_wit::host::network::{Request as HttpRequest, Response as HttpResponse};
pub use chattree_wit::host::types::Header;
pub use options::{HttpInterceptor, NetworkOptions, Resolver};

pub(crate) use client::HttpClient;
pub(crate) use connector::{Access, Connector, Stream, out_of_scope};
pub(crate) use endpoint::{EndpointClient, Lines, Opened};
pub(crate) use guard::Reach;
pub(crate) use request::{Outgoing, parse_url};
pub(crate) use target::Target;
pub(crate) use timeout::{timeout_of, within};
pub(crate) use transfer::{OnProgress, Reply, TransferClient, Zone};

type Result<T, E = crate::ServiceError> = std::result::Result<T, E>;
