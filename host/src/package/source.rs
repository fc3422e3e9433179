//! Where a package came from.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;
use url::{Position, Url};

use crate::base::text::quoted;
use crate::{Error, ErrorKind, Result};

const SCHEMES: [&str; 3] = ["https", "http", "oci"];
const CHECKSUM: &str = "sha256=";
const MAX_ADDRESS_BYTES: usize = 8 * 1024;

/// A file or folder, a web address, or a repository in an OCI registry.
///
/// Parsing takes addresses only: `https://…`, `oci://registry/name:tag` or `oci://registry/name@sha256:…`.
/// When it is shown, a web address has no query, which may hold a token.
#[derive(Clone, PartialEq, Eq)]
pub struct Source(pub(crate) Place);

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Place {
    Path(PathBuf),
    Web(Url),
    Registry(Reference),
}

/// An artifact in a registry. The digest wins over the tag.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Reference {
    /// A host, and perhaps a port.
    pub(crate) registry: String,
    pub(crate) repository: String,
    pub(crate) tag: Option<String>,
    pub(crate) digest: Option<String>,
}

impl Source {
    /// Whether `text` is meant as an address, well-formed or not, as opposed to a path.
    pub fn is_address(text: &str) -> bool {
        let scheme = text.trim().split_once("://").map_or("", |(scheme, _)| scheme);
        SCHEMES.iter().any(|known| scheme.eq_ignore_ascii_case(known))
    }

    /// None for what cannot be read again, such as a pipe. A file keeps its own name even as a link,
    /// which may lead to a newer version later.
    pub(crate) fn of_path(path: &Path) -> Option<Self> {
        let path = std::path::absolute(path).ok()?;
        let is_lasting = path.is_file() && !path.starts_with("/dev") && !path.starts_with("/proc");
        let path = match is_lasting {
            true => path.parent()?.canonicalize().ok()?.join(path.file_name()?),
            false => path.canonicalize().ok().filter(|path| path.is_dir())?,
        };
        Some(Self(Place::Path(path)))
    }

    /// The whole path, if it is a file or a folder.
    pub fn path(&self) -> Option<&Path> {
        match &self.0 {
            Place::Path(path) => Some(path),
            _ => None,
        }
    }

    /// The SHA-256 that an address names, in hexadecimal. It then never leads to another version.
    pub fn checksum(&self) -> Option<&str> {
        match &self.0 {
            Place::Path(_) => None,
            Place::Web(url) => url.fragment()?.strip_prefix(CHECKSUM),
            Place::Registry(reference) => reference.digest.as_ref()?.strip_prefix("sha256:"),
        }
    }

    /// Whether the same people control both: they are equal, or versions in one repository.
    pub(crate) fn has_same_owner(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Place::Registry(a), Place::Registry(b)) => {
                (&a.registry, &a.repository) == (&b.registry, &b.repository)
            }
            (Place::Web(a), Place::Web(b)) => {
                a[..Position::AfterQuery] == b[..Position::AfterQuery]
            }
            _ => self == other,
        }
    }

    pub(crate) fn to_stored(&self) -> String {
        match &self.0 {
            Place::Web(url) => url.to_string(),
            _ => self.to_string(),
        }
    }

    pub(crate) fn from_stored(text: &str) -> Self {
        text.parse().unwrap_or_else(|_| Self(Place::Path(text.into())))
    }
}

impl FromStr for Source {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if !Self::is_address(text) || text.len() > MAX_ADDRESS_BYTES {
            return Err(malformed("is not one of https://host/path and oci://registry/name:tag"));
        }
        let url =
            Url::parse(text).map_err(|error| malformed(&format!("is malformed ({error})")))?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(malformed(
                "has a user name or a password in it; leave that out, and for a registry run `docker login`",
            ));
        }
        Ok(Self(match url.scheme() {
            "oci" => Place::Registry(Reference::of(&url)?),
            _ if url
                .fragment()
                .is_some_and(|it| !it.strip_prefix(CHECKSUM).is_some_and(is_sha256)) =>
            {
                return Err(malformed(
                    "has a # that is not followed by a checksum; write #sha256= and 64 hex digits",
                ));
            }
            _ => Place::Web(url),
        }))
    }
}

