//! The `[trust]` table of `config.toml`.

use std::path::{Path, PathBuf};

use chattree_host::{AllowedSigners, Result};
use serde::Deserialize;

use crate::config;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TrustConfig {
    /// An OpenSSH file of allowed signers. With it, only packages that one of those keys has signed are
    /// installed.
    allowed_signers: Option<PathBuf>,
}

impl TrustConfig {
    /// None if any package may be installed.
    pub(crate) fn allowed_signers(&self, home: &Path) -> Result<Option<AllowedSigners>> {
        let parse = |text: Vec<u8>| AllowedSigners::parse(&String::from_utf8_lossy(&text));
        let read = |file| config::use_file(home, "trust.allowed_signers", file, parse);
        self.allowed_signers.as_deref().map(read).transpose()
    }
}
