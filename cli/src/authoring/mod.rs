//! What an author's commands do to a plugin's folder.

pub(crate) mod archive;
mod catalog;
mod edits;
mod manifest_text;
mod project;
mod scratch;
mod signing;
mod sources;
pub(crate) mod template;
mod toolchain;
mod watch;

use std::io::{self, Write};
use std::path::Path;

use crate::failure::{Failure, Result};
pub(crate) use edits::{Draft, interpreted_files};
pub(crate) use project::Project;
pub(crate) use scratch::{ScratchHost, temporary_home};
pub(crate) use toolchain::{Language, Toolchain};
pub(crate) use watch::Watch;

/// Writes a file whole or not at all, so that neither a crash nor a running host sees half of it.
pub(crate) fn write(path: &Path, content: &[u8]) -> Result {
    replace(path, content)
        .map_err(|error| Failure::usage(format!("{} cannot be written: {error}", path.display())))
}

fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    // A link keeps pointing at its file.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let existing = std::fs::metadata(&path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("something other than a file is there"));
    }
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;
    // Unlike a plain temporary file, this gets the permissions of any new file.
    let mut file =
        tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    file.write_all(content)?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.persist(&path)?;
    Ok(())
}
