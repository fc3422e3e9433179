//! Packs a plugin's folder. The same files give the same bytes, at any time and on any system.

use std::io::{Cursor, Write};
use std::path::Path;

use chattree_host::signature::{self, CHECKSUMS_FILE, SIGNATURE_FILE};
use chattree_host::{ErrorKind, Package};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use super::project::{MANIFEST, with_checksum};
use super::{Project, signing};
use crate::failure::{Failure, Result};

const ICON: &str = "icon.png";

/// An archive of the manifest, the binary and any icon, signed if there is a `key`, and what a host
/// reads from it. `package` is what the folder holds.
pub(crate) fn pack(
    project: &Project,
    package: &Package,
    key: Option<&Path>,
) -> Result<(Vec<u8>, Package)> {
    // A folder with only plugin.wat has no checksum yet. Chattree's app may not expect a BOM.
    let manifest = with_checksum(project.manifest_text()?.trim_start_matches('\u{feff}'), package)?;
    let (wasm_path, icon) = (package.wasm_path(), icon(project)?);
    let mut files = vec![(MANIFEST, manifest.as_bytes()), (&wasm_path, package.wasm())];
    files.extend(icon.as_deref().map(|icon| (ICON, icon)));
    let sign = |key| {
        let list = signature::checksums(&files);
        signing::sign(&list, key).map(|signature| (list, signature))
    };
    let signed = key.map(sign).transpose()?;
    if let Some((list, signature)) = &signed {
        files.extend([(CHECKSUMS_FILE, list.as_bytes()), (SIGNATURE_FILE, signature)]);
    }
    let archive = zip(&files).map_err(|error| invalid(format!("cannot be made: {error}")))?;
    // Reading it back applies the limits that every host will.
    let package = Package::from_archive(&archive)
        .map_err(|error| invalid(format!("would not install: {error}")))?;
    Ok((archive, package))
}

fn icon(project: &Project) -> Result<Option<Vec<u8>>> {
    let path = project.folder().join(ICON);
    let unfit = |why: String| invalid(format!("cannot take {}: {why}", path.display()));
    match path.symlink_metadata() {
        Err(_) => Ok(None),
        // A link could carry any of the author's files into a package that others get.
        Ok(metadata) if !metadata.is_file() => Err(unfit("make it a plain file".into())),
        Ok(_) => std::fs::read(&path).map(Some).map_err(|error| unfit(error.to_string())),
    }
}

fn zip(files: &[(&str, &[u8])]) -> zip::result::ZipResult<Vec<u8>> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .last_modified_time(DateTime::DEFAULT)
        .system(System::Unix)
        .unix_permissions(0o644);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(name, options)?;
        zip.write_all(content)?;
    }
    Ok(zip.finish()?.into_inner())
}

fn invalid(why: String) -> Failure {
    Failure::new(ErrorKind::InvalidPackage, format!("the package {why}"))
}
