//! What a user can let any plugin reach, beyond its manifest.

use std::fmt;
use std::path::{Path, PathBuf};

/// A folder or a host that the user names for a plugin. No manifest can ask for one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// A folder to read through WASI, at the same path as on the host.
    Folder(PathBuf),
    /// A folder to read and write, within the plugin's quota.
    WritableFolder(PathBuf),
    /// A host to add to its `allowedDomains`, exact or as `*.example.com`.
    Domain(String),
}

impl Access {
    /// The path, if this is a folder of either kind.
    pub fn folder(&self) -> Option<&Path> {
        match self {
            Self::Folder(path) | Self::WritableFolder(path) => Some(path),
            Self::Domain(_) => None,
        }
    }

    /// The host, if this is one.
    pub fn domain(&self) -> Option<&str> {
        if let Self::Domain(name) = self { Some(name) } else { None }
    }

    /// Whether this is a folder that the plugin may change.
    pub fn is_writable(&self) -> bool {
        matches!(self, Self::WritableFolder(_))
    }

    /// Whether both name the same folder or host, so that granting one replaces the other.
    pub(crate) fn has_same_target(&self, other: &Self) -> bool {
        (self.folder(), self.domain()) == (other.folder(), other.domain())
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(path) => write!(f, "the folder {} (read)", path.display()),
            Self::WritableFolder(path) => {
                write!(f, "the folder {} (read and write)", path.display())
            }
            Self::Domain(name) => write!(f, "the host {name}"),
        }
    }
}
