//! A home's folder and configuration, and the host that they make.

use std::path::{Path, PathBuf};

use chattree_assistant::Assistant;
use chattree_host::providers::Providers;
use chattree_host::{Error, ErrorKind, Host, Result, SecretKey, backup};

use crate::config::{self, Config};
use crate::{OpenOptions, device, environment, key, logins, network};

/// The folder that holds one user's plugins and data, with its `config.toml` read and checked.
pub struct Home {
    path: PathBuf,
    config: Config,
}

impl Home {
    /// The user's home: `$CHATTREE_HOME`, or else `chattree` in the platform's data folder.
    pub fn find() -> Result<Self> {
        Self::at(Self::default_path()?)
    }

    /// The folder that [`Self::find`] takes, without reading anything in it.
    pub fn default_path() -> Result<PathBuf> {
        let message = "there is no folder for plugins and their data, since HOME is not set; \
                       pass --home DIR, or set CHATTREE_HOME";
        environment::home_path().ok_or_else(|| Error::new(ErrorKind::Usage, message))
    }

    /// The home in this folder, which need not exist. Nothing is created until it is opened.
    pub fn at(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        if path.is_file() {
            let message =
                format!("{} cannot be the home, as it is a file; name a folder", path.display());
            return Err(Error::new(ErrorKind::Home, message));
        }
        // Until then, the configuration and the key may be missing or old.
        backup::finish_restore(&path)?;
        Ok(Self { config: Config::read(&path.join(config::FILE))?, path })
    }

    /// Its folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The IANA name of the configured time zone. None stands for the system's.
    pub fn time_zone(&self) -> Option<&str> {
        self.config.time_zone.as_deref()
    }

    /// Where compiled code is kept.
    pub fn cache_dir(&self) -> PathBuf {
        self.path.join("cache")
    }

    /// Opens a host on this home, with the default [`OpenOptions`].
    ///
    /// Its key is `$CHATTREE_SECRET_KEY`, or else `secret.key` in the home, which is made if it is
    /// missing. Its logins for registries are Docker's. This blocks on the disk.
    pub fn open(&self) -> Result<Host> {
        self.open_with(OpenOptions::new())
    }

    /// As [`Self::open`], with your own providers or size of runtime.
    pub fn open_with(&self, options: OpenOptions<'_>) -> Result<Host> {
        let Self { path, config } = self;
        let network = network::options(config, path)?;
        let allowed_signers = config.trust.allowed_signers(path)?;
        let providers = device::add_providers(Providers::new(), config, path);
        let providers = (options.providers)(config.ai.add_to(providers, path, &network));
        let limits = &config.limits;
        let pages = limits.call.max_component_memory_pages.max(limits.call.max_legacy_memory_pages);
        let mut runtime = options.runtime.cache_dir(self.cache_dir()).memory_pages(pages);
        if config.runtime.pagemap_scan {
            runtime = runtime.pagemap_scan(true);
        }
        let runtime = runtime.build()?;
        key::open_with(path, |key: SecretKey| {
            let mut builder = Host::builder(path)
                .runtime(&runtime)
                .limits(limits.clone())
                .secret_key(key)
                .network(network.clone())
                .providers(providers.clone())
                .registry_logins(logins::from_docker);
            if let Some(signers) = &allowed_signers {
                builder = builder.allowed_signers(signers.clone());
            }
            if let Some(name) = &config.time_zone {
                builder = builder.time_zone(name);
            }
            for (address, name) in &config.email.login_names {
                builder = builder.mail_user_name(address, name);
            }
            builder.build()
        })
    }

    /// The assistant for a host of this home, if `config.toml` has `[ai.chat]`. It connects to its
    /// model only when it is asked something.
    pub fn assistant(&self, host: &Host) -> Result<Option<Assistant>> {
        let Self { path, config } = self;
        let assistant = config.ai.assistant(host, network::options(config, path)?);
        Ok(assistant.map(|assistant| assistant.options(config.assistant.clone())))
    }
}

/// Leaves out the configuration, which may hold passwords.
impl std::fmt::Debug for Home {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Home").field("path", &self.path).finish_non_exhaustive()
    }
}
