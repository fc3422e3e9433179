//! Compiled code on disk. An entry is the SHA-256 of its name and code, followed by the code.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

use crate::base::{create_private_dir, random, require_own};

const EXTENSION: &str = "cwasm";
/// How often the cache is trimmed, on average, while as much is added as it may hold.
const TRIMS_PER_FILL: u64 = 64;
const CHECKSUM_BYTES: usize = 32;

/// Any failure is a miss: a cache must never be why a plugin does not run.
pub(super) struct DiskCache {
    dir: PathBuf,
    max_bytes: u64,
}

impl DiskCache {
    pub(super) fn new(dir: PathBuf, max_bytes: u64) -> Self {
        Self { dir, max_bytes }
    }

    pub(super) fn dir(&self) -> &Path {
        &self.dir
    }

    /// The bytes that [`Self::put`] was given under `name`.
    pub(super) fn get(&self, name: &str) -> Option<Vec<u8>> {
        self.read(name)
            .inspect_err(|error| tracing::debug!("no cached code for {name}: {error}"))
            .ok()
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub(super) fn remove(&self, name: &str) {
        // An entry that cannot be removed is evicted in its turn.
        let _ = fs::remove_file(self.path(name));
    }

    pub(super) fn put(&self, name: &str, code: &[u8]) {
        // Trimming reads the whole folder. Doing it by chance, in proportion to what is added, spreads
        // that cost over all processes without their keeping count.
        let mut chance = [0; 8];
        random::fill(&mut chance);
        let is_due = u64::from_le_bytes(chance) % (self.max_bytes / TRIMS_PER_FILL).max(1)
            < code.len() as u64;
        if let Err(error) =
            self.write(name, code).and_then(|()| if is_due { self.trim() } else { Ok(()) })
        {
            tracing::warn!(
                "plugins will start slowly, since {} cannot cache their code: {error}",
                self.dir.display()
            );
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.dir.join(format!("{name}.{EXTENSION}"))
    }

    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        let mut file = File::open(self.path(name))?;
        require_own(&self.dir, Some(&file))?;
        let (mut expected, mut code) = ([0; CHECKSUM_BYTES], Vec::new());
        file.read_exact(&mut expected)?;
        file.read_to_end(&mut code)?;
        if checksum(name, &code) != expected {
            return Err(io::Error::other("the entry is damaged"));
        }
        // The modification time only orders eviction, so failing to set it in a read-only cache is
        // harmless.
        let writable = cfg_select! {
            windows => File::options().write(true).open(self.path(name)),
            _ => io::Result::Ok(file),
        };
        let _ = writable.and_then(|file| file.set_modified(SystemTime::now()));
        Ok(code)
    }

    fn write(&self, name: &str, code: &[u8]) -> io::Result<()> {
        create_private_dir(&self.dir)?;
        require_own(&self.dir, None)?;
        // The temporary file has an entry's extension, so that `trim` evicts one that a killed
        // process left behind.
        let mut file =
            tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(&self.dir)?;
        file.write_all(&checksum(name, code))?;
        file.write_all(code)?;
        file.persist(self.path(name))?;
        Ok(())
    }

    fn trim(&self) -> io::Result<()> {
        let mut entries: Vec<_> = fs::read_dir(&self.dir)?
            .filter_map(|entry| {
                let path = entry.ok()?.path();
                let metadata = path
                    .metadata()
                    .ok()
                    .filter(|_| path.extension().is_some_and(|e| e == EXTENSION))?;
                Some((metadata.modified().ok()?, metadata.len(), path))
            })
            .collect();
        entries.sort_unstable();
        let mut total = 0;
        for (_, bytes, path) in entries.into_iter().rev() {
            total += bytes;
            if total > self.max_bytes {
                // Another process may have evicted it first.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn checksum(name: &str, code: &[u8]) -> [u8; CHECKSUM_BYTES] {
    Sha256::new().chain_update(name).chain_update(code).finalize().into()
}
