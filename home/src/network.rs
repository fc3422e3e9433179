//! The `[network]` and `[email]` tables of `config.toml`.

use std::collections::HashMap;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use chattree_host::Result;
use chattree_host::network::NetworkOptions;
use serde::Deserialize;

use crate::config::{self, Config};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct NetworkConfig {
    /// PEM files with certificates to trust beside Mozilla's roots.
    root_certificates: Vec<PathBuf>,
    /// An HTTP proxy, as `http://user:password@host:port`.
    proxy: Option<String>,
    /// Domains with their subdomains, addresses and ranges that are reached without the proxy.
    no_proxy: Vec<String>,
    /// For a VPN that answers every name from 198.18.0.0/15. By default, false.
    fake_ip: bool,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct EmailConfig {
    /// Mail servers that may be on a private address.
    private_hosts: Vec<HostName>,
    /// The name to log in with for each address that its servers do not take as one.
    pub(crate) login_names: HashMap<String, String>,
}

/// A name or an address. With a scheme, a port or a wildcard it would silently match nothing.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
struct HostName(String);

impl TryFrom<String> for HostName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let is_name = name.chars().all(|c| c.is_alphanumeric() || "-._".contains(c));
        match (is_name && !name.is_empty()) || name.parse::<IpAddr>().is_ok() {
            true => Ok(Self(name)),
            false => Err(format!(
                "{name:?} is not a host; write a name or an address, such as \"mail.internal\", \
                 without a scheme, a port or a wildcard"
            )),
        }
    }
}

/// How the host and its providers connect.
pub(crate) fn options(config: &Config, home: &Path) -> Result<NetworkOptions> {
    let NetworkConfig { root_certificates, proxy, no_proxy, fake_ip } = &config.network;
    let config_path = home.join(config::FILE);
    let mut options = NetworkOptions::new().fake_ip(*fake_ip);
    if let Some(url) = proxy {
        options = options.proxy(url, no_proxy).map_err(|error| {
            config::invalid(&config_path, format!("`network.proxy`: {error}")).with_source(error)
        })?;
    }
    for file in root_certificates {
        let key = "network.root_certificates";
        options = config::use_file(home, key, file, |pem| options.root_certificates(pem))?;
    }
    let hosts = config.email.private_hosts.iter();
    Ok(hosts.fold(options, |options, host| options.private_mail_host(&host.0)))
}
