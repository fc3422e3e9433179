//! The name of a plugin within a home.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};

/// Names a plugin within a home. It is the manifest's id, with `@` and a hash of the path for a
/// plugin that runs from a path. It dereferences to `str`, and is safe as a file name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
pub struct PluginId(Arc<str>);

impl PluginId {
    /// `manifest_id` must have passed the manifest's checks.
    pub(crate) fn new(manifest_id: &str, path: Option<&Path>) -> Self {
        let hash =
            |path: &Path| hex::encode(&Sha256::digest(path.as_os_str().as_encoded_bytes())[..8]);
        Self(path.map_or_else(
            || manifest_id.into(),
            |path| format!("{manifest_id}@{}", hash(path)).into(),
        ))
    }

    /// An id that [`Self::new`] made earlier.
    pub(crate) fn from_stored(id: &str) -> Self {
        Self(id.into())
    }

    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for PluginId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for PluginId {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl From<&PluginId> for String {
    fn from(id: &PluginId) -> Self {
        id.as_str().to_owned()
    }
}

impl Borrow<str> for PluginId {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for PluginId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
