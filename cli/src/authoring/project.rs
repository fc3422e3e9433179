//! A plugin's folder, as its author keeps it.

use std::io;
use std::path::{Path, PathBuf};

use chattree_host::{ErrorKind, Host, Package, Runtime};
use serde_json::Value;

use super::sources::{Record, Sources};
use super::{ScratchHost, Toolchain, catalog, manifest_text, template, write};
use crate::failure::{Failure, Result};
use crate::terminal::Console;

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

    /// Compiles the sources, and writes the binary, its checksum and the tools that it declares. A
    /// failure changes none of them. `runtime` is asked for only if the binary has to be run.
    pub(crate) async fn build(
        &self,
        console: &Console,
        runtime: impl FnOnce() -> Result<Runtime>,
    ) -> Result<Package> {
        let wasm = match Toolchain::of(&self.folder) {
            Some(toolchain) => Some(toolchain.compile(&self.folder).await?),
            None => None,
        };
        let is_compiled = wasm.is_some();
        let wasm = wasm.map_or_else(|| self.prebuilt(), Ok)?;
        if is_compiled && wasm.len() as u64 > Package::MAX_BYTES {
            return Err(Failure::new(
                ErrorKind::InvalidPackage,
                format!(
                    "the binary has {} MB, and may have {}; use fewer or smaller packages, or import only the parts that you need",
                    wasm.len().div_ceil(1 << 20),
                    Package::MAX_BYTES >> 20
                ),
            ));
        }
        let draft = Package::from_parts(&self.manifest_text()?, wasm)?;
        let catalog = match draft.has_catalog() {
            true => Some(Self::describe(&ScratchHost::new(&runtime()?)?.host, &draft).await?),
            false => None,
        };
        // Only now, so that an edit made during a long compilation is kept.
        let manifest = self.manifest_text()?;
        let mut updated = with_checksum(&manifest, &draft)?;
        if let Some(catalog) = &catalog {
            catalog::losses(&manifest, catalog).iter().for_each(|loss| console.warn(loss));
            updated = with_catalog(&updated, catalog)?;
        }
        let package = Package::from_parts(&updated, draft.wasm())?;
        if is_compiled {
            self.write_binary(&package)?;
        }
        if updated != manifest {
            write(&self.folder.join(MANIFEST), updated.as_bytes())?;
        }
        Ok(package)
    }

    pub(super) async fn describe(host: &Host, package: &Package) -> Result<Value> {
        let catalog = host.describe(package).await.map_err(|error| match error.kind() {
            ErrorKind::Plugin => {
                Failure::new(error.kind(), format!("the plugin's code does not load\n{error}"))
            }
            _ => error.into(),
        })?;
        serde_json::from_str(catalog.as_str())
            .map_err(|error| invalid_manifest(format!("cannot take the plugin's tools: {error}")))
    }

    /// Adds the SDK of the project's language, or updates it. The project's world stays as it is.
    pub(crate) fn write_sdk(&self) -> Result {
        let language = Toolchain::of(&self.folder).map(|toolchain| toolchain.language);
        let mut files = language.map(template::sdk_files).unwrap_or_default();
        if files.is_empty() {
            return Err(Failure::usage(
                "there is an SDK only for Rust, Python, TypeScript and JavaScript",
            ));
        }
        if let Some((path, text)) = language.and_then(|language| template::world(language, false)) {
            match std::fs::read_to_string(self.folder.join(&path)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => files.push((path, text)),
                Ok(own) if own.contains("chattree:plugin/interpreted") => {}
                _ => {
                    return Err(Failure::usage(format!(
                        "{path} is for the raw bindings, and the plugin builds as it is; to move its code to the SDK, delete that file first"
                    )));
                }
            }
        }
        files.iter().try_for_each(|(path, text)| write(&self.folder.join(path), text.as_bytes()))
    }

    /// The checksum that the last build wrote.
    pub(crate) fn last_checksum(&self) -> Option<String> {
        Some(self.manifest_value().ok()?["wasmSha256"].as_str()?.to_owned())
    }

    /// Fails if the sources have changed since `package`, which is the folder's, was built.
    pub(crate) fn require_fresh(&self, package: &Package) -> Result {
        let Some(toolchain) = Toolchain::of(&self.folder) else { return Ok(()) };
        let is_stale = match Record::of_binary(package.wasm()) {
            Some(record) => Sources::read(&self.folder, toolchain)?.record() != record,
            None => toolchain.has_newer_text(&self.folder, package),
        };
        if !is_stale {
            return Ok(());
        }
        let message =
            format!("{} is older than its sources; run `chattree build`", package.wasm_path());
        Err(Failure::new(ErrorKind::InvalidPackage, message))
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
    fn prebuilt(&self) -> Result<Vec<u8>> {
        let manifest = self.manifest_value()?;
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

    fn manifest_value(&self) -> Result<Value> {
        manifest_text::parse(&self.manifest_text()?)
            .map_err(|error| invalid_manifest(format!("is not valid JSON: {error}")))
    }

    pub(super) fn manifest_text(&self) -> Result<String> {
        std::fs::read_to_string(self.folder.join(MANIFEST)).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => invalid_manifest("is not UTF-8; save it as UTF-8".into()),
            _ => invalid_manifest(format!("cannot be read: {error}")),
        })
    }
}

pub(super) fn with_checksum(manifest: &str, package: &Package) -> Result<String> {
    manifest_text::set(manifest, "wasmSha256", &package.sha256().into()).ok_or_else(not_an_object)
}

pub(super) fn with_catalog(manifest: &str, catalog: &Value) -> Result<String> {
    catalog::merge(manifest, catalog).ok_or_else(not_an_object)
}

fn not_an_object() -> Failure {
    invalid_manifest("must be one JSON object".into())
}

fn invalid_manifest(why: String) -> Failure {
    Failure::new(ErrorKind::InvalidManifest, format!("{MANIFEST} {why}"))
}
