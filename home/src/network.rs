//! The `[network]` and `[email]` tables of `config.toml`.

use std::collections::HashMap;
use std::net::IpAddr;
use std::path::PathBuf;

use chattree_host::network::NetworkOptions;
use serde::Deserialize;

use super::Home;
use crate::failure::{Failure, Result};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct NetworkConfig {
    /// PEM files, relative to the home.
    root_certificates: Vec<PathBuf>,
    proxy: Option<String>,
    no_proxy: Vec<String>,
    fake_ip: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct EmailConfig {
    private_hosts: Vec<HostName>,
    /// By address.
    pub(super) login_names: HashMap<String, String>,
}

/// A name or an address. With a scheme, a port or a wildcard it would silently match nothing.
#[derive(Debug, Deserialize)]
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

impl Home {
    /// How the host and its providers connect.
    pub(crate) fn network(&self) -> Result<NetworkOptions> {
        let NetworkConfig { root_certificates, proxy, no_proxy, fake_ip } = &self.config.network;
        let config = self.path.join("config.toml");
        let mut options = NetworkOptions::new().fake_ip(*fake_ip);
        if let Some(url) = proxy {
            options = options.proxy(url, no_proxy).map_err(|error| {
                Failure::usage(format!("{}: `network.proxy`: {error}", config.display()))
            })?;
        }
        for file in root_certificates {
            let file = self.path.join(file);
            let unusable = |problem: String| {
                let file = file.display();
                let key = "`network.root_certificates`";
                Failure::usage(format!("{}: {key} names {file}, but {problem}", config.display()))
            };
            let pem = std::fs::read(&file).map_err(|error| {
                unusable(format!(
                    "it cannot be read: {error}; give a path from the home, or a full one"
                ))
            })?;
            options =
                options.root_certificates(pem).map_err(|error| unusable(error.to_string()))?;
        }
        let hosts = self.config.email.private_hosts.iter();
        Ok(hosts.fold(options, |options, host| options.private_mail_host(&host.0)))
    }
}
