//! Writes a backup.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::contents::{self, FORMAT, LABEL, Label, Role};
use super::scratch::Scratch;
use super::{BackupOptions, Summary, folder_of, is_missing, refusal, require_outside};
use crate::base::sync_folder;
use crate::base::text::quoted;
use crate::store::layout::{DATABASE, FILES, KEY, PLUGINS, STATE, USERS};
use crate::store::{Snapshot, Store, StoreError, embed_binaries, wake_all_users};
use crate::{Error, ErrorKind, SecretKey};

/// Deeper than any home, so reaching it means that links form a loop.
const MAX_DEPTH: usize = 32;

type Result<T> = std::result::Result<T, StoreError>;

/// What a user's home lacks to stand by itself.
pub(crate) struct FromServer<'a> {
    /// It has the binaries of the shared plugins.
    pub(crate) store: &'a Store,
    pub(crate) key: Option<SecretKey>,
}

pub(super) fn pack(
    home: &Path,
    file: &Path,
    options: BackupOptions,
    server: Option<FromServer<'_>>,
) -> Result<Summary> {
    if !folder_of(file).is_dir() || file.exists() && !file.is_file() {
        return Err(refusal(ErrorKind::Usage, "name a plain file in a folder that exists"));
    }
    let snapshot = Snapshot::take(home)?;
    require_outside(file, home)?;
    let (scratch, draft) = Scratch::create(folder_of(file))?;
    let (zip, copy) = (ZipWriter::new(BufWriter::new(draft)), scratch.spare());
    let mut packer = Packer { zip, home, copy, options, bytes: 0, has_key: false };

    let created = jiff::Timestamp::now().to_string();
    let label = Label { format: FORMAT, release: env!("CARGO_PKG_VERSION").into(), created };
    packer.zip.start_file(LABEL, entry_options(0o600, 0)).map_err(io::Error::from)?;
    serde_json::to_writer(&mut packer.zip, &label).map_err(io::Error::from)?;

    let user_folders = snapshot.user_folders()?;
    let complete = |copy: &Path| match &server {
        Some(server) => embed_binaries(copy, server.store),
        None if user_folders.is_empty() => Ok(()),
        None => wake_all_users(copy),
    };
    let (plugins, own_secrets) = packer.add_home(snapshot, "", complete)?;
    let secrets = own_secrets + packer.add_users(&user_folders)?;
    if let Some(key) = server.and_then(|it| it.key) {
        packer.zip.start_file(KEY, entry_options(0o600, 0)).map_err(io::Error::from)?;
        writeln!(packer.zip, "{}", key.to_hex())?;
    }

    let Packer { zip, bytes, has_key, .. } = packer;
    let mut written = zip.finish().map_err(io::Error::from)?;
    written.flush()?;
    written.get_ref().sync_all()?;
    fs::rename(scratch.draft(), file)?;
    sync_folder(folder_of(file))?;
    Ok(Summary { plugins, bytes, has_key, secrets })
}

struct Packer<'a> {
    zip: ZipWriter<BufWriter<File>>,
    home: &'a Path,
    /// Where each database is copied on its way into the archive.
    copy: PathBuf,
    options: BackupOptions,
    bytes: u64,
    has_key: bool,
}

