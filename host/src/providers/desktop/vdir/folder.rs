//! Reads a folder's files through a cache, and replaces them atomically.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use crate::ServiceError;
use crate::base::{check, create_private_dir, descriptors};
use crate::providers::Result;
use crate::providers::desktop::cause;

const MAX_FILE_BYTES: usize = 128 * 1024 * 1024;
/// The most warnings that are logged for one file.
const MAX_WARNINGS: usize = 20;
/// The coarsest modification time of any file system. A file that changed more recently than this
/// may change again and keep its time, so its cache entry is not trusted.
const MTIME_RESOLUTION: Duration = Duration::from_secs(2);

/// The folder that a provider was given.
#[derive(Clone)]
pub(super) struct Root {
    pub(super) path: PathBuf,
    /// Set where the user named the folder, and may have mistyped it.
    missing_warning: Option<Arc<Once>>,
}

impl Root {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, missing_warning: None }
    }

    pub(super) fn expected(self) -> Self {
        Self { missing_warning: Some(Arc::new(Once::new())), ..self }
    }

    pub(super) fn list(&self) -> Result<Vec<(PathBuf, Metadata)>> {
        let path = &self.path;
        if let Some(warning) = self.missing_warning.as_ref().filter(|_| !path.exists()) {
            warning.call_once(|| {
                tracing::warn!(
                    "{path:?}: no such folder, so it counts as empty; check the configuration"
                );
            });
        }
        list(path)
    }
}

/// What a file holds.
pub(super) trait Format: Sized {
    const EXTENSION: &str;

    /// Fails for a file that cannot be read at all, and tells `warn` of entries that it leaves out.
    fn parse(name: &str, bytes: &[u8], warn: &mut dyn FnMut(String)) -> Result<Self, String>;
}

pub(super) struct Files<T> {
    /// By folder and then by path. It stays locked while files are parsed, so each is parsed once.
    cache: Mutex<HashMap<PathBuf, HashMap<PathBuf, Cached<T>>>>,
    writing: Mutex<()>,
}

struct Cached<T> {
    fingerprint: Fingerprint,
    is_stable: bool,
    /// None for a file that cannot be read.
    content: Option<Arc<T>>,
}

#[derive(PartialEq)]
struct Fingerprint {
    size: u64,
    modified: Option<SystemTime>,
    permissions: fs::Permissions,
    #[cfg(unix)]
    inode: u64,
}

impl Fingerprint {
    fn of(metadata: &Metadata) -> Self {
        Self {
            size: metadata.len(),
            modified: metadata.modified().ok(),
            permissions: metadata.permissions(),
            #[cfg(unix)]
            inode: std::os::unix::fs::MetadataExt::ino(metadata),
        }
    }

    fn is_stable(&self) -> bool {
        self.modified.is_some_and(|time| {
            time.elapsed().unwrap_or_else(|ahead| ahead.duration()) > MTIME_RESOLUTION
        })
    }
}

impl<T: Format> Files<T> {
    pub(super) fn new() -> Self {
        Self { cache: Mutex::default(), writing: Mutex::default() }
    }

    /// The readable files of a folder, by name. Only those that have changed are parsed.
    pub(super) fn read(&self, folder: &Path) -> Result<Vec<(PathBuf, Arc<T>)>> {
        let mut cache = self.cache.lock();
        let listed = list(folder)?;
        let mut known = cache.remove(folder).unwrap_or_default();
        let (current, mut files) = (cache.entry(folder.to_owned()).or_default(), Vec::new());
        for (path, metadata) in listed {
            if !metadata.is_file() || !has_extension(&path, T::EXTENSION) {
                continue;
            }
            let fingerprint = Fingerprint::of(&metadata);
            let cached =
                match known.remove(&path).filter(|cached| cached.fingerprint == fingerprint) {
                    Some(cached) if cached.is_stable => cached,
                    seen => load(&path, fingerprint, seen.is_none()),
                };
            files.extend(cached.content.clone().map(|content| (path.clone(), content)));
            current.insert(path, cached);
        }
        Ok(files)
    }

