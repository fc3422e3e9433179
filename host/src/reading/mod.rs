//! Reads a plugin from a folder, a ZIP archive or a binary that comes alone, and checks it.

mod archive;
mod bare;
mod derive;
mod doc_comments;
mod folder;
mod functions;
#[cfg(test)]
mod round_trip;
mod type_schema;
mod validation;

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use crate::package::manifest::UncheckedManifest;
use crate::package::{normalize, signature};
use crate::{Error, ErrorKind, Package, PluginKind, Result, Source};
use functions::Surface;
pub use validation::Validation;

const MANIFEST: &str = "plugin.json";

/// The result of reading a plugin. Reading continues after an error, so that the author sees all of
/// them at once.
struct PackageReport {
    /// Set whenever the binary could be read. It may be installed only if there are no errors.
    package: Option<Package>,
    /// The manifest's errors, then the binary's.
    errors: Vec<Error>,
    warnings: Vec<String>,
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
    /// The most that a plugin's files may have when they are read from a folder or an archive.
    pub const MAX_BYTES: u64 = archive::MAX_UNPACKED;

    /// Reads a plugin's folder, an archive such as a `.chattree-plugin` file, or a `.wasm` file as
    /// [`Self::from_binary`] does.
    ///
    /// A folder with `plugin.wat` and no binary is assembled in memory, and needs no checksum.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let package =
            PackageReport::open(path).and_then(PackageReport::into_package).map_err(|error| {
                error.map_message(|message| format!("{}: {message}", path.display()))
            })?;
        Ok(Self { source: Source::of_path(path), ..package })
    }

    /// Reads an archive that is already in memory.
    pub fn from_archive(bytes: &[u8]) -> Result<Self> {
        PackageReport::of_archive(bytes)?.into_package()
    }

    /// A plugin of a component or a WASI command that has no manifest. With the `file_name` `calc.wasm`,
    /// its id is `local.calc`. Its tools follow from its exports, and its capabilities from its imports.
    pub fn from_binary(file_name: &str, wasm: impl Into<Vec<u8>>) -> Result<Self> {
        PackageReport::of_binary(file_name, wasm.into())?.into_package()
    }

    /// A package of a manifest and a binary that the program itself supplies, so that the manifest
    /// needs no checksum.
    pub fn from_parts(manifest: &str, wasm: impl Into<Vec<u8>>) -> Result<Self> {
        let draft = UncheckedManifest::parse(manifest.as_bytes())?;
        PackageReport::check(draft, Ok(wasm.into()), None, true).into_package()
    }
}

impl PackageReport {
    /// Fails only if there is no readable manifest.
    fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Self::of(folder::Folder::open(path)?);
        }
        let (name, bytes) =
            (path.file_name().unwrap_or_default().to_string_lossy(), read_file(path)?);
        match bytes.starts_with(b"\0asm") || name.to_ascii_lowercase().ends_with(".wasm") {
            true => Self::of_binary(&name, bytes),
            false => Self::of_archive(&bytes),
        }
    }

    fn of_archive(bytes: &[u8]) -> Result<Self> {
        let archive = archive::Archive::unpack(bytes)?;
        let signer = archive.signer()?;
        let report = Self::of(archive)?;
        Ok(Self { package: report.package.map(|package| Package { signer, ..package }), ..report })
    }

    fn of_binary(file_name: &str, wasm: Vec<u8>) -> Result<Self> {
        Ok(Self::check(bare::manifest(file_name, &wasm)?, Ok(wasm), None, false))
    }

    fn of(mut files: impl Files) -> Result<Self> {
        let manifest = files.read(MANIFEST)?.ok_or_else(|| {
            invalid(format!(
                "there is no {MANIFEST}; it belongs at the top of the plugin's folder or archive"
            ))
        })?;
        let draft = UncheckedManifest::parse(&manifest)?;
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
        Ok(Self::check(draft, wasm, checksum_remedy, true))
    }

    /// Without a `checksum_remedy`, the checksum is not looked at.
    fn check(
        mut draft: UncheckedManifest,
        wasm: Result<Vec<u8>>,
        checksum_remedy: Option<&str>,
        has_manifest: bool,
    ) -> Self {
        let kind = wasm
            .as_ref()
            .map_err(Error::clone)
            .and_then(|wasm| PluginKind::of(wasm, &draft.manifest));
        let (mut left_out, mut capabilities) = (Vec::new(), None);
        let kind = kind.and_then(|kind| {
            if let (Ok(wasm), true) = (&wasm, kind.is_foreign() || !has_manifest) {
                let surface = Surface::of(wasm, kind)?;
                capabilities = Some(surface.capabilities);
                if kind.is_foreign() {
                    left_out = derive::add_tools(&mut draft, surface)?;
                }
            }
            Ok(kind)
        });
        let (mut warnings, error) = draft.check(kind.as_ref().ok().copied(), checksum_remedy);
        warnings.extend(left_out);
        let mut errors = Vec::from_iter(error);
        // After the check, whose warnings are about what the author wrote.
        errors.extend(capabilities.and_then(|it| derive::add_capabilities(&mut draft, it).err()));
        let sha256 = wasm.as_ref().ok().map(|wasm| signature::sha256(wasm));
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
                has_manifest,
                wasm: wasm.into(),
                sha256,
                kind,
                warnings: warnings.clone(),
                edits: None,
                source: None,
                signer: None,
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

fn read_file(path: &Path) -> Result<Vec<u8>> {
    let bytes = File::open(path).and_then(|file| read_at_most(file, archive::MAX_UNPACKED));
    let bytes = bytes.map_err(|error| {
        match error.kind() {
            std::io::ErrorKind::NotFound => {
                Error::new(ErrorKind::NotFound, "there is no such file or folder")
            }
            _ => invalid(format!("it cannot be read: {error}")),
        }
        .with_source(error)
    })?;
    bytes.ok_or_else(|| archive::too_large(archive::MAX_UNPACKED))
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
