//! Files in the folders that the user has granted. This takes the cargo feature `folders`, and no
//! capability.
//!
//! A path is a whole one, as on the host, or else starts at the first folder that was granted.
//!
//! ```
//! use chattree_sdk::folders;
//!
//! # fn example() -> chattree_sdk::Result {
//! for folder in folders::granted() {
//!     let names: Vec<_> = folders::list(&folder)?.into_iter().map(|it| it.name).collect();
//!     folders::write(&format!("{folder}/index.txt"), names.join("\n").as_bytes())?;
//! }
//! # Ok(()) }
//! ```
//!
//! Errors of every function: [`Error::Blocked`] outside those folders, and for a write to one that is
//! read-only; [`Error::NotFound`]; [`Error::LimitExceeded`] past the quota.

use std::sync::LazyLock;

use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{
    Descriptor, DescriptorFlags, DescriptorType, ErrorCode, OpenFlags, PathFlags,
};

use crate::{Error, Result, core};

/// For one call of the host.
const CHUNK_BYTES: usize = 1 << 20;

/// An instance's folders never change.
static GRANTED: LazyLock<Vec<(Descriptor, String)>> = LazyLock::new(preopens::get_directories);

/// Something in a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// Its name, without the folder's path.
    pub name: String,
    /// What it is. A link is not followed.
    pub kind: Kind,
}

/// What a path leads to, after any links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metadata {
    /// What it is.
    pub kind: Kind,
    /// Its size.
    pub bytes: u64,
}

/// The kinds of thing in a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A plain file.
    File,
    /// A folder.
    Folder,
    /// A link, a pipe, a device or the like.
    Other,
}

/// The folders' whole paths, in the order in which they were granted.
pub fn granted() -> Vec<String> {
    GRANTED.iter().map(|(_, path)| path.clone()).collect()
}

