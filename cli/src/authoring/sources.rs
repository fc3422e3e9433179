//! The files that a build is made from, and the record of them that its binary carries.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;

use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

use super::Toolchain;
use crate::failure::{Failure, Result};

/// A build writes these, or they are no input of it.
const SKIPPED_AT_TOP: [&str; 4] = ["bindings", "target", "tests", "venv"];
const SKIPPED_ANYWHERE: [&str; 2] = ["__pycache__", "node_modules"];
const ENVIRONMENT_MARKS: [&str; 2] = ["conda-meta", "pyvenv.cfg"];
/// Of all interpreted files together.
const MAX_BYTES: u64 = chattree_host::Package::MAX_BYTES;

/// The start of a custom section that holds a [`Record`]: its id, its size and its name.
const SECTION: &[u8] = b"\x00\x51\x10chattree:sources";

/// What a change to a file takes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// The plugin interprets it, so it can be swapped without a build.
    Interpreted,
    /// A new build.
    Compiled,
}

/// Contents by path, with `/` between the parts.
pub(super) type Files = BTreeMap<String, Vec<u8>>;

#[derive(Default)]
pub(super) struct Sources {
    pub(super) interpreted: Files,
    /// The checksum of each, since a project may have any amount of these.
    pub(super) compiled: Files,
}

/// A checksum of the files of each [`Role`].
#[derive(PartialEq)]
pub(super) struct Record {
    pub(super) interpreted: [u8; 32],
    pub(super) compiled: [u8; 32],
}

impl Sources {
    pub(super) fn read(folder: &Path, toolchain: Toolchain) -> Result<Self> {
        let (mut sources, mut room) = (Self::default(), MAX_BYTES);
        for (path, role, entry) in list(folder, toolchain) {
            let content = read_plain_file(&entry);
            if role == Role::Compiled {
                // What cannot be read is left to the compiler to report.
                sources.compiled.extend(content.ok().map(|it| (path, Sha256::digest(it).to_vec())));
                continue;
            }
            let content = content.map_err(|error| unfit(&path, &error.to_string()))?;
            room = room.checked_sub(content.len() as u64).ok_or_else(|| {
                let remedy = "move what the plugin does not need to a hidden folder";
                unfit(&path, &format!("the sources are over {} MB; {remedy}", MAX_BYTES >> 20))
            })?;
            sources.interpreted.insert(path, content);
        }
        Ok(sources)
    }

    pub(super) fn record(&self) -> Record {
        Record { interpreted: checksum(&self.interpreted), compiled: checksum(&self.compiled) }
    }
}

impl Record {
    /// None for a binary that another toolchain or an older release built.
    pub(super) fn of_binary(wasm: &[u8]) -> Option<Self> {
        let (wasm, &compiled) = wasm.split_last_chunk()?;
        let (wasm, &interpreted) = wasm.split_last_chunk()?;
        wasm.ends_with(SECTION).then_some(Self { interpreted, compiled })
    }

    pub(super) fn append_to(&self, wasm: &mut Vec<u8>) {
        wasm.extend([SECTION, &self.interpreted, &self.compiled].concat());
    }
}

/// The sources in a folder, without following links. What cannot be listed is left to the compiler
/// to report.
pub(super) fn list(
    folder: &Path,
    toolchain: Toolchain,
) -> impl Iterator<Item = (String, Role, DirEntry)> {
    fn relative<'a>(entry: &'a DirEntry, folder: &Path) -> &'a Path {
        entry.path().strip_prefix(folder).unwrap_or(entry.path())
    }
    let is_environment = |entry: &DirEntry| {
        entry.depth() == 1 && ENVIRONMENT_MARKS.iter().any(|it| entry.path().join(it).exists())
    };
    let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    walk.filter_entry(move |entry| !is_skipped(relative(entry, folder)) && !is_environment(entry))
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
        .filter_map(move |entry| {
            let path = relative(&entry, folder).to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
            toolchain.role_of(&path).map(|role| (path, role, entry))
        })
}

/// Takes a path from the plugin's folder.
pub(super) fn is_skipped(path: &Path) -> bool {
    path.iter().map(|part| part.to_string_lossy()).enumerate().any(|(depth, name)| {
        name.starts_with('.')
            || SKIPPED_ANYWHERE.contains(&&*name)
            || depth == 0 && SKIPPED_AT_TOP.contains(&&*name)
    })
}

/// Reads one byte more than all sources may have, at most.
fn read_plain_file(entry: &DirEntry) -> io::Result<Vec<u8>> {
    // A link could carry any of the user's files into the sandbox, or into a package.
    if !entry.file_type().is_file() {
        return Err(io::Error::other("make it a plain file"));
    }
    let mut content = Vec::new();
    std::fs::File::open(entry.path())?.take(MAX_BYTES + 1).read_to_end(&mut content)?;
    Ok(content)
}

fn checksum(files: &Files) -> [u8; 32] {
    let mut hasher = Sha256::new();
    for (path, content) in files {
        hasher.update(Sha256::digest(path));
        hasher.update(Sha256::digest(content));
    }
    hasher.finalize().into()
}

fn unfit(path: &str, why: &str) -> Failure {
    Failure::usage(format!("{path} cannot be used: {why}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_binary_with_a_record_is_valid_and_gives_it_back() {
        let mut wasm = wat::parse_str("(module (func))").unwrap();
        assert!(Record::of_binary(&wasm).is_none());
        let record = Record { interpreted: [1; 32], compiled: [2; 32] };
        record.append_to(&mut wasm);
        assert!(Record::of_binary(&wasm) == Some(record));
        wit_component::metadata::decode(&wasm).unwrap();
    }
}
