//! The user's folders that plugins reach through WASI: which may be granted, and how they are opened.

mod quota;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_primitives::fs::{open_ambient_dir, open_dir_nofollow};

pub(crate) use quota::{Allowance, ENTRY_BYTES};

use crate::limits::AccessLimits;
use crate::registry::Plugin;
use crate::store::Store;
use crate::{Access, Error, ErrorKind, Result};

pub(crate) struct Folders {
    store: Arc<Store>,
    pub(crate) limits: AccessLimits,
    /// The folders that no plugin may touch, each with what it is. Their links are not resolved.
    protected: Vec<(PathBuf, &'static str)>,
}

impl Folders {
    pub(crate) fn new(
        store: Arc<Store>,
        limits: AccessLimits,
        home: &Path,
        server_home: Option<&Path>,
        cache: Option<&Path>,
    ) -> Self {
        const HOME: &str = "the home, which holds all plugins' grants and secrets";
        let protected = [
            (Some(home), HOME),
            (Some(store.home()), HOME),
            (server_home, HOME),
            (cache, "the cache of compiled code, which the host runs"),
            (cfg!(unix).then_some(Path::new("/proc")), "the view of the host's own memory"),
        ];
        let absolute =
            |(path, what): (Option<&Path>, _)| Some((std::path::absolute(path?).ok()?, what));
        Self { protected: protected.into_iter().filter_map(absolute).collect(), store, limits }
    }

    /// The path under which a folder is granted: whole, and with its links resolved.
    pub(crate) fn resolve(&self, path: &Path) -> Result<PathBuf> {
        let unfit = |why: &str| refused(path, why);
        let real = path.canonicalize().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => unfit("it does not exist; create it first"),
            _ => unfit(&format!("it cannot be opened ({error})")).with_source(error),
        })?;
        if !real.is_dir() {
            return Err(unfit("it is a file; name the folder that holds it"));
        }
        if real.to_str().is_none() {
            return Err(unfit("its path is not UTF-8, which WASI needs; rename it"));
        }
        self.check(&real).map(|()| real)
    }

    /// Comes before each call, as the home or the cache may have moved since a folder was granted.
    pub(crate) fn review(&self, plugin: &Plugin) -> Result<()> {
        plugin.access.iter().filter_map(Access::folder).try_for_each(|folder| self.check(folder))
    }

    /// Opens a granted folder. None if it is gone, as an unplugged disk may be.
    pub(crate) fn open(&self, path: &Path) -> Result<Option<File>> {
        match open_without_links(path) {
            Ok(folder) => Ok(Some(folder)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(_) if path.canonicalize().is_ok_and(|real| real != path) => Err(refused(
                path,
                "it has become a link to another place; revoke it, or put it back",
            )),
            Err(error) => Err(unopenable(path, error)),
        }
    }

    fn check(&self, folder: &Path) -> Result<()> {
        for (protected, what) in &self.protected {
            // Whoever can replace a link on the way to a folder can replace the folder, so every step
            // of the way counts.
            let mut steps = protected.ancestors().filter_map(|step| step.canonicalize().ok());
            let relation = if protected.canonicalize().is_ok_and(|real| folder.starts_with(real)) {
                "is or lies in"
            } else if steps.any(|step| step.starts_with(folder)) {
                "contains"
            } else {
                continue;
            };
            let why = format!(
                "it {relation} {}, {what}; use a folder apart from that",
                protected.display()
            );
            return Err(refused(folder, &why));
        }
        Ok(())
    }
}

/// A granted path has no links. One that appears later, perhaps moved there by a plugin, could lead
/// anywhere.
fn open_without_links(path: &Path) -> io::Result<File> {
    let root = path.ancestors().last().unwrap_or(path);
    let start = open_ambient_dir(root, cap_std::ambient_authority())?;
    let mut names = path.strip_prefix(root).into_iter().flatten();
    names.try_fold(start, |parent, name| open_dir_nofollow(&parent, name.as_ref()))
}

pub(crate) fn unopenable(path: &Path, cause: impl std::fmt::Display) -> Error {
    let remedy = crate::base::descriptors::remedy_or("mend that, or revoke it");
    refused(path, &format!("it cannot be opened ({cause:#}); {remedy}"))
}

fn refused(path: &Path, why: &str) -> Error {
    Error::new(ErrorKind::Usage, format!("no plugin can have the folder {}: {why}", path.display()))
}