impl Reference {
    fn of(url: &Url) -> Result<Self> {
        /// The grammar of the OCI distribution specification.
        static PATH: LazyLock<Regex> = LazyLock::new(|| {
            let part = r"[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*";
            let (tag, digest) = (r"[\w][\w.-]{0,127}", "sha256:[0-9a-f]{64}");
            Regex::new(&format!("(?-u)^/({part}(?:/{part})*)(?::({tag}))?(?:@({digest}))?$"))
                .expect("the pattern is valid")
        });
        let path = &url[Position::BeforePath..];
        let parts = PATH.captures(path).filter(|_| url.has_host()).ok_or_else(|| {
            malformed(&format!(
                "has {} after its registry; write oci://registry/name:tag, with the name in lower case, \
                 or end it with @sha256: and 64 hex digits",
                quoted(path)
            ))
        })?;
        let part = |index| parts.get(index).map(|part| part.as_str().to_owned());
        Ok(Self {
            registry: url[Position::BeforeHost..Position::AfterPort].to_ascii_lowercase(),
            repository: parts[1].to_owned(),
            tag: part(2),
            digest: part(3),
        })
    }
}

pub(crate) fn is_sha256(hex: &str) -> bool {
    hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn malformed(fault: &str) -> Error {
    Error::new(ErrorKind::Usage, format!("the address {fault}"))
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Place::Path(path) => path.display().fmt(f),
            Place::Web(url) => {
                write!(f, "{}{}", &url[..Position::AfterPath], url.query().map_or("", |_| "?…"))
            }
            Place::Registry(Reference { registry, repository, tag, digest }) => {
                write!(f, "oci://{registry}/{repository}")?;
                tag.iter().try_for_each(|tag| write!(f, ":{tag}"))?;
                digest.iter().try_for_each(|digest| write!(f, "@{digest}"))
            }
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.to_string()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Source {
        text.parse().unwrap()
    }

    #[test]
    fn a_source_is_stored_whole_and_shown_without_its_query() {
        let digest = format!("oci://[::1]:5000/a__b/c-d.e:V1.0@sha256:{}", "0f".repeat(32));
        for (written, shown) in [
            (" OCI://GHCR.io/team/tool\r\n", "oci://ghcr.io/team/tool"),
            (&digest, &digest),
            ("https://example.com/a b.wasm?token=1", "https://example.com/a%20b.wasm?…"),
        ] {
            let source = parse(written);
            assert_eq!(source.to_string(), shown);
            assert_eq!(Source::from_stored(&source.to_stored()), source);
        }
        assert_eq!(Source::from_stored("/a/b").path(), Some(Path::new("/a/b")));
    }

    #[test]
    fn a_malformed_address_is_refused_without_its_password() {
        for (text, named) in [
            ("/etc/passwd", "is not one of"),
            ("file:///etc/passwd", "is not one of"),
            ("https://", "malformed"),
            ("https://me:hunter2@example.com/a", "docker login"),
            ("https://example.com/a#sha256:12", "write #sha256="),
            ("oci://tool:1", "after its registry"),
            ("oci:///tool", "after its registry"),
            ("oci://ghcr.io/Team/tool", "lower case"),
            ("oci://ghcr.io/tool:1?x", "after its registry"),
            ("oci://ghcr.io/tool@sha256:12", "64 hex digits"),
        ] {
            let message = text.parse::<Source>().unwrap_err().to_string();
            assert!(message.contains(named) && !message.contains("hunter2"), "{text}: {message}");
        }
    }

    #[test]
    fn only_versions_of_one_repository_or_one_web_address_have_the_same_owner() {
        let exact = format!("https://example.com/a#sha256={}", "0F".repeat(32));
        let same = |a, b| parse(a).has_same_owner(&parse(b));
        assert!(same("oci://r.example/a:1", "oci://r.example/a:2"));
        assert!(same("https://example.com/a", &exact));
        assert!(!same("oci://r.example/a:1", "oci://r.example/b:1"));
        assert!(!same("oci://r.example/a", "oci://r.example:5000/a"));
        assert!(!same("https://example.com/get?user=a", "https://example.com/get?user=b"));
    }
}
