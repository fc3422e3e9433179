//! A plugin's folder, as its author keeps it.

use std::io;
use std::path::{Path, PathBuf};

use chattree_host::{ErrorKind, Package};
use serde_json::Value;

use super::{Toolchain, checksum, write};
use crate::failure::{Failure, Result};

pub(super) const MANIFEST: &str = "plugin.json";

pub(crate) struct Project {
    /// As the user wrote it, for messages.
    folder: PathBuf,
}

impl Project {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        if folder.join(MANIFEST).is_file() {
            return Ok(Self { folder: folder.to_owned() });
        }
        let message = format!(
            "there is no {}; name a plugin's folder, or start one with `chattree create plugin NAME`",
            folder.join(MANIFEST).display()
        );
        Err(Failure::new(ErrorKind::NotFound, message))
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Compiles the sources, and writes the binary and its checksum. A failure changes neither.
    pub(crate) async fn build(&self) -> Result<Package> {
        let wasm = match Toolchain::of(&self.folder) {
            Some(toolchain) => Some(toolchain.compile(&self.folder).await?),
            None => None,
        };
        // Only now, so that an edit made during a long compilation is kept.
        let manifest = self.manifest_text()?;
        let is_compiled = wasm.is_some();
        let wasm = wasm.map_or_else(|| self.prebuilt(&manifest), Ok)?;
        let package = Package::from_parts(&manifest, wasm)?;
        let updated = with_checksum(&manifest, &package)?;
        if is_compiled {
            self.write_binary(&package)?;
        }
        if updated != manifest {
            write(&self.folder.join(MANIFEST), updated.as_bytes())?;
        }
        Ok(package)
    }

    fn write_binary(&self, package: &Package) -> Result {
        let name = package.wasm_path();
        let path = self.folder.join(&name);
        if std::fs::read(&path).is_ok_and(|old| !old.is_empty() && !old.starts_with(b"\0asm")) {
            return Err(invalid_manifest(format!(
                "has the binary at {name}, but that file is something else; change wasmPath, or delete the file"
            )));
        }
        write(&path, package.wasm())
    }

    /// The binary that some other toolchain made.
    fn prebuilt(&self, manifest: &str) -> Result<Vec<u8>> {
        let manifest: Value = serde_json::from_str(manifest.trim_start_matches('\u{feff}'))
            .map_err(|error| invalid_manifest(format!("is not valid JSON: {error}")))?;
        let path = manifest["wasmPath"].as_str().unwrap_or("plugin.wasm").replace('\\', "/");
        std::fs::read(self.folder.join(&path)).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Failure::usage(format!(
                "there is nothing to build in {}; it needs one of {}, or {path} from another toolchain; set wasmPath if that has another name",
                self.folder.display(),
                Toolchain::entry_files().collect::<Vec<_>>().join(", ")
            )),
            _ => Failure::usage(format!("{path} cannot be read: {error}")),
        })
    }

    pub(super) fn manifest_text(&self) -> Result<String> {
        std::fs::read_to_string(self.folder.join(MANIFEST)).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => invalid_manifest("is not UTF-8; save it as UTF-8".into()),
            _ => invalid_manifest(format!("cannot be read: {error}")),
        })
    }
}

pub(super) fn with_checksum(manifest: &str, package: &Package) -> Result<String> {
    checksum::set(manifest, package.wasm())
        .ok_or_else(|| invalid_manifest("must be one JSON object".into()))
}

fn invalid_manifest(why: String) -> Failure {
    Failure::new(ErrorKind::InvalidManifest, format!("{MANIFEST} {why}"))
}
