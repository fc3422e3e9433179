//! Opens every connection that the host makes: resolve once, check, then connect to what was checked.

use std::io;
use std::net::IpAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use rustls::pki_types::ServerName;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_util::either::Either;
use url::Url;

use super::guard::{self, Reach};
use super::proxy::Proxy;
use super::target::parse_host;
use super::{HttpInterceptor, NetworkOptions, Result, Target, tls};
use crate::base::descriptors;
use crate::{Caller, Capability, ServiceError};

/// How long to wait for one address before also trying the next (Happy Eyeballs, RFC 8305).
const ATTEMPT_DELAY: Duration = Duration::from_millis(250);

/// Behind a proxy, DNS is often unreachable, and a lookup takes seconds to fail.
const LOOKUP_TIME_BEHIND_PROXY: Duration = Duration::from_secs(1);

pub(crate) type Stream = Either<TcpStream, Box<TlsStream<TcpStream>>>;

/// Who chose a target, which decides what it may be.
#[derive(Clone, Copy)]
pub(crate) enum Access<'a> {
    /// A plugin, within its `allowedDomains`. A private address takes `network.local`.
    Plugin { caller: &'a Caller, action: &'static str },
    /// A plugin, for the mail account. A private address must be allowed by the host's options.
    #[cfg_attr(not(feature = "email"), expect(dead_code, reason = "only the mail client uses it"))]
    Mail,
    /// The user, in the host's configuration. A private address passes.
    User,
    /// A public server, which sent the user's download or upload on. No private address passes.
    PublicServer,
}

pub(crate) fn out_of_scope(caller: &Caller, host: impl std::fmt::Display) -> ServiceError {
    let mut message = format!(
        "{host} is not among the hosts that the plugin may reach; the user can add it with \
         `chattree grant {} --domain {host}`",
        caller.plugin_id()
    );
    if caller.plugin().has_manifest {
        message +=
            &format!(", or its author can add \"{host}\" to \"allowedDomains\" in plugin.json");
    }
    ServiceError::Blocked(message)
}

impl Access<'_> {
    /// Checks the plugin's hosts. It comes before resolving, because a DNS query alone can leak data.
    pub(super) fn check_scope(self, target: &Target) -> Result<()> {
        match self {
            Self::Plugin { caller, .. } if !caller.plugin().domains.allows(&target.host()) => {
                Err(out_of_scope(caller, &target.host))
            }
            _ => Ok(()),
        }
    }
}

/// The way to a target that has passed the guard.
struct Route {
    /// The proxy's addresses if there is one, and otherwise the target's.
    addresses: Vec<IpAddr>,
    proxy: Option<Arc<Proxy>>,
    reach: Reach,
}

pub(crate) struct Connector {
    options: NetworkOptions,
    tls: OnceLock<TlsConnector>,
}

impl Connector {
    pub(crate) fn new(options: NetworkOptions) -> Self {
        Self { options, tls: OnceLock::new() }
    }

    pub(super) fn interceptor(&self) -> Option<&dyn HttpInterceptor> {
        self.options.interceptor.as_deref()
    }

    /// Connects for a URL, with TLS if its scheme asks for it.
    pub(crate) async fn open(&self, access: Access<'_>, url: &Url) -> Result<(Stream, Reach)> {
        let target = Target::of(url)?;
        let (stream, reach) = self.connect(access, &target).await?;
        Ok(match url.scheme() {
            "https" | "wss" => (self.secure(&target, stream).await?, reach),
            _ => (Either::Left(stream), reach),
        })
    }

    /// As [`Self::open`], but plain HTTP is sent to a proxy without a tunnel, since many proxies
    /// tunnel only to port 443. Returns that proxy too.
    pub(super) async fn open_for_http(
        &self,
        access: Access<'_>,
        url: &Url,
    ) -> Result<(Stream, Reach, Option<Arc<Proxy>>)> {
        if url.scheme() != "http" {
            return self.open(access, url).await.map(|(stream, reach)| (stream, reach, None));
        }
        let target = Target::of(url)?;
        let route = self.route(access, &target).await?;
        Ok((Either::Left(route.dial(&target).await?), route.reach, route.proxy))
    }

    pub(crate) async fn connect(
        &self,
        access: Access<'_>,
        target: &Target,
    ) -> Result<(TcpStream, Reach)> {
        let route = self.route(access, target).await?;
        let mut stream = route.dial(target).await?;
        if let Some(proxy) = &route.proxy {
            proxy.tunnel(&mut stream, target).await?;
        }
        Ok((stream, route.reach))
    }

