//! A home's databases at one moment, for a backup, and the check of a copy that comes back.
//!
//! It uses only what every format of the home has, so that a home can be backed up before an upgrade.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OpenFlags};

use super::layout::{DATABASE, PLUGINS, STATE};
use super::reserve::{self, Refill};
use super::{BUSY_TIMEOUT, HomeLock, Result, StoreError, migrations, presence, users};
use crate::base::{descriptors, text};
use crate::{Error, ErrorKind, PluginId};

/// The database, its log and the log's index.
const DESCRIPTORS_PER_DATABASE: usize = 3;

/// Each connection is in a read transaction, and so goes on seeing what it saw first.
pub(crate) struct Snapshot {
    home: PathBuf,
    state: Connection,
    /// Those that were written to last come first.
    databases: VecDeque<(PluginId, PathBuf)>,
    held: HashMap<PluginId, Connection>,
    _refill: Refill,
    _lock: HomeLock,
}

impl Snapshot {
    /// The host's database stays locked while the plugins' are opened, so each of those is seen at a
    /// moment when the host's was as it is seen too. Descriptors allow that for the ones that were
    /// written to last. The others are opened when their turn comes.
    pub(crate) fn take(home: &Path) -> Result<Self> {
        let no_home =
            || Error::new(ErrorKind::NotFound, "there is no home in that folder; check its path");
        let lock = HomeLock::shared(Some(home).filter(|home| home.is_dir()).ok_or_else(no_home)?)?;
        presence::require_state(home)?;
        let path = Some(home.join(STATE)).filter(|path| path.exists()).ok_or_else(no_home)?;
        let refill = Refill(home.to_owned());
        let writer = reserve::open_with_room(home, || {
            let db = connect(&path)?;
            migrations::pending(&db).map(|_| db)
        })?;
        writer.execute_batch("BEGIN IMMEDIATE")?;
        let state = hold(&path)?;
        let mut databases = Vec::new();
        for plugin in state.prepare("SELECT id FROM owners")?.query_map([], |row| row.get(0))? {
            let plugin: PluginId = plugin?;
            let path = home.join(PLUGINS).join(plugin.as_str()).join(DATABASE);
            databases.extend(last_written(&path).map(|time| (time, plugin, path)));
        }
        databases.sort_unstable_by(|a, b| b.cmp(a));
        let databases: VecDeque<_> =
            databases.into_iter().map(|(_, plugin, path)| (plugin, path)).collect();
        let mut held = HashMap::new();
        for (plugin, path) in databases.iter().take(descriptors::share() / DESCRIPTORS_PER_DATABASE)
        {
            held.extend(hold_unless_gone(home, plugin, path)?.map(|db| (plugin.clone(), db)));
        }
        writer.execute_batch("ROLLBACK")?;
        Ok(Self { home: home.to_owned(), state, databases, held, _refill: refill, _lock: lock })
    }

    /// The owner, the handle and the size of each of the plugins' files.
    pub(crate) fn files(&self) -> Result<Vec<(PluginId, String, u64)>> {
        let mut query = self.state.prepare("SELECT plugin, handle, size FROM files")?;
        Ok(query.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?)
    }

    /// The names of the homes of its users, by their ids.
    pub(crate) fn user_folders(&self) -> Result<BTreeMap<String, String>> {
        users::homes(&self.state)
    }

    /// Copies a plugin's database and says whose it was, until all have been copied.
    pub(crate) fn copy_next_database(&mut self, to: &Path) -> Result<Option<PluginId>> {
        while let Some((plugin, path)) = self.databases.pop_front() {
            let db = match self.held.remove(&plugin) {
                None => hold_unless_gone(&self.home, &plugin, &path)?,
                held => held,
            };
            if let Some(db) = db {
                return copy(&db, to).map(|()| Some(plugin));
            }
        }
        Ok(None)
    }

    /// Gives the numbers of installed plugins and of secrets.
    pub(crate) fn copy_state(self, to: &Path) -> Result<(usize, usize)> {
        copy(&self.state, to)?;
        counts(&self.state)
    }
}

/// Checks a copy of the host's database, and gives the numbers of installed plugins and of secrets.
pub(crate) fn check_copy(path: &Path) -> Result<(usize, usize)> {
    let db = connect(path)?;
    migrations::pending(&db)?;
    let invalid = |problem: String| {
        let message = format!("its {STATE} is damaged ({problem}); use another backup");
        StoreError::from(Error::new(ErrorKind::InvalidPackage, message))
    };
    let verdict: String = db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if verdict != "ok" {
        return Err(invalid(text::quoted(&verdict)));
    }
    // The host makes paths of these.
    let mut query = db.prepare(
        "SELECT id FROM owners UNION SELECT id FROM plugins UNION SELECT plugin FROM files UNION SELECT handle FROM files",
    )?;
    let folders = users::homes(&db)?.into_values().chain(users::abandoned(&db)?);
    for name in query.query_map([], |row| row.get(0))?.chain(folders.map(Ok)) {
        let name: String = name?;
        if name.starts_with('.') || !text::is_name(&name.to_ascii_lowercase(), 255, "._-@") {
            return Err(invalid(format!("{} is no id", text::quoted(&name))));
        }
    }
    counts(&db)
}

fn counts(db: &Connection) -> Result<(usize, usize)> {
    const COUNTS: &str =
        "SELECT (SELECT count(*) FROM plugins WHERE path IS NULL), (SELECT count(*) FROM secrets)";
    Ok(db.query_row(COUNTS, [], |row| row.try_into())?)
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let db =
        Connection::open_with_flags(path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    Ok(db)
}

/// Starts a read transaction without parsing the schema, which a plugin wrote.
fn hold(path: &Path) -> rusqlite::Result<Connection> {
    let db = connect(path)?;
    db.execute_batch("BEGIN; PRAGMA user_version")?;
    Ok(db)
}

fn hold_unless_gone(home: &Path, plugin: &PluginId, path: &Path) -> Result<Option<Connection>> {
    match reserve::open_with_room(home, || Ok(hold(path)?)) {
        Err(_) if !path.exists() => Ok(None),
        held => held.map(Some).map_err(|error| {
            let message = format!("the database of {plugin} cannot be read: {error}");
            Error::new(ErrorKind::Home, message).with_source(error).into()
        }),
    }
}

/// None if there is no such database.
fn last_written(database: &Path) -> Option<SystemTime> {
    let modified = |path: &Path| fs::metadata(path).and_then(|it| it.modified()).ok();
    modified(database)?
        .max(modified(&database.with_extension("sqlite-wal")).unwrap_or(SystemTime::UNIX_EPOCH))
        .into()
}

/// Copies page by page, so that no SQL of a plugin's runs and its row ids stay.
fn copy(from: &Connection, to: &Path) -> Result<()> {
    let mut copy = Connection::open(to)?;
    copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
    match Backup::new(from, &mut copy)?.step(-1)? {
        StepResult::Done => Ok(()),
        _ => Err(io::Error::other("a database was busy").into()),
    }
}