    /// Replaces a file with what `change` makes of it, or removes it if that is none.
    pub(super) fn change(
        &self,
        path: &Path,
        change: impl FnOnce(&str, &[u8]) -> Result<Option<Vec<u8>>>,
    ) -> Result<()> {
        let _this_process = self.writing.lock();
        // Replace a symbolic link's target, not the link.
        let real = path.canonicalize().map_err(failed)?;
        let folder = real.parent().unwrap_or(&real);
        // Not every system can lock a folder; elsewhere, checking the fingerprint again below
        // catches most races.
        let _other_processes = File::open(folder).and_then(|it| it.lock().map(|()| it));
        let before = Fingerprint::of(&fs::metadata(&real).map_err(failed)?);
        if before.permissions.readonly() {
            return Err(ServiceError::Blocked("its file is read-only; make that writable".into()));
        }
        let changed = change(&name(path), &read(&real).map_err(failed)?)?;
        let temporary_file = changed.map(|bytes| temporary_file(folder, &bytes)).transpose()?;
        if Fingerprint::of(&fs::metadata(&real).map_err(failed)?) != before {
            return Err(ServiceError::Failed(
                "another program is changing its file; try again".into(),
            ));
        }
        // Windows does not replace a file that is being read.
        let _readers = cfg!(windows).then(|| self.cache.lock());
        match temporary_file {
            Some(temporary_file) => {
                temporary_file.as_file().set_permissions(before.permissions).map_err(failed)?;
                temporary_file.persist(&real).map(drop).map_err(|error| failed(error.error))
            }
            None => fs::remove_file(path).map_err(failed),
        }
    }
}

fn load<T: Format>(path: &Path, fingerprint: Fingerprint, should_warn: bool) -> Cached<T> {
    let is_stable = fingerprint.is_stable();
    let mut problems = 0;
    let mut warn = |problem: String| {
        problems += 1;
        if should_warn && problems <= MAX_WARNINGS {
            tracing::warn!("{path:?}: {problem}");
        }
    };
    let bytes = read(path).map_err(|error| cause(&error));
    // An I/O error may go away without the file changing, so it is not cached.
    let is_stable = is_stable && bytes.is_ok();
    let content = bytes.and_then(|bytes| T::parse(&name(path), &bytes, &mut warn));
    let content = content.map_err(|problem| warn(format!("skipped, because {problem}")));
    if should_warn && problems > MAX_WARNINGS {
        tracing::warn!("{path:?}: {} more problems are not shown", problems - MAX_WARNINGS);
    }
    Cached { fingerprint, is_stable, content: content.ok().map(Arc::new) }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    match bytes.len() <= MAX_FILE_BYTES {
        true => Ok(bytes),
        false => Err(io::Error::other(format!("it has over {MAX_FILE_BYTES} bytes; split it"))),
    }
}

/// Creates a file atomically.
pub(super) fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    create_private_dir(folder).map_err(failed)?;
    let persisted = temporary_file(folder, bytes)?.persist_noclobber(path);
    persisted.map(drop).map_err(|error| failed(error.error))
}

fn temporary_file(folder: &Path, bytes: &[u8]) -> Result<tempfile::NamedTempFile> {
    check::bytes("a file of events or contacts", bytes.len(), MAX_FILE_BYTES)?;
    let mut temporary_file = tempfile::NamedTempFile::new_in(folder).map_err(failed)?;
    temporary_file
        .write_all(bytes)
        .and_then(|()| temporary_file.as_file().sync_all())
        .map_err(failed)?;
    Ok(temporary_file)
}

/// What a folder holds, by name, with links followed and without what is hidden.
pub(super) fn list(folder: &Path) -> Result<Vec<(PathBuf, Metadata)>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(failed)?,
    };
    let visible =
        entries.flatten().filter(|it| !it.file_name().as_encoded_bytes().starts_with(b"."));
    let mut listed: Vec<_> =
        visible.filter_map(|it| Some((it.path(), fs::metadata(it.path()).ok()?))).collect();
    listed.sort_by(|(a, _), (b, _)| a.as_os_str().cmp(b.as_os_str()));
    Ok(listed)
}

/// Looks no further than the first such file.
pub(super) fn has_files(folder: &Path, extension: &str) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| has_extension(&entry.path(), extension))
}

pub(super) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

pub(super) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// `folder/file`, which is unique across calendars and address books.
pub(super) fn name(path: &Path) -> String {
    format!("{}/{}", path.parent().map(file_name).unwrap_or_default(), file_name(path))
}

/// The message has no path in it, because a plugin will see it.
fn failed(error: io::Error) -> ServiceError {
    // tempfile adds the path to its errors.
    let cause = cause(&error.kind().into());
    let remedy = descriptors::remedy_or("check its permissions and the free space");
    ServiceError::Failed(format!("the folder of calendars or contacts failed ({cause}); {remedy}"))
}