    /// Decides whether and how `target` may be reached. Nothing connects yet.
    async fn route(&self, access: Access<'_>, target: &Target) -> Result<Route> {
        if self.options.interceptor.is_some() {
            return Err(ServiceError::Unsupported(format!(
                "{target} cannot be reached, because this host answers HTTP from a script and has \
                 no network; run the plugin outside the test"
            )));
        }
        access.check_scope(target)?;
        let proxy = self.options.proxy.as_ref().filter(|proxy| proxy.serves(target));
        let found = match proxy {
            None => Some(self.resolve(target).await?),
            Some(_) => {
                let lookup = tokio::time::timeout(LOOKUP_TIME_BEHIND_PROXY, self.resolve(target));
                lookup.await.ok().and_then(Result::ok)
            }
        };
        let (addresses, reach) = match found {
            Some(addresses) => self.filter_addresses(target, addresses)?,
            None => (Vec::new(), target.reach_by_suffix()),
        };
        self.admit(access, target, reach).await?;
        // What is known to be on the user's own network needs no proxy.
        match proxy.filter(|_| reach == Reach::Public || addresses.is_empty()) {
            Some(proxy) => {
                let addresses = self.resolve(&proxy.server).await?;
                Ok(Route { addresses, proxy: Some(proxy.clone()), reach })
            }
            None => Ok(Route { addresses, proxy: None, reach }),
        }
    }

    fn filter_addresses(
        &self,
        target: &Target,
        mut addresses: Vec<IpAddr>,
    ) -> Result<(Vec<IpAddr>, Reach)> {
        let is_faked =
            target.address().is_none() && addresses.iter().copied().any(guard::is_fake_ip);
        let fake = match is_faked && self.options.fake_ip {
            true => target.reach_by_suffix(),
            false => Reach::Forbidden,
        };
        match guard::filter_addresses(&mut addresses, fake) {
            Reach::Forbidden if is_faked => Err(ServiceError::Blocked(format!(
                "{} resolves into 198.18.0.0/15, a reserved range; if a VPN answers every name so, \
                 set network.fake_ip in the host's configuration",
                target.host
            ))),
            reach => Ok((addresses, reach)),
        }
    }

    pub(super) async fn admit(
        &self,
        access: Access<'_>,
        target: &Target,
        reach: Reach,
    ) -> Result<()> {
        let host = &target.host;
        let is_listed = |listed: &String| parse_host(listed).as_ref() == Some(host);
        match (reach, access) {
            (Reach::Forbidden, _) => Err(ServiceError::Blocked(format!(
                "{host} is a link-local, multicast or reserved address, which no permission opens; \
                 use another host"
            ))),
            (_, Access::Plugin { caller, action }) => {
                if reach == Reach::Private {
                    caller.require(Capability::NetworkLocal, action).await?;
                }
                caller.activity().note_host(host.to_string());
                Ok(())
            }
            (Reach::Private, Access::Mail)
                if !self.options.private_mail_hosts.iter().any(is_listed) =>
            {
                Err(ServiceError::Blocked(format!(
                    "the mail server {host} is on a private address; add it to the private mail \
                     hosts in the host's configuration"
                )))
            }
            (Reach::Private, Access::PublicServer) => Err(ServiceError::Blocked(format!(
                "a public server sent the request on to {host}, which is on a private address; that \
                 is never followed"
            ))),
            _ => Ok(()),
        }
    }

    async fn resolve(&self, target: &Target) -> Result<Vec<IpAddr>> {
        let name = target.host();
        let answer = match (target.address(), &self.options.resolver) {
            (Some(address), _) => Ok(vec![address]),
            (None, Some(resolver)) => resolver.resolve(&name).await,
            (None, None) => tokio::net::lookup_host((name.as_str(), 0))
                .await
                .map(|found| found.map(|address| address.ip()).collect()),
        };
        let cause = match answer {
            Ok(addresses) if !addresses.is_empty() => return Ok(addresses),
            Ok(_) => "it has no address".to_owned(),
            Err(error) => error.to_string(),
        };
        let remedy = descriptors::remedy_or("check the name and your connection");
        Err(ServiceError::Failed(format!("{name} cannot be found: {cause}; {remedy}")))
    }

    /// Starts TLS, and verifies that the server is `target`.
    pub(crate) async fn secure(&self, target: &Target, stream: TcpStream) -> Result<Stream> {
        self.secure_if_spoken(target, stream).await?.ok_or_else(|| {
            ServiceError::Failed(format!(
                "{target} answered in the clear; check that this port speaks TLS"
            ))
        })
    }

