//! Checks a backup, and unpacks it for the store to put in place.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use zip::ZipArchive;

use super::contents::{self, FORMAT, LABEL, Label, Role};
use super::{RestoreOptions, Summary, is_missing, refusal, require_outside};
use crate::ErrorKind;
use crate::base::text::quoted;
use crate::base::{create_private_dir, create_private_file, sync_folder};
use crate::store::layout::{self, CACHE, KEY, STATE, TOKEN, USERS};
use crate::store::replacement::Replacement;
use crate::store::{StoreError, check_copy};

const MAX_LABEL_BYTES: u64 = 64 * 1024;
/// What even an empty file takes on a disk.
const BLOCK_BYTES: u64 = 4096;

type Result<T> = std::result::Result<T, StoreError>;
type Archive = ZipArchive<BufReader<File>>;

struct Entry {
    index: usize,
    name: String,
    size: u64,
    #[cfg_attr(windows, expect(dead_code, reason = "Windows has no such permission"))]
    may_run: bool,
}

/// Leaves out the entries whose names are not `wanted`.
pub(super) fn unpack(
    file: &Path,
    home: &Path,
    options: RestoreOptions,
    wanted: fn(&str) -> bool,
) -> Result<Summary> {
    if file.is_dir() {
        return Err(refusal(
            ErrorKind::Usage,
            "it is a folder; name the archive that `chattree backup` made",
        ));
    }
    let opened = File::open(file).map_err(|error| match is_missing(&error) {
        true => refusal(ErrorKind::NotFound, "there is no such file"),
        false => damaged(error),
    })?;
    let mut archive = ZipArchive::new(BufReader::new(opened)).map_err(damaged)?;
    check_label(&mut archive)?;
    let mut entries = entries(&mut archive)?;
    entries.retain(|entry| wanted(&entry.name));
    let room =
        entries.iter().fold(0, |sum: u64, entry| sum.saturating_add(entry.size.max(BLOCK_BYTES)));
    if room > options.max_bytes {
        let message = format!(
            "it unpacks to {room} bytes, and {} are allowed; if that is its true size, allow more with --max-size",
            options.max_bytes
        );
        return Err(refusal(ErrorKind::InputTooLarge, message));
    }

    let replacement = Replacement::begin(home)?;
    require_outside(file, home)?;
    if !options.force && !is_empty(home)? {
        return Err(refusal(
            ErrorKind::Conflict,
            "the home is not empty; force the restore (--force) to replace what it holds, or name another home",
        ));
    }
    require_free_space(home, room)?;
    let staging = replacement.staging();
    let mut folders = BTreeSet::new();
    for entry in &entries {
        let path = staging.join(&entry.name);
        folders.extend(
            path.ancestors().skip(1).take_while(|it| it.starts_with(&staging)).map(Path::to_owned),
        );
        extract(&mut archive, entry, &path)?;
    }
    let check = |name: &str| {
        check_copy(&staging.join(name)).map_err(|error| match error {
            StoreError::Sqlite(cause) => damaged(cause),
            // A newer format is the archive's fault here, and not the home's.
            StoreError::Host(error) => refusal(ErrorKind::InvalidPackage, error.to_string()),
            other => other,
        })
    };
    let (plugins, mut secrets) = check(STATE)?;
    for entry in &entries {
        if let [USERS, _, STATE] = entry.name.split('/').collect::<Vec<_>>()[..] {
            secrets += check(&entry.name)?.1;
        }
    }
    folders.iter().try_for_each(|folder| sync_folder(folder))?;
    replacement.commit()?;
    let (bytes, has_key) =
        (entries.iter().map(|it| it.size).sum(), entries.iter().any(|it| it.name == KEY));
    Ok(Summary { plugins, bytes, has_key, secrets })
}

