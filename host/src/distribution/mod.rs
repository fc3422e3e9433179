//! Fetches packages from the web and from OCI registries, and publishes them there.

mod artifact;
mod login;
mod registry;
mod web;

use std::sync::Arc;

use bytes::Bytes;
use http::header::{ACCEPT_ENCODING, HeaderMap, HeaderValue};
use tokio::sync::Semaphore;

pub(crate) use login::Logins;
pub use login::RegistryLogin;

use crate::base::blocking;
use crate::limits::TransferLimits;
use crate::network::{self, Connector, OnProgress, Outgoing, TransferClient, Zone};
use crate::package::{Place, Reference};
use crate::{Error, ErrorKind, Package, PluginInfo, Result, ServiceError, Source};
use registry::Registry;

/// Where [`Host::publish`](crate::Host::publish) has put a package.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Published {
    /// Its address under each tag that it got.
    pub tagged: Vec<Source>,
    /// Its address by digest, which never leads to anything else.
    pub exact: Source,
}

pub(crate) struct Distribution {
    client: TransferClient,
    logins: Logins,
    /// Each download is held in memory.
    slots: Semaphore,
}

/// A package or a lone binary, not yet looked into.
struct Download {
    /// What a binary without a manifest is called.
    name: String,
    bytes: Vec<u8>,
    warning: Option<String>,
}

impl Distribution {
    pub(crate) fn new(connector: Arc<Connector>, logins: Logins, limits: TransferLimits) -> Self {
        let slots = Semaphore::new(limits.at_once.clamp(1, Semaphore::MAX_PERMITS));
        Self { client: TransferClient::new(connector, limits), logins, slots }
    }

    pub(crate) async fn fetch(
        &self,
        source: &Source,
        on_progress: OnProgress<'_>,
    ) -> Result<Package> {
        let _slot = self.slots.acquire().await;
        let download = match &source.0 {
            Place::Path(path) => {
                let path = path.clone();
                return blocking(move || Package::open(path)).await;
            }
            Place::Web(url) => {
                web::download(&self.client, url, source.checksum(), on_progress).await
            }
            Place::Registry(reference) => self.pull(reference, on_progress).await,
        };
        let package = blocking(move || download?.into_package()).await;
        let package = package.map_err(|error| about(source, error))?;
        Ok(Package { source: Some(source.clone()), ..package })
    }

    pub(crate) async fn fetch_update(
        &self,
        plugin: &PluginInfo,
        on_progress: OnProgress<'_>,
    ) -> Result<Package> {
        let id = plugin.id();
        let source = plugin.source().ok_or_else(|| {
            let message = format!(
                "it is not known where {id} came from; install it from its address or path once"
            );
            Error::new(ErrorKind::Usage, message)
        })?;
        let package = self.fetch(source, on_progress).await?;
        match package.manifest().id.as_str() {
            found if found == id.as_str() => Ok(package),
            found => Err(Error::new(
                ErrorKind::Conflict,
                format!(
                    "{source} now has {found} in place of {id}; if you want that plugin, install it"
                ),
            )),
        }
    }

    pub(crate) async fn fetch_document(&self, address: &str) -> Result<Vec<u8>> {
        const MAX_BYTES: usize = 1 << 20;
        let url = network::parse_url(address, ["http", "https"]).map_err(from_network)?;
        let request = request("GET", &url, HeaderMap::new(), Bytes::new())?;
        let reply = self.client.send(request, Zone::Loopback, MAX_BYTES, &|_| {}).await;
        match reply.map_err(from_network)?.response {
            response if response.status().is_success() => Ok(response.into_body()),
            response => {
                Err(failed(format!("the server answered {}; check the address", response.status())))
            }
        }
    }

    async fn pull(&self, reference: &Reference, on_progress: OnProgress<'_>) -> Result<Download> {
        let mut registry = Registry::open(&self.client, &self.logins, reference, "pull").await?;
        artifact::pull(&mut registry, reference, on_progress).await
    }

    pub(crate) async fn publish(&self, archive: Vec<u8>, to: &Source) -> Result<Published> {
        let Place::Registry(reference @ Reference { digest: None, .. }) = &to.0 else {
            let message = format!(
                "a package cannot be published at {to}; write oci://registry/name, with or without :tag"
            );
            return Err(Error::new(ErrorKind::Usage, message));
        };
        let (package, archive) =
            blocking(move || (Package::from_archive(&archive), Bytes::from(archive))).await;
        let package = package?;
        let pushing = async {
            let mut registry =
                Registry::open(&self.client, &self.logins, reference, "pull,push").await?;
            artifact::push(&mut registry, reference, package.manifest(), archive).await
        };
        pushing.await.map_err(|error| about(to, error))
    }
}

impl Download {
    fn into_package(self) -> Result<Package> {
        let mut package = match self.bytes.starts_with(b"\0asm") {
            true => Package::from_binary(&self.name, self.bytes)?,
            false => Package::from_archive(&self.bytes)?,
        };
        package.warnings.extend(self.warning);
        Ok(package)
    }
}

/// Packages are compressed already, and a checksum is of the bytes as they are stored.
fn request(method: &str, url: &url::Url, mut headers: HeaderMap, body: Bytes) -> Result<Outgoing> {
    headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    Outgoing::new(method, url.as_str(), headers, body).map_err(from_network)
}

fn about(source: &Source, error: Error) -> Error {
    error.map_message(|message| format!("{source}: {message}"))
}

fn from_network(error: ServiceError) -> Error {
    failed(error.message())
}

fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Network, message)
}

/// Fails unless `bytes` have the SHA-256 that `expected` gives in hexadecimal.
fn check_sha256(bytes: &[u8], expected: &str) -> Result<()> {
    let actual = crate::package::signature::sha256(bytes);
    if actual.eq_ignore_ascii_case(expected) {
        return Ok(());
    }
    let expected = crate::base::text::quoted(expected);
    let message = format!(
        "what arrived has the SHA-256 {actual}, not {expected}; try again, or ask its author"
    );
    Err(Error::new(ErrorKind::InvalidPackage, message))
}
