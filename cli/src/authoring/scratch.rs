//! Hosts in temporary homes.

use chattree_host::{Error, ErrorKind, Host, HostBuilder, Result, Runtime, SecretKey};
use tempfile::TempDir;

/// A new folder, and the start of a host whose home is inside it.
pub(crate) fn temporary_home(runtime: &Runtime) -> Result<(TempDir, HostBuilder)> {
    let folder = TempDir::with_prefix("chattree-test-").map_err(|error| {
        let message = format!("there is no room for a temporary home: {error}; check TMPDIR");
        Error::new(ErrorKind::Home, message)
    })?;
    let builder = Host::builder(folder.path().join("home")).runtime(runtime);
    Ok((folder, builder.secret_key(SecretKey::generate())))
}

/// A host that only runs a plugin's code to read its catalog.
pub(crate) struct ScratchHost {
    pub(crate) host: Host,
    /// Last, so that nothing has it open when it is deleted.
    _folder: TempDir,
}

impl ScratchHost {
    pub(crate) fn new(runtime: &Runtime) -> Result<Self> {
        let (folder, builder) = temporary_home(runtime)?;
        Ok(Self { host: builder.build()?, _folder: folder })
    }
}
