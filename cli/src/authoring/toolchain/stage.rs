//! A temporary folder with copies of what a compiler is to see.

use std::path::{Path, PathBuf};

use super::unwritable;
use crate::authoring::sources::Sources;
use crate::failure::Result;

pub(super) struct Stage(pub(super) PathBuf);

impl Stage {
    pub(super) fn put(&self, path: &str, content: &[u8]) -> Result {
        let path = self.0.join(path);
        std::fs::create_dir_all(path.parent().unwrap_or(&self.0))
            .and_then(|()| std::fs::write(&path, content))
            .map_err(unwritable)
    }

    /// Copies the sources whose paths start with `prefix`, and drops that from them.
    pub(super) fn copy(&self, folder: &Path, sources: &Sources, prefix: &str) -> Result {
        for path in sources.compiled.keys().filter_map(|path| path.strip_prefix(prefix)) {
            self.put(path, &std::fs::read(folder.join(prefix).join(path)).map_err(unwritable)?)?;
        }
        Ok(())
    }
}
