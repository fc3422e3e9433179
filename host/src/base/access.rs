//! What a user can let any plugin reach, beyond its manifest.

use std::fmt;
use std::path::{Component, Path, PathBuf, Prefix};

/// A folder or a host that the user names for a plugin. No manifest can ask for one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// A folder to read through WASI, [at the same path](Self::in_sandbox) as on the host.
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

    /// With the path at which plugins find the folder. That differs only on Windows, since WASI has no
    /// drives: `C:\Users\Ada` is `/c/Users/Ada`, and `\\nas\papers` is `/unc/nas/papers`.
    #[must_use]
    pub fn in_sandbox(&self) -> Self {
        match self {
            Self::Folder(path) => Self::Folder(wasi_path(path)),
            Self::WritableFolder(path) => Self::WritableFolder(wasi_path(path)),
            Self::Domain(_) => self.clone(),
        }
    }

    /// Whether both name the same folder or host, so that granting one replaces the other.
    pub(crate) fn has_same_target(&self, other: &Self) -> bool {
        (self.folder(), self.domain()) == (other.folder(), other.domain())
    }
}

fn wasi_path(path: &Path) -> PathBuf {
    let Some(Component::Prefix(prefix)) = path.components().next() else { return path.into() };
    let start = match prefix.kind() {
        Prefix::Disk(letter) | Prefix::VerbatimDisk(letter) => {
            format!("/{}", char::from(letter.to_ascii_lowercase()))
        }
        Prefix::UNC(server, share) | Prefix::VerbatimUNC(server, share) => {
            format!("/unc/{}/{}", server.display(), share.display())
        }
        Prefix::Verbatim(volume) | Prefix::DeviceNS(volume) => format!("/{}", volume.display()),
    };
    let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
    names.fold(start, |path, name| format!("{path}/{}", name.as_os_str().display())).into()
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

#[cfg(all(test, windows))]
mod tests {
    use super::*;

    #[test]
    fn a_drive_or_a_share_becomes_the_start_of_a_wasi_path() {
        for (real, seen) in [
            (r"\\?\C:\Users\Ada", "/c/Users/Ada"),
            (r"D:\", "/d"),
            (r"\\?\UNC\nas\papers\2027", "/unc/nas/papers/2027"),
        ] {
            assert_eq!(wasi_path(Path::new(real)).to_str(), Some(seen));
        }
    }
}
