//! Takes a user's home out of the server as a backup, and puts a backup in its place.

use std::fmt;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::pool::Pool;
use super::{User, Users, to_completion};
use crate::backup::{self, FromServer, Summary};
use crate::base::{blocking, create_private_dir};
use crate::caller::OPERATORS_ALONE;
use crate::package::signature;
use crate::store::{Store, StoreError, UserRow, layout};
use crate::{Error, ErrorKind, PluginKind, Result, SecretKey};

/// What an archive may hold beyond the user's quota. An export has the binaries of the shared plugins.
const SPARE_BYTES: u64 = 1 << 30;
const ARCHIVE: &str = "backup.zip";

/// A folder beside the users' homes. It is deleted when this is dropped, or after a kill at the next start.
struct Scratch {
    pool: Arc<Pool>,
    /// None once it has become a user's home.
    name: Option<String>,
    path: PathBuf,
}

impl Scratch {
    fn new(pool: &Arc<Pool>) -> Result<Self> {
        pool.take_charge()?;
        let name = pool.store().blocking_writer()?.add_scratch_folder()?;
        let scratch =
            Self { pool: pool.clone(), path: pool.store().user_folder(&name), name: Some(name) };
        create_private_dir(&scratch.path).map_err(StoreError::from)?;
        Ok(scratch)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.name
            .iter()
            .for_each(|name| crate::base::off_worker(|| self.pool.discard_folder(name)));
    }
}

/// A backup on its way to being a user's home. Write it to [`Self::path`], and then call [`Self::finish`].
pub struct Import {
    scratch: Scratch,
    user: User,
    force: bool,
}

impl Users {
    /// Backs a user's home up while it is in use. With the binaries of the shared plugins, it is a whole
    /// home that `chattree restore` takes. Its secrets open only `with_key`, which is that user's alone.
    ///
    /// The file has no name, and is gone when it is closed.
    pub async fn export(&self, user: &User, with_key: bool) -> Result<File> {
        let (pool, row, home) = (self.0.clone(), user.row.clone(), self.open(user).await?);
        blocking(move || {
            let scratch = Scratch::new(&pool)?;
            let server = FromServer {
                store: pool.store(),
                key: pool.server.key_of(&row).filter(|_| with_key),
            };
            let archive = scratch.path.join(ARCHIVE);
            backup::export(home.host().home(), &archive, server)?;
            Ok(File::open(archive).map_err(StoreError::from)?)
        })
        .await
    }

    /// Begins to replace a user's home. Without `force`, one that has ever been opened is refused.
    pub fn import(&self, user: &User, force: bool) -> Result<Import> {
        require_replaceable(&self.0, &user.row, force)?;
        Ok(Import { scratch: Scratch::new(&self.0)?, user: user.clone(), force })
    }
}

impl Import {
    /// Where the archive goes.
    pub fn path(&self) -> PathBuf {
        self.scratch.path.join(ARCHIVE)
    }

    /// The most that the archive may be, packed or not.
    pub fn max_bytes(&self) -> u64 {
        self.user.disk_bytes().saturating_add(SPARE_BYTES)
    }

    /// Checks the archive and makes it the user's home, wholly or not at all.
    ///
    /// It brings plugins with their data, grants and added hosts. It brings no configuration, tokens,
    /// budgets, folders or `network.local`. Secrets open if it has its key, or comes from this very user.
    pub async fn finish(self) -> Result<Summary> {
        let describe =
            |error: Error| error.map_message(|why| format!("the backup cannot be imported: {why}"));
        to_completion(self.replace_home()).await.map_err(describe)
    }

    async fn replace_home(self) -> Result<Summary> {
        let (pool, max_bytes) = (self.scratch.pool.clone(), self.max_bytes());
        let mut home = Scratch::new(&pool)?;
        let (unpacking, archive, path) = (pool.clone(), self.path(), home.path.clone());
        let (summary, store, key) =
            blocking(move || unpack(&unpacking, &archive, &path, max_bytes)).await?;
        check_plugins(&pool, Arc::new(store)).await?;

        let turn = pool.take_out(self.user.home_name()).await;
        let user = pool.current(&self.user.row)?;
        require_replaceable(&pool, &user, self.force)?;
        let name = home.name.clone().unwrap_or_default();
        let key = key.or_else(|| pool.server.key_of(&user));
        let masked_key =
            key.and_then(|key| pool.server.mask_key(&name, key.0)).unwrap_or(user.masked_key);
        pool.store().writer().await?.move_user(&user.folder, &name, masked_key)?;
        home.name = None;
        turn.end_events();
        blocking(move || pool.discard_folder(&user.folder)).await;
        Ok(summary)
    }
}

fn require_replaceable(pool: &Pool, user: &UserRow, force: bool) -> Result<()> {
    if !force && pool.store().user_folder(&user.folder).exists() {
        let message = "this user's home has been used; force the import (?force=true) to replace all that it holds";
        return Err(Error::new(ErrorKind::Conflict, message));
    }
    Ok(())
}

/// Also gives the archive's key, which does not stay in the home.
fn unpack(
    pool: &Pool,
    archive: &Path,
    home: &Path,
    max_bytes: u64,
) -> Result<(Summary, Store, Option<SecretKey>)> {
    let summary = backup::import(archive, home, max_bytes).map_err(|error| match error.kind() {
        ErrorKind::InputTooLarge => error.map_message(|_| {
            format!("it unpacks to more than {max_bytes} bytes; raise the user's quota of disk")
        }),
        _ => error,
    })?;
    let take_key = || {
        let path = home.join(layout::KEY);
        let text = File::open(&path)
            .and_then(|file| std::io::read_to_string(std::io::Read::take(file, 1024)));
        let text = text
            .and_then(|text| fs::remove_file(&path).map(|()| text))
            .map_err(StoreError::from)?;
        text.trim_start_matches('\u{feff}').parse()
    };
    let key = summary.has_key.then(take_key).transpose()?;
    let store = Store::open(
        home,
        None,
        pool.store().clock().clone(),
        pool.server.limits(),
        Some(u64::MAX),
    )?;
    store.adopt(&pool.offer.current()?, OPERATORS_ALONE)?;
    Ok((summary, store, key))
}

/// All users share compiled code by its checksum, so a false one would put this code in the place of another.
async fn check_plugins(pool: &Pool, store: Arc<Store>) -> Result<()> {
    for id in store.own_plugin_ids()? {
        let (store, name) = (store.clone(), id.clone());
        let package = blocking(move || {
            let package = store.stored_package(&name)?;
            let is_sound = signature::sha256(package.wasm()) == package.sha256
                && PluginKind::of(package.wasm(), package.manifest())? == package.kind;
            let altered = || {
                Error::new(
                    ErrorKind::InvalidPackage,
                    "its binary is not the one that was installed; import a backup as it was made",
                )
            };
            Some(package).filter(|_| is_sound).ok_or_else(altered)
        });
        let check = async {
            pool.server.runtime().check(&package.await?, pool.server.limits(), false).await
        };
        check.await.map_err(|error| error.map_message(|why| format!("{id}: {why}")))?;
    }
    Ok(())
}

impl fmt::Debug for Import {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Import").field("user", &self.user).finish_non_exhaustive()
    }
}
