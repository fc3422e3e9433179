//! The one place that opens a host: its folder, `config.toml`, secret key, runtime and providers.

mod ai;
mod config;
mod device;
mod key;
mod network;

use std::env;
use std::path::{Path, PathBuf};

use chattree_host::providers::Providers;
use chattree_host::{ErrorKind, Host, Runtime, RuntimeBuilder, SecretKey};
use jiff::tz::TimeZone;

use crate::failure::{Failure, Result};
use config::Config;

/// Enough for the heaviest component beside a few calls that it sets off.
const ONE_SHOT_SLOTS: u32 = 32;

pub(crate) struct Home {
    path: PathBuf,
    config: Config,
}

impl Home {
    /// Finds the home and reads its configuration. This creates nothing.
    pub(crate) fn locate(flag: Option<&Path>) -> Result<Self> {
        let path = (flag.map(Path::to_owned))
            .or_else(|| variable("CHATTREE_HOME").map(PathBuf::from))
            .or_else(platform_default)
            .ok_or_else(|| {
                Failure::usage(
                    "there is no folder for plugins and their data, since HOME is not set; \
                     pass --home DIR, or set CHATTREE_HOME",
                )
            })?;
        if path.is_file() {
            let message =
                format!("{} cannot be the home, as it is a file; name a folder", path.display());
            return Err(Failure::new(ErrorKind::Home, message));
        }
        Ok(Self { config: Config::read(&path.join("config.toml"))?, path })
    }

    /// The zone in which to show times.
    pub(crate) fn time_zone(&self) -> TimeZone {
        let named = self.config.time_zone.as_deref().and_then(|name| TimeZone::get(name).ok());
        named.unwrap_or_else(TimeZone::system)
    }

    /// Where compiled code is kept.
    pub(crate) fn cache_dir(&self) -> PathBuf {
        self.path.join("cache")
    }

    /// A host for a command that exits soon. Its small pool is quick to set up.
    ///
    /// `providers` holds what depends on the command: who gives consent and who picks files.
    pub(crate) fn open(&self, providers: Providers) -> Result<Host> {
        let small = Runtime::builder().call_slots(ONE_SHOT_SLOTS).extension_slots(ONE_SHOT_SLOTS);
        self.open_on(small, providers)
    }

    /// A host on a runtime of any size; `Runtime::builder()` suits a command that stays.
    pub(crate) fn open_on(&self, runtime: RuntimeBuilder, providers: Providers) -> Result<Host> {
        let Config { time_zone, limits, .. } = &self.config;
        let providers = device::connect(providers, &self.config, &self.path);
        let network = self.network()?;
        let providers = self.config.ai.add_to(providers, &self.path, &network);
        let pages = limits.call.max_component_memory_pages.max(limits.call.max_legacy_memory_pages);
        let runtime = runtime.cache_dir(self.cache_dir()).memory_pages(pages).build()?;
        key::open_with(&self.path, |key: SecretKey| {
            let mut builder = Host::builder(&self.path)
                .runtime(&runtime)
                .limits(limits.clone())
                .secret_key(key)
                .network(network.clone())
                .providers(providers.clone());
            if let Some(name) = time_zone {
                builder = builder.time_zone(name);
            }
            for (address, name) in &self.config.email.login_names {
                builder = builder.mail_user_name(address, name);
            }
            Ok(builder.build()?)
        })
    }
}

/// An empty variable counts as unset, as it does for most programs.
fn variable(name: &str) -> Option<std::ffi::OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn platform_default() -> Option<PathBuf> {
    // `directories` would fall back on the password file, and so reach into a user's real data from
    // a service or a sandbox that was deliberately given no home.
    if cfg!(unix) && variable("HOME").or_else(|| variable("XDG_DATA_HOME")).is_none() {
        return None;
    }
    directories::BaseDirs::new().map(|dirs| dirs.data_local_dir().join("chattree"))
}
