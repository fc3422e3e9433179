//! Plugins as they are shipped: a manifest and a binary, in a folder or a ZIP archive.

mod archive;
mod binary;
mod domains;
mod effects;
mod filter;
mod folder;
mod lifecycle;
pub mod manifest;
mod schema;
pub(crate) mod tools;
mod topics;

use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};

pub use binary::PluginKind;
pub(crate) use binary::{embeds_interpreter, exported_names, imported_names};
pub(crate) use domains::Domains;
pub use effects::Effects;
pub(crate) use filter::Filter;
pub(crate) use lifecycle::pending_lifecycle_call;
pub use manifest::Manifest;
pub use schema::Schema;
pub(crate) use topics::{TASK_TOPIC, host_topic_capability, is_host_topic};

use crate::{Capability, Error, ErrorKind, Result};

const MANIFEST: &str = "plugin.json";

/// A plugin that has been read and whose manifest and checksum are valid, ready to install.
#[derive(Clone, Debug)]
pub struct Package {
    pub(crate) manifest: Arc<Manifest>,
    pub(crate) manifest_text: String,
    pub(crate) wasm: Arc<[u8]>,
    pub(crate) sha256: String,
    pub(crate) kind: PluginKind,
    warnings: Vec<String>,
}

/// The result of reading a plugin. Reading continues after an error, so that the author sees all of
/// them at once.
pub(crate) struct PackageReport {
    /// Set whenever the binary could be read. It may be installed only if there are no errors.
    pub(crate) package: Option<Package>,
    /// The manifest's errors, then the binary's.
    pub(crate) errors: Vec<Error>,
    pub(crate) warnings: Vec<String>,
}

/// A place that holds a plugin's files.
trait Files {
    /// The file at a `/`-separated path below the plugin's root, if there is one.
    fn read(&mut self, name: &str) -> Result<Option<Vec<u8>>>;

    /// What to do about a missing binary or a wrong checksum.
    fn remedy(&self) -> &'static str;

    /// The binary made from source text, where there is no binary.
    fn assemble(&mut self) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }
}

impl Package {
    /// Reads a plugin's folder, or an archive such as a `.chattree-plugin` file.
    ///
    /// A folder with `plugin.wat` and no binary is assembled in memory, and needs no checksum.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        PackageReport::open(path)
            .and_then(PackageReport::into_package)
            .map_err(|error| error.map_message(|message| format!("{}: {message}", path.display())))
    }

    /// Reads an archive that is already in memory.
    pub fn from_archive(bytes: &[u8]) -> Result<Self> {
        PackageReport::of(archive::Archive::unpack(bytes)?)?.into_package()
    }

    /// A package of a manifest and a binary that the program itself supplies, so that the manifest
    /// needs no checksum.
    pub fn from_parts(manifest: &str, wasm: impl Into<Vec<u8>>) -> Result<Self> {
        let draft = manifest::UncheckedManifest::parse(manifest.as_bytes())?;
        PackageReport::check(draft, Ok(wasm.into()), None).into_package()
    }

    /// Its manifest.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Its WebAssembly binary.
    pub fn wasm(&self) -> &[u8] {
        &self.wasm
    }

    /// Where the binary belongs in the plugin's folder or archive, with `/` between the parts.
    pub fn wasm_path(&self) -> String {
        self.manifest.wasm_path()
    }

    /// Which ABI the binary uses.
    pub fn kind(&self) -> PluginKind {
        self.kind
    }

    /// The capabilities that it may be granted.
    pub fn capabilities(&self) -> Vec<Capability> {
        self.manifest.declared_for(self.kind).iter().collect()
    }

    /// What looks wrong in the manifest but does not stop the plugin from running.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl PackageReport {
    /// Fails only if there is no readable manifest.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        match path.is_dir() {
            true => Self::of(folder::Folder::open(path)?),
            false => Self::of(archive::Archive::open(path)?),
        }
    }

    fn of(mut files: impl Files) -> Result<Self> {
        let manifest = files.read(MANIFEST)?.ok_or_else(|| {
            invalid(format!(
                "there is no {MANIFEST}; it belongs at the top of the plugin's folder or archive"
            ))
        })?;
        let draft = manifest::UncheckedManifest::parse(&manifest)?;
        let remedy = files.remedy();
        let path = draft.manifest.wasm_path();
        let (wasm, checksum_remedy) = match files.read(&path).transpose() {
            Some(wasm) => (wasm, Some(remedy)),
            None => {
                let missing = || {
                    invalid(format!("{} is missing; {remedy}", crate::base::text::quoted(&path)))
                };
                (files.assemble().and_then(|wasm| wasm.ok_or_else(missing)), None)
            }
        };
        Ok(Self::check(draft, wasm, checksum_remedy))
    }

    /// Without a `checksum_remedy`, the checksum is not looked at.
    fn check(
        draft: manifest::UncheckedManifest,
        wasm: Result<Vec<u8>>,
        checksum_remedy: Option<&str>,
    ) -> Self {
        let kind = wasm.as_ref().map_err(Error::clone).and_then(|wasm| PluginKind::of(wasm));
        let (warnings, error) = draft.check(kind.as_ref().ok().copied(), checksum_remedy);
        let mut errors = Vec::from_iter(error);
        let sha256 = wasm.as_ref().ok().map(|wasm| hex::encode(Sha256::digest(wasm)));
        if let (Some(remedy), Some(expected), Some(sha256)) =
            (checksum_remedy, &draft.manifest.wasm_sha256, &sha256)
            && !expected.trim().eq_ignore_ascii_case(sha256)
        {
            let expected = crate::base::text::quoted(expected);
            errors.push(invalid(format!(
                "wasmSha256 is {expected}, but the binary's checksum is {sha256}; {remedy}"
            )));
        }
        let package = match (kind, wasm.ok().zip(sha256)) {
            (Ok(kind), Some((wasm, sha256))) => Some(Package {
                manifest: Arc::new(draft.manifest),
                manifest_text: draft.text,
                wasm: wasm.into(),
                sha256,
                kind,
                warnings: warnings.clone(),
            }),
            (kind, _) => {
                errors.extend(kind.err());
                None
            }
        };
        Self { package, errors, warnings }
    }

    fn into_package(mut self) -> Result<Package> {
        self.package.filter(|_| self.errors.is_empty()).ok_or_else(|| self.errors.remove(0))
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidPackage, message)
}

/// Reads all of `source`, or returns none if it has more than `max` bytes.
fn read_at_most(source: impl std::io::Read, max: u64) -> std::io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    std::io::Read::read_to_end(&mut source.take(max + 1), &mut bytes)?;
    Ok((bytes.len() as u64 <= max).then_some(bytes))
}

/// A relative path with `/` between its parts, or none if it would leave the root.
fn normalize(path: &str) -> Option<String> {
    let parts: Vec<_> = path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    let has_drive = parts.first().is_some_and(|first| first.as_bytes().get(1) == Some(&b':'));
    (!path.starts_with(['/', '\\']) && !has_drive && !parts.contains(&".."))
        .then(|| parts.join("/"))
}