impl Packer<'_> {
    /// Adds the homes of the server's users, and gives the number of their secrets.
    fn add_users(&mut self, folders: &BTreeMap<String, String>) -> Result<usize> {
        let mut secrets = 0;
        for folder in folders.values() {
            let prefix = format!("{USERS}/{folder}/");
            match Snapshot::take(&self.home.join(&prefix)) {
                Ok(snapshot) => secrets += self.add_home(snapshot, &prefix, |_| Ok(()))?.1,
                // It has never been opened, or has just been deleted.
                Err(_) if !self.home.join(&prefix).join(STATE).exists() => {}
                Err(error) => {
                    return Err(Error::from(error)
                        .map_message(|why| format!("{prefix}: {why}"))
                        .into());
                }
            }
        }
        if !folders.is_empty() {
            let now = Snapshot::take(self.home)?.user_folders()?;
            if folders.iter().any(|(id, folder)| now.get(id).is_some_and(|it| it != folder)) {
                return Err(refusal(
                    ErrorKind::Busy,
                    "a user's home was replaced meanwhile; try again",
                ));
            }
        }
        Ok(secrets)
    }

    /// Adds the home that lies at `prefix`, and gives its numbers of installed plugins and of secrets.
    /// `complete` may change the copy of its database.
    fn add_home(
        &mut self,
        mut snapshot: Snapshot,
        prefix: &str,
        complete: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<(usize, usize)> {
        // Files first, since the host deletes them as they expire, and a snapshot does not hold them back.
        for (plugin, handle, size) in snapshot.files()? {
            self.add_plugin_file(&format!("{prefix}{PLUGINS}/{plugin}/{FILES}/{handle}"), size)?;
        }
        while let Some(plugin) = snapshot.copy_next_database(&self.copy)? {
            self.add_copy(&format!("{prefix}{PLUGINS}/{plugin}/{DATABASE}"))?;
        }
        let counts = snapshot.copy_state(&self.copy)?;
        complete(&self.copy)?;
        self.add_copy(&format!("{prefix}{STATE}"))?;
        self.add_folder(prefix.trim_end_matches('/')).map(|()| counts)
    }

    /// Adds all that is in a folder, apart from databases and plugins' files. Links are followed.
    fn add_folder(&mut self, folder: &str) -> Result<()> {
        for name in self.names_in(folder)? {
            let is_wanted = match contents::role(&name) {
                Role::Plain => true,
                Role::Credential => self.options.with_key,
                _ => false,
            };
            match fs::metadata(self.home.join(&name)) {
                _ if !is_wanted => {}
                Ok(metadata) if metadata.is_dir() => self.add_folder(&name)?,
                Ok(metadata) if metadata.is_file() => self.add_unless_gone(&name, None)?,
                Err(error) if !is_missing(&error) => return Err(unreadable(&name, error)),
                _ => {}
            }
        }
        Ok(())
    }

    /// The folder of a handle holds one file. It is left out if it is still being written, which is how
    /// a crash at that moment would have left it.
    fn add_plugin_file(&mut self, folder: &str, size: u64) -> Result<()> {
        self.names_in(folder)?.iter().try_for_each(|name| self.add_unless_gone(name, Some(size)))
    }

    /// The paths in a folder of the home, sorted; none if it is gone.
    fn names_in(&self, folder: &str) -> Result<Vec<String>> {
        let entries = match fs::read_dir(self.home.join(folder)) {
            Err(error) if is_missing(&error) => return Ok(Vec::new()),
            entries => entries.map_err(|error| unreadable(folder, error))?,
        };
        let mut names = Vec::new();
        for entry in entries {
            let own = entry?.file_name();
            let name = format!("{folder}/{}", own.display()).trim_start_matches('/').to_owned();
            if name == "lost+found" {
                continue;
            }
            if own.to_str().is_none()
                || !contents::stays_inside(&name)
                || name.split('/').count() > MAX_DEPTH
            {
                let message = format!(
                    "{} has a name that an archive cannot hold, or is in a loop of links; rename or remove it",
                    quoted(&name)
                );
                return Err(refusal(ErrorKind::Home, message));
            }
            names.push(name);
        }
        names.sort();
        Ok(names)
    }

    fn add_unless_gone(&mut self, name: &str, expected_size: Option<u64>) -> Result<()> {
        match File::open(self.home.join(name)) {
            Err(error) if is_missing(&error) => Ok(()),
            Err(error) => Err(unreadable(name, error)),
            Ok(file)
                if expected_size
                    .is_some_and(|size| file.metadata().is_ok_and(|it| it.len() != size)) =>
            {
                Ok(())
            }
            Ok(file) => self.add(name, file),
        }
    }

    fn add_copy(&mut self, name: &str) -> Result<()> {
        self.add(name, File::open(&self.copy)?)?;
        Ok(fs::remove_file(&self.copy)?)
    }

    fn add(&mut self, name: &str, file: File) -> Result<()> {
        let metadata = file.metadata()?;
        let owner_may_run = cfg_select! {
            unix => std::os::unix::fs::MetadataExt::mode(&metadata) & 0o100,
            _ => 0,
        };
        let options = entry_options(0o600 | owner_may_run, metadata.len());
        self.zip.start_file(name, options).map_err(io::Error::from)?;
        // A log may grow meanwhile.
        self.bytes += io::copy(&mut file.take(metadata.len()), &mut self.zip)?;
        self.has_key |= name == KEY;
        Ok(())
    }
}

/// The fastest level, since the home's log of writes grows for as long as the snapshot is held.
fn entry_options(mode: u32, size: u64) -> SimpleFileOptions {
    SimpleFileOptions::default()
        .compression_level(Some(1))
        .unix_permissions(mode)
        .large_file(size >= 1 << 31)
}

fn unreadable(name: &str, error: io::Error) -> StoreError {
    io::Error::new(error.kind(), format!("{}: {error}", quoted(name))).into()
}
