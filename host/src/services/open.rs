//! Opens addresses in other programs.

use url::Url;

use super::{Dependencies, Result, Service, bind};
use crate::base::check;
use crate::base::text::quoted;
use crate::providers::CurrentProviders;
use crate::{Caller, ServiceError};

bind!(open {
    async fn url(url: String) -> Result<()> = [OpenUrl];
    async fn app(uri: String) -> Result<()> = [OpenApp];
});

/// Schemes that read local data or run code, rather than name an app.
const REFUSED_SCHEMES: [&str; 7] =
    ["file", "javascript", "data", "content", "intent", "blob", "about"];

pub(crate) struct Open {
    providers: CurrentProviders,
    max_chars: usize,
    per_call: usize,
}

impl Service for Open {
    fn new(dependencies: &Dependencies) -> Self {
        Self {
            providers: dependencies.providers.clone(),
            max_chars: dependencies.limits.device.open_chars,
            per_call: dependencies.limits.call.host_events,
        }
    }
}

impl Open {
    async fn url(&self, caller: &Caller, url: String) -> Result<()> {
        let url = self.parse(&url)?;
        match url.scheme() {
            "http" | "https" => self.open(caller, &url).await,
            other => Err(ServiceError::Blocked(format!(
                "open.url takes http and https addresses, not {}; open.app starts other apps",
                quoted(other)
            ))),
        }
    }

    async fn app(&self, caller: &Caller, uri: String) -> Result<()> {
        let uri = self.parse(&uri)?;
        // To Windows, a scheme of one letter is a drive.
        match uri.scheme() {
            scheme if scheme.len() == 1 || REFUSED_SCHEMES.contains(&scheme) => {
                Err(ServiceError::Blocked(format!(
                    "{scheme}: addresses cannot be opened; give an app's own, such as mailto:"
                )))
            }
            _ => self.open(caller, &uri).await,
        }
    }

    fn parse(&self, address: &str) -> Result<Url> {
        check::chars("an address to open", address, self.max_chars)?;
        Url::parse(address).map_err(|error| {
            ServiceError::InvalidArgument(format!(
                "{} is not an address ({error}); give a whole one, such as https://example.org/",
                quoted(address)
            ))
        })
    }

    /// Passes on the normalised address, so that the opener cannot parse a different scheme than
    /// the one that was checked.
    async fn open(&self, caller: &Caller, address: &Url) -> Result<()> {
        let message = "this host cannot open addresses; its application must provide an opener";
        let opener = self.providers.get(|it| &it.opener);
        let opener = opener.ok_or_else(|| ServiceError::Unsupported(message.into()))?;
        check::amount("one call", caller.count_host_event(), self.per_call, "windows and notices")?;
        // The URL parser leaves spaces and quotes in an address without a host, and a launcher
        // could split its arguments at them.
        opener.open(caller, &address.as_str().replace(' ', "%20").replace('"', "%22")).await
    }
}