    /// As [`Self::secure`], but gives none if the server answers with something other than TLS.
    pub(crate) async fn secure_if_spoken(
        &self,
        target: &Target,
        stream: TcpStream,
    ) -> Result<Option<Stream>> {
        let name = match target.address() {
            Some(address) => address.into(),
            None => ServerName::try_from(target.host()).map_err(|_| {
                let host = &target.host;
                ServiceError::InvalidArgument(format!("no certificate can name {host}; check it"))
            })?,
        };
        match self
            .tls
            .get_or_init(|| tls::connector(&self.options.roots))
            .connect(name, stream)
            .await
        {
            Ok(stream) => Ok(Some(Either::Right(Box::new(stream)))),
            Err(error) => match error.get_ref().and_then(|inner| inner.downcast_ref()) {
                Some(rustls::Error::InvalidMessage(_)) => Ok(None),
                cause => Err(tls::failure(target, &error, cause)),
            },
        }
    }
}

impl Route {
    async fn dial(&self, target: &Target) -> Result<TcpStream> {
        let (label, peer) = match &self.proxy {
            Some(proxy) => ("the proxy ", &proxy.server),
            None => ("", target),
        };
        connect_to_first(&self.addresses, peer.port).await.map_err(|error| {
            let remedy = descriptors::remedy_or("check the host, the port and your connection");
            ServiceError::Failed(format!("{label}{peer} cannot be reached: {error}; {remedy}"))
        })
    }
}

async fn connect_to_first(addresses: &[IpAddr], port: u16) -> io::Result<TcpStream> {
    const MAX_ATTEMPTS: usize = 16;
    let mut untried = addresses.iter().copied().take(MAX_ATTEMPTS);
    let mut attempts = FuturesUnordered::new();
    let mut failure = io::Error::from(io::ErrorKind::AddrNotAvailable);
    loop {
        attempts.extend(untried.next().map(|address| TcpStream::connect((address, port))));
        tokio::select! {
            outcome = attempts.next() => match outcome {
                Some(Ok(stream)) => return stream.set_nodelay(true).map(|()| stream),
                Some(Err(error)) => failure = error,
                None => return Err(failure),
            },
            () = tokio::time::sleep(ATTEMPT_DELAY), if untried.len() > 0 => {}
        }
    }
}

/// These stop at the route, so that nothing connects to the addresses in them.
#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::Resolver;

    /// Finds the proxy on loopback, and every other name at these addresses.
    struct Answering(&'static [&'static str]);

    #[async_trait::async_trait]
    impl Resolver for Answering {
        async fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>> {
            let addresses = if host == "proxy.test" { &["127.0.0.1"] } else { self.0 };
            Ok(addresses.iter().map(|address| address.parse().unwrap()).collect())
        }
    }

    async fn way(options: NetworkOptions, host: &str, answer: &'static [&'static str]) -> String {
        let connector = Connector::new(options.resolver(Answering(answer)));
        match connector.route(Access::User, &Target::new(host, 443).unwrap()).await {
            Ok(Route { addresses, proxy, reach }) => {
                format!("{reach:?} {addresses:?}{}", if proxy.is_some() { " proxy" } else { "" })
            }
            Err(error) => error.message(),
        }
    }

    #[tokio::test]
    async fn fake_addresses_pass_only_when_allowed_and_only_as_a_names_answer() {
        let (fake, allowed) = (&["198.19.0.7"], || NetworkOptions::new().fake_ip(true));
        assert!(way(NetworkOptions::new(), "example.com", fake).await.contains("network.fake_ip"));
        assert_eq!(way(allowed(), "example.com", fake).await, "Public [198.19.0.7]");
        assert_eq!(way(allowed(), "nas.internal", fake).await, "Private [198.19.0.7]");
        assert!(way(allowed(), "198.19.0.7", &[]).await.contains("no permission opens"));
        assert!(
            way(allowed(), "example.com", &["192.0.2.1"]).await.contains("no permission opens")
        );
    }

    #[tokio::test]
    async fn proxy_takes_what_is_public_or_unknown_and_the_guard_still_judges() {
        for (host, answer, expected) in [
            ("example.com", &["11.0.0.1"][..], "Public [127.0.0.1] proxy"),
            ("example.com", &[], "Public [127.0.0.1] proxy"),
            ("wiki", &[], "Private [127.0.0.1] proxy"),
            ("example.com", &["10.0.0.1"], "Private [10.0.0.1]"),
            ("mail.example.org", &["11.0.0.1"], "Public [11.0.0.1]"),
            ("example.com", &["192.0.2.1"], "no permission opens"),
            ("192.0.2.1", &[], "no permission opens"),
        ] {
            let options =
                NetworkOptions::new().proxy("http://proxy.test:1", &["example.org".into()]);
            let way = way(options.unwrap(), host, answer).await;
            assert!(way == expected || way.contains(&format!("which {expected}")), "{host}: {way}");
        }
    }
}
