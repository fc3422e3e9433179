//! Reads a ZIP archive into memory, as Windows, macOS and `zip` make them.

use std::collections::BTreeMap;
use std::io::Cursor;

use zip::ZipArchive;

use super::{Files, MANIFEST, invalid, normalize, read_at_most, signature};
use crate::base::text::quoted;
use crate::{Error, Result};

const MIB: u64 = 1024 * 1024;
const MAX_PACKED: u64 = 25 * MIB;
pub(super) const MAX_UNPACKED: u64 = 50 * MIB;
const MAX_ENTRIES: usize = 50;

pub(super) struct Archive {
    files: BTreeMap<String, Vec<u8>>,
    /// Empty, or the one wrapping folder and a slash.
    root: String,
}

impl Archive {
    pub(super) fn unpack(bytes: &[u8]) -> Result<Self> {
        if bytes.len() as u64 > MAX_PACKED {
            return Err(too_large(MAX_PACKED));
        }
        let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(|error| {
            let remedy = "name a plugin's folder, a package made from one, or a .wasm file";
            invalid(format!("it is not a ZIP archive ({error}); {remedy}")).with_source(error)
        })?;
        if zip.len() > MAX_ENTRIES {
            let count = zip.len();
            return Err(invalid(format!(
                "it has {count} entries and may have {MAX_ENTRIES}; pack only {MANIFEST}, the binary and the icon"
            )));
        }
        if zip.has_duplicate_names() {
            return Err(invalid("it has two entries of the same name; make the archive anew"));
        }
        let damaged = |error: Box<dyn std::error::Error + Send + Sync>| {
            invalid(format!(
                "an entry cannot be unpacked ({error}); make the archive anew, with Deflate and no password"
            ))
            .with_source(error)
        };
        let mut files = BTreeMap::new();
        let mut bytes_left = MAX_UNPACKED;
        for index in 0..zip.len() {
            let entry = zip.by_index(index).map_err(|error| damaged(error.into()))?;
            let written = String::from_utf8_lossy(entry.name_raw()).into_owned();
            let refuse = |why: &str| {
                invalid(format!(
                    "the entry {} {why}; make the archive anew from plain files",
                    quoted(&written)
                ))
            };
            let name = normalize(&written).ok_or_else(|| refuse("points outside the archive"))?;
            if entry.is_symlink() {
                return Err(refuse("is a link"));
            }
            // Sizes in the headers can lie, so count what comes out.
            let content = read_at_most(entry, bytes_left)
                .map_err(|error| damaged(error.into()))?
                .ok_or_else(|| {
                invalid(format!(
                    "it unpacks to more than {} MB; leave out what the plugin does not need",
                    MAX_UNPACKED / MIB
                ))
            })?;
            bytes_left -= content.len() as u64;
            if !written.ends_with(['/', '\\'])
                && !is_macos_metadata(&name)
                && files.insert(name, content).is_some()
            {
                return Err(refuse("repeats another"));
            }
        }
        Ok(Self { root: find_root(&files)?, files })
    }

    /// The fingerprint of the key that has signed it, if any has. Fails if it was changed since.
    pub(super) fn signer(&self) -> Result<Option<String>> {
        let (inside, outside): (Vec<_>, Vec<_>) =
            self.files.iter().partition(|(name, _)| name.starts_with(&self.root));
        let files =
            inside.into_iter().map(|(name, content)| (&name[self.root.len()..], &content[..]));
        match (signature::verify(files.collect())?, outside.first()) {
            (Some(_), Some((name, _))) => Err(signature::changed(name, "was added")),
            (signer, _) => Ok(signer),
        }
    }
}

pub(super) fn too_large(max_bytes: u64) -> Error {
    invalid(format!(
        "it is larger than {} MB; build the plugin for size, and leave out what it does not need",
        max_bytes / MIB
    ))
}

/// What macOS adds to an archive.
fn is_macos_metadata(name: &str) -> bool {
    name.split('/').any(|part| part == "__MACOSX" || part == ".DS_Store" || part.starts_with("._"))
}

fn find_root(files: &BTreeMap<String, Vec<u8>>) -> Result<String> {
    let wrappers: Vec<_> = files
        .keys()
        .filter_map(|name| name.split_once('/'))
        .filter(|(_, rest)| *rest == MANIFEST)
        .collect();
    match wrappers[..] {
        _ if files.contains_key(MANIFEST) => Ok(String::new()),
        [] => Ok(String::new()),
        [(folder, _)] => Ok(format!("{folder}/")),
        _ => Err(invalid(format!(
            "several of its folders have a {MANIFEST}; make one archive for each plugin"
        ))),
    }
}

impl Files for Archive {
    fn read(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.files.remove(&format!("{}{name}", self.root)))
    }

    fn remedy(&self) -> &'static str {
        "download the package again, or make it with `chattree package`"
    }
}