fn check_label(archive: &mut Archive) -> Result<()> {
    let label = archive.by_name(LABEL).map_err(|_| {
        refusal(
            ErrorKind::InvalidPackage,
            "it is not a backup, or has been packed again in another way; name a file as `chattree backup` made it",
        )
    })?;
    let Label { format, release, .. } =
        serde_json::from_reader(label.take(MAX_LABEL_BYTES)).map_err(damaged)?;
    if format > FORMAT {
        let message =
            format!("it comes from a newer release, {}; upgrade to that", quoted(&release));
        return Err(refusal(ErrorKind::InvalidPackage, message));
    }
    Ok(())
}

/// The files to unpack. Fails on any that a backup never has.
fn entries(archive: &mut Archive) -> Result<Vec<Entry>> {
    const KIND: u32 = 0o170_000;
    const PLAIN_FILE: u32 = 0o100_000;
    const FOLDER: u32 = 0o040_000;
    if archive.has_duplicate_names() {
        return Err(damaged("it has two entries of the same name"));
    }
    let mut entries = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(damaged)?;
        let (written, mode) =
            (String::from_utf8_lossy(entry.name_raw()), entry.unix_mode().unwrap_or(0));
        let name = written.strip_suffix('/').unwrap_or(&written);
        let problem = match contents::role(name) {
            _ if !contents::stays_inside(name) => "points outside the home",
            _ if !matches!(mode & KIND, 0 | PLAIN_FILE | FOLDER) => "is a link or a device",
            _ if entry.is_dir() || name == LABEL => continue,
            Role::CompiledCode => "is compiled code",
            Role::Transient => "is a lock or a log that belongs to a running host",
            _ => {
                entries.push(Entry {
                    index,
                    name: name.to_owned(),
                    size: entry.size(),
                    may_run: mode & 0o100 != 0,
                });
                continue;
            }
        };
        let message = format!(
            "its entry {} {problem}; restore a backup as `chattree backup` made it",
            quoted(name)
        );
        return Err(refusal(ErrorKind::InvalidPackage, message));
    }
    match entries.iter().any(|entry| entry.name == STATE) {
        true => Ok(entries),
        false => Err(damaged(format_args!("it has no {STATE}"))),
    }
}

/// Reading an entry to its end checks its checksum.
fn extract(archive: &mut Archive, entry: &Entry, path: &Path) -> Result<()> {
    create_private_dir(path.parent().unwrap_or(path))?;
    let mut file = create_private_file(path)?;
    // The size in the header can lie, so count what comes out.
    let mut source =
        archive.by_index(entry.index).map_err(damaged)?.take(entry.size.saturating_add(1));
    // Not `io::copy`, which would not tell a damaged archive from a full disk.
    let (mut buffer, mut size) = (vec![0; 64 * 1024], 0);
    while let read @ 1.. = source.read(&mut buffer).map_err(damaged)? {
        file.write_all(&buffer[..read])?;
        size += read as u64;
    }
    if size != entry.size {
        return Err(damaged(format_args!("{} is not of its stated size", quoted(&entry.name))));
    }
    #[cfg(unix)]
    if entry.may_run {
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    }
    Ok(file.sync_all()?)
}

/// A key that was put there for the backup, or compiled code, does not count.
fn is_empty(home: &Path) -> io::Result<bool> {
    for entry in fs::read_dir(home)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if ![KEY, TOKEN, CACHE, "lost+found"].contains(&&*name) && !layout::is_transient(&name) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Where the system does not tell, unpacking finds out.
fn require_free_space(home: &Path, bytes: u64) -> Result<()> {
    let free: Option<u64> = cfg_select! {
        unix => rustix::fs::statvfs(home).ok().filter(|it| it.f_blocks > 0).map(|it| it.f_bavail.saturating_mul(it.f_frsize)),
        _ => home.exists().then_some(u64::MAX),
    };
    match free.filter(|free| *free < bytes) {
        Some(free) => Err(refusal(
            ErrorKind::Home,
            format!("it unpacks to {bytes} bytes, and the disk has {free} free; make room first"),
        )),
        None => Ok(()),
    }
}

fn damaged(cause: impl Display) -> StoreError {
    refusal(
        ErrorKind::InvalidPackage,
        format!("it is damaged or incomplete ({cause}); copy it again, or use another backup"),
    )
}
