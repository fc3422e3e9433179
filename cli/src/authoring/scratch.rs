//! A host that only runs a plugin's code to read its catalog.

use chattree_host::{Host, Runtime, SecretKey};
use tempfile::TempDir;

use crate::failure::{Failure, Result};

pub(crate) struct ScratchHost {
    pub(crate) host: Host,
    /// Last, so that nothing has it open when it is deleted.
    _home: TempDir,
}

impl ScratchHost {
    pub(crate) fn new(runtime: &Runtime) -> Result<Self> {
        let home = TempDir::with_prefix("chattree-").map_err(|error| {
            Failure::usage(format!("there is no room for a temporary home: {error}; check TMPDIR"))
        })?;
        let builder = Host::builder(home.path().join("home")).secret_key(SecretKey::generate());
        Ok(Self { host: builder.runtime(runtime).build()?, _home: home })
    }
}