/// What a folder holds, by name. Names that are not UTF-8 are left out.
pub fn list(path: &str) -> Result<Vec<Entry>> {
    at(path, |root, rest| {
        let folder = open(root, rest, OpenFlags::DIRECTORY, DescriptorFlags::READ)?;
        let (stream, mut entries) = (folder.read_directory()?, Vec::new());
        while let Some(entry) = stream.read_directory_entry().transpose() {
            match entry {
                Ok(entry) => entries.push(Entry { name: entry.name, kind: kind(entry.type_) }),
                Err(ErrorCode::IllegalByteSequence) => {}
                Err(code) => return Err(code),
            }
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    })
}

/// The kind and the size of a file or a folder.
pub fn metadata(path: &str) -> Result<Metadata> {
    let stat = at(path, |root, rest| root.stat_at(PathFlags::SYMLINK_FOLLOW, rest))?;
    Ok(Metadata { kind: kind(stat.type_), bytes: stat.size })
}

/// All of a file.
pub fn read(path: &str) -> Result<Vec<u8>> {
    at(path, |root, rest| {
        let (file, mut content) =
            (open(root, rest, OpenFlags::empty(), DescriptorFlags::READ)?, Vec::new());
        let size = file.stat()?.size;
        while let left @ 1.. = size.saturating_sub(content.len() as u64) {
            let (chunk, is_at_end) =
                file.read(left.min(CHUNK_BYTES as u64), content.len() as u64)?;
            content.extend(chunk);
            if is_at_end {
                break;
            }
        }
        Ok(content)
    })
}

/// Makes a file, or replaces what it holds.
pub fn write(path: &str, content: &[u8]) -> Result {
    at(path, |root, rest| {
        let file = open(root, rest, OpenFlags::CREATE, DescriptorFlags::WRITE)?;
        // Cutting it only afterwards keeps the file as it was if the first write is refused.
        write_at(&file, 0, content)?;
        file.set_size(content.len() as u64)
    })
}

/// Adds to the end of a file, which is made if it is missing.
pub fn append(path: &str, content: &[u8]) -> Result {
    at(path, |root, rest| {
        let file = open(root, rest, OpenFlags::CREATE, DescriptorFlags::WRITE)?;
        write_at(&file, file.stat()?.size, content)
    })
}

/// Makes a folder and those above it, where they are missing.
pub fn create_folder(path: &str) -> Result {
    at(path, |root, rest| {
        let ends = rest.match_indices('/').map(|(end, _)| end).chain([rest.len()]);
        let is_missing = |folder: &&str| root.stat_at(PathFlags::SYMLINK_FOLLOW, folder).is_err();
        ends.map(|end| &rest[..end])
            .filter(is_missing)
            .try_for_each(|it| root.create_directory_at(it))
    })
}

fn write_at(file: &Descriptor, mut offset: u64, mut content: &[u8]) -> Result<(), ErrorCode> {
    while !content.is_empty() {
        let written = file.write(&content[..content.len().min(CHUNK_BYTES)], offset)?;
        (offset, content) = (offset + written, &content[written as usize..]);
    }
    Ok(())
}

fn open(
    root: &Descriptor,
    path: &str,
    how: OpenFlags,
    mode: DescriptorFlags,
) -> Result<Descriptor, ErrorCode> {
    root.open_at(PathFlags::SYMLINK_FOLLOW, path, how, mode)
}

/// Gives `work` the innermost granted folder that holds `path`, and the way from there.
fn at<T>(path: &str, work: impl FnOnce(&Descriptor, &str) -> Result<T, ErrorCode>) -> Result<T> {
    let first = GRANTED.first().ok_or_else(|| not_granted("no folder has been granted"))?;
    // Taken as relative paths, these would lead to folders named `~` and `file:`.
    if path == "~" || path.starts_with("~/") || path.contains("://") {
        let example = format!("{}/notes.txt", first.1);
        return Err(Error::invalid_argument(format!(
            "{path} is not a plain path; write a whole one, such as {example}"
        )));
    }
    let whole = if path.starts_with('/') { path.to_owned() } else { format!("{}/{path}", first.1) };
    let inside = GRANTED.iter().filter_map(|(root, folder)| {
        let rest = whole.strip_prefix(folder.trim_end_matches('/'))?;
        (rest.is_empty() || rest.starts_with('/')).then(|| (root, rest.trim_matches('/')))
    });
    let (root, rest) = inside
        .min_by_key(|(_, rest)| rest.len())
        .ok_or_else(|| not_granted(&format!("{path} is outside {}", granted().join(" and "))))?;
    work(root, if rest.is_empty() { "." } else { rest }).map_err(|code| explain(path, code))
}

fn not_granted(cause: &str) -> Error {
    let id = core::get_manifest().id;
    Error::Blocked(format!(
        "{cause}; the user can grant one with `chattree grant {id} --folder PATH`, or --folder-rw to write there"
    ))
}

fn explain(path: &str, code: ErrorCode) -> Error {
    match code {
        ErrorCode::NoEntry => Error::NotFound(format!("there is no {path}")),
        ErrorCode::NotPermitted | ErrorCode::ReadOnly => not_granted(&format!(
            "{path} is in a read-only folder, is no plain file, or leads out of its folder by .. or a link"
        )),
        ErrorCode::Access => Error::Blocked(format!("the system does not allow access to {path}")),
        ErrorCode::IsDirectory | ErrorCode::BadDescriptor => {
            Error::invalid_argument(format!("{path} is a folder; name a file"))
        }
        ErrorCode::NotDirectory => {
            Error::invalid_argument(format!("{path} is a file or leads through one; name a folder"))
        }
        ErrorCode::InsufficientSpace | ErrorCode::Quota => {
            Error::LimitExceeded(format!("there is no room for {path}; delete some files"))
        }
        _ => Error::failed(format!("{path} cannot be used: {}", code.message())),
    }
}

fn kind(kind: DescriptorType) -> Kind {
    match kind {
        DescriptorType::RegularFile => Kind::File,
        DescriptorType::Directory => Kind::Folder,
        _ => Kind::Other,
    }
}
