//! Folders and files that only this user can open.

use std::path::Path;
use std::{fs, io};

#[cfg(windows)]
use super::acl;

/// Creates a folder, and those above it, for this user alone.
pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    cfg_select! {
        unix => std::os::unix::fs::DirBuilderExt::mode(&mut fs::DirBuilder::new(), 0o700).recursive(true).create(path),
        windows => {
            if path.as_os_str().is_empty() || path.is_dir() {
                return Ok(());
            }
            path.parent().map(create_private_dir).transpose()?;
            // Another thread or process may have been first.
            acl::create_folder(path).or_else(|error| if path.is_dir() { Ok(()) } else { Err(error) })
        }
    }
}

/// Creates a home's folder, unless it is there.
///
/// On Windows, the key and the token are only as private as their folder. So one that was there is made
/// private too, unless it holds more than a configuration, and so may be other people's as well.
pub(crate) fn create_home(home: &Path) -> io::Result<()> {
    create_private_dir(home)?;
    #[cfg(windows)]
    if acl::others_can_enter(home)? {
        let is_in_use = fs::read_dir(home)?.flatten().any(|it| it.file_name() != "config.toml");
        if is_in_use || acl::restrict(home).is_err() || acl::others_can_enter(home)? {
            tracing::warn!("other users can open the home {}; {REMEDY}", home.display());
        }
    }
    Ok(())
}

const REMEDY: &str = match cfg!(windows) {
    true => "make it yours alone, under Security in its Properties",
    false => "make it yours alone with `chmod 700`",
};

/// Fails if another user can change what is in a folder, or a file that was opened there.
pub(crate) fn require_own(folder: &Path, file: Option<&fs::File>) -> io::Result<()> {
    #[cfg(unix)]
    let is_open_to_others = {
        use std::os::unix::fs::MetadataExt;
        let is_open = |it: &fs::Metadata| {
            it.uid() != rustix::process::geteuid().as_raw() || it.mode() & 0o022 != 0
        };
        is_open(&fs::metadata(folder)?)
            || file.map(fs::File::metadata).transpose()?.iter().any(is_open)
    };
    #[cfg(windows)]
    let is_open_to_others = acl::others_can_change(&acl::open_folder(folder)?)?
        || file.map(acl::others_can_change).transpose()? == Some(true);
    match is_open_to_others {
        true => Err(io::Error::other(format!("other users can write to it; {REMEDY}"))),
        false => Ok(()),
    }
}

/// Creates a file for this user alone, which on Windows takes a private folder. Fails if anything has that name.
pub(crate) fn create_private_file(path: &Path) -> io::Result<fs::File> {
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}

/// Makes the names in a folder survive a power loss. Only Unix has a way to ask for that.
pub(crate) fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(unix) { fs::File::open(path)?.sync_all() } else { Ok(()) }
}
