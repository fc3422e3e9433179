//! What a connection is made to.

use std::fmt;
use std::net::IpAddr;

use url::{Host, Url};

use super::{Reach, Result};
use crate::ServiceError;
use crate::base::text::quoted;

/// A server's name or address, and its port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    pub(super) host: Host,
    pub(super) port: u16,
}

impl Target {
    pub(crate) fn new(host: &str, port: u16) -> Result<Self> {
        let host = parse_host(host).ok_or_else(|| {
            ServiceError::InvalidArgument(format!(
                "{} is not a host; write a name such as mail.example.com, without a scheme or port",
                quoted(host)
            ))
        })?;
        Ok(Self { host, port })
    }

    pub(crate) fn of(url: &Url) -> Result<Self> {
        Self::new(url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(0))
    }

    pub(crate) fn host(&self) -> String {
        self.host.to_string()
    }

    pub(super) fn address(&self) -> Option<IpAddr> {
        match self.host {
            Host::Ipv4(address) => Some(address.into()),
            Host::Ipv6(address) => Some(address.into()),
            Host::Domain(_) => None,
        }
    }

    /// Whether it is written as this machine. Any other name could lead anywhere.
    pub(super) fn is_loopback(&self) -> bool {
        self.address()
            .map_or_else(|| self.host() == "localhost", |it| it.to_canonical().is_loopback())
    }

    /// The reach as far as it is known without DNS: that of an address, or private for `localhost`.
    pub(super) fn reach_without_lookup(&self) -> Reach {
        match self.address() {
            Some(address) => Reach::of(address),
            None if self.host().trim_end_matches('.').rsplit('.').next() == Some("localhost") => {
                Reach::Private
            }
            None => Reach::Public,
        }
    }

    /// The reach of a name that a proxy or a VPN resolves, so that the guard never sees its
    /// address. A name under no public suffix, such as `wiki` or `nas.internal`, can only be on the
    /// user's own network, and so can `nas.home.arpa`.
    pub(super) fn reach_by_suffix(&self) -> Reach {
        let host = self.host();
        let is_public = host.trim_end_matches('.').rsplit_once('.').is_some_and(|(_, top)| {
            top != "arpa" && psl::suffix(host.as_bytes()).is_some_and(|it| it.is_known())
        });
        if is_public { Reach::Public } else { Reach::Private }
    }
}

pub(super) fn parse_host(host: &str) -> Option<Host> {
    const MAX_NAME_BYTES: usize = 254;
    let host = Some(host.trim()).filter(|host| host.len() <= MAX_NAME_BYTES)?;
    host.parse().map(Host::Ipv6).or_else(|_| Host::parse(host)).ok()
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn name_is_presumed_public_only_under_a_public_suffix() {
        let presumed = |name| Target::new(name, 80).unwrap().reach_by_suffix();
        for name in ["example.com", "a.example.co.uk.", "httpbin.org", "s3.amazonaws.com"] {
            assert_eq!(presumed(name), Reach::Public, "{name}");
        }
        for name in ["wiki", "dev", "dev.", "nas.internal", "nas.local", "router.home.arpa."] {
            assert_eq!(presumed(name), Reach::Private, "{name}");
        }
    }
}
