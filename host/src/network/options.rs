//! What an embedder can decide about the network.

use std::net::IpAddr;
use std::sync::Arc;
use std::{fmt, io};

use async_trait::async_trait;
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::proxy::Proxy;
use super::{HttpRequest, HttpResponse};
use crate::{Caller, Error, ErrorKind, ServiceError};

/// Turns host names into addresses. The guard checks every answer.
#[async_trait]
pub trait Resolver: Send + Sync + 'static {
    /// The addresses of `host`, in the order in which to try them. `host` is in lower case and in
    /// Punycode, and is never an address itself.
    async fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>>;
}

/// Answers plugins' HTTP requests in place of the network, as a test does.
#[async_trait]
pub trait HttpInterceptor: Send + Sync + 'static {
    /// Answers one hop, which has passed every check that needs no resolver. The response is treated
    /// as a server's: it must fit the limit, gzip is decoded, and a redirect comes back as a new hop.
    async fn answer(
        &self,
        caller: &Caller,
        request: HttpRequest,
    ) -> Result<HttpResponse, ServiceError>;
}

/// How the host connects.
///
/// By default it trusts Mozilla's root certificates, asks the system's resolver, uses no proxy, and takes only
/// mail servers on public addresses.
#[derive(Clone, Default)]
#[must_use]
pub struct NetworkOptions {
    pub(super) roots: Vec<CertificateDer<'static>>,
    pub(super) resolver: Option<Arc<dyn Resolver>>,
    pub(super) private_mail_hosts: Vec<String>,
    pub(super) proxy: Option<Arc<Proxy>>,
    pub(super) fake_ip: bool,
    pub(super) interceptor: Option<Arc<dyn HttpInterceptor>>,
}

impl NetworkOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also trusts the certificate authorities in `pem`, for every protocol. A server's own
    /// self-signed certificate may be among them.
    pub fn root_certificates(mut self, pem: impl AsRef<[u8]>) -> Result<Self, Error> {
        let unusable = |cause: &dyn fmt::Display| {
            let remedy = "give PEM text with a -----BEGIN CERTIFICATE----- block";
            let message = format!("the root certificates cannot be used: {cause}; {remedy}");
            Error::new(ErrorKind::Usage, message)
        };
        let pem = pem.as_ref();
        let pem = pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem);
        let known = self.roots.len();
        for certificate in CertificateDer::pem_slice_iter(pem) {
            let certificate = certificate.map_err(|error| unusable(&error).with_source(error))?;
            RootCertStore::empty()
                .add(certificate.clone())
                .map_err(|error| unusable(&error).with_source(error))?;
            self.roots.push(certificate);
        }
        if self.roots.len() > known { Ok(self) } else { Err(unusable(&"none was found")) }
    }

    /// Replaces the system's resolver.
    pub fn resolver(self, resolver: impl Resolver) -> Self {
        Self { resolver: Some(Arc::new(resolver)), ..self }
    }

    /// Lets the mail server with this name or address be on loopback or a private network.
    pub fn private_mail_host(mut self, host: impl Into<String>) -> Self {
        self.private_mail_hosts.push(host.into());
        self
    }

    pub(crate) fn without_private_hosts(self) -> Self {
        Self { private_mail_hosts: Vec::new(), ..self }
    }

    /// Reaches public hosts through the HTTP proxy at `url`, which may hold a user and a password.
    /// `exceptions` are reached directly: domains with their subdomains, addresses, or ranges.
    ///
    /// The proxy resolves each name again, so the guard cannot be sure where one leads.
    pub fn proxy(self, url: &str, exceptions: &[String]) -> Result<Self, Error> {
        Ok(Self { proxy: Some(Arc::new(Proxy::new(url, &exceptions.join(","))?)), ..self })
    }

    /// Takes the resolver's answers in 198.18.0.0/15 as public. Some VPNs answer every name from
    /// that range and resolve it themselves, so the guard cannot be sure where one leads.
    pub fn fake_ip(self, is_allowed: bool) -> Self {
        Self { fake_ip: is_allowed, ..self }
    }

    /// Hands plugins' HTTP requests to `interceptor`. Nothing then resolves a name or connects:
    /// WebSockets and the built-in mail client answer `unsupported`.
    pub fn intercept_http(self, interceptor: impl HttpInterceptor) -> Self {
        Self { interceptor: Some(Arc::new(interceptor)), ..self }
    }
}

impl fmt::Debug for NetworkOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NetworkOptions")
            .field("root_certificates", &self.roots.len())
            .field("private_mail_hosts", &self.private_mail_hosts)
            .field("proxy", &self.proxy.as_ref().map(|proxy| &proxy.server))
            .field("fake_ip", &self.fake_ip)
            .field("intercepted", &self.interceptor.is_some())
            .finish_non_exhaustive()
    }
}
