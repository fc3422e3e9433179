//! Which web pages may send requests.

use std::str::FromStr;

use chattree_host::{Error, ErrorKind};
use url::{Host, Url};

/// A web page's scheme, host and port, such as `https://chat.example.com`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin(url::Origin);

impl Origin {
    pub(crate) fn is_loopback(&self) -> bool {
        match &self.0 {
            url::Origin::Tuple(_, Host::Domain(name), _) => name == "localhost",
            url::Origin::Tuple(_, Host::Ipv4(address), _) => address.is_loopback(),
            url::Origin::Tuple(_, Host::Ipv6(address), _) => address.is_loopback(),
            url::Origin::Opaque(_) => false,
        }
    }
}

impl FromStr for Origin {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(|url| Self(url.origin())).ok_or_else(|| {
            Error::new(ErrorKind::Usage, "this is no origin; give one such as https://example.com")
        })
    }
}
