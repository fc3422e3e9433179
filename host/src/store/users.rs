//! A server's users, and when each one's closed home has work.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension, Params, Row, params};

use super::{Result, Store, Writer, layout};
use crate::base::random;
use crate::limits::UserLimits;
use crate::{SecretKey, UserId};

pub(super) const COLUMNS: &str =
    "users.id, folder, users.created, masked_key, time_zone, calls, disk_bytes, daily_tokens";

#[derive(Clone, PartialEq)]
pub(crate) struct UserRow {
    pub(crate) id: UserId,
    pub(crate) folder: String,
    pub(crate) created: i64,
    pub(crate) masked_key: [u8; 32],
    pub(crate) time_zone: Option<String>,
    pub(crate) calls: Option<u16>,
    pub(crate) disk_bytes: Option<u64>,
    pub(crate) daily_tokens: Option<u64>,
}

impl UserRow {
    /// The server's limits, with this user's own in their place.
    pub(crate) fn limits(&self, server: UserLimits) -> UserLimits {
        UserLimits {
            calls: self.calls.unwrap_or(server.calls).max(1),
            disk_bytes: self.disk_bytes.unwrap_or(server.disk_bytes),
            daily_tokens: self.daily_tokens.unwrap_or(server.daily_tokens),
            ..server
        }
    }
}

/// What [`Users::put`](crate::users::Users::put) sets. What is not set stays as it is, and none goes back
/// to the server's default.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct UserChange {
    pub(crate) time_zone: Option<Option<String>>,
    calls: Option<Option<u16>>,
    disk_bytes: Option<Option<u64>>,
    daily_tokens: Option<Option<u64>>,
}

impl UserChange {
    /// Changes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets their time zone by its IANA name.
    pub fn time_zone(self, name: Option<String>) -> Self {
        Self { time_zone: Some(name), ..self }
    }

    /// Sets how many of their calls run at once, which is one at least.
    pub fn calls(self, count: Option<u16>) -> Self {
        Self { calls: Some(count), ..self }
    }

    /// Sets what their plugins may keep on the disk.
    pub fn disk_bytes(self, bytes: Option<u64>) -> Self {
        Self { disk_bytes: Some(bytes), ..self }
    }

    /// Sets the tokens that their assistant and plugins may use in a day.
    pub fn daily_tokens(self, tokens: Option<u64>) -> Self {
        Self { daily_tokens: Some(tokens), ..self }
    }
}

impl Store {
    pub(crate) fn user(&self, id: &UserId) -> Result<Option<UserRow>> {
        self.read(|db| find(db, id))
    }

    /// By id.
    pub(crate) fn users_after(&self, id: &str, limit: usize) -> Result<Vec<UserRow>> {
        let select = format!("SELECT {COLUMNS} FROM users WHERE id > ? ORDER BY id LIMIT ?");
        self.read(|db| rows(db, &select, params![id, i64::try_from(limit).unwrap_or(i64::MAX)]))
    }

    pub(crate) fn count_users(&self) -> Result<u64> {
        self.read(|db| Ok(db.query_row("SELECT count(*) FROM users", [], |row| row.get(0))?))
    }

    /// The earliest and the latest time at which a closed home has work.
    pub(crate) fn wake_times(&self) -> Result<Option<(i64, i64)>> {
        const SELECT: &str = "SELECT (SELECT min(wake_at) FROM users WHERE wake_at IS NOT NULL),
                                     (SELECT max(wake_at) FROM users WHERE wake_at IS NOT NULL)";
        let (first, last): (Option<i64>, _) =
            self.read(|db| Ok(db.prepare_cached(SELECT)?.query_row([], |row| row.try_into())?))?;
        Ok(first.zip(last))
    }

    pub(crate) fn abandoned_folders(&self) -> Result<Vec<String>> {
        self.read(abandoned)
    }

    pub(crate) fn user_folder(&self, name: &str) -> PathBuf {
        self.home.join(layout::USERS).join(name)
    }
}

impl Writer<'_> {
    /// Adds or changes a user. Gives them as they were, and as they are.
    pub(crate) fn put_user(
        self,
        id: &UserId,
        change: UserChange,
    ) -> Result<(Option<UserRow>, UserRow)> {
        const UPSERT: &str = "INSERT INTO users(id, folder, created, masked_key, time_zone, calls, disk_bytes, daily_tokens)
                              VALUES(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT(id) DO UPDATE
                              SET time_zone = ?5, calls = ?6, disk_bytes = ?7, daily_tokens = ?8";
        let now = self.store.clock.millis();
        self.commit(|db| {
            let old = find(db, id)?;
            let mut new = old.clone().unwrap_or_else(|| UserRow {
                id: id.clone(),
                folder: random::id(""),
                created: now,
                masked_key: SecretKey::generate().0,
                time_zone: None,
                calls: None,
                disk_bytes: None,
                daily_tokens: None,
            });
            let storable = |number: Option<u64>| number.map(|it| it.min(i64::MAX.cast_unsigned()));
            new.time_zone = change.time_zone.unwrap_or(new.time_zone);
            new.calls = change.calls.unwrap_or(new.calls);
            new.disk_bytes = storable(change.disk_bytes.unwrap_or(new.disk_bytes));
            new.daily_tokens = storable(change.daily_tokens.unwrap_or(new.daily_tokens));
            db.prepare_cached(UPSERT)?.execute(params![
                &**id,
                new.folder,
                new.created,
                new.masked_key,
                new.time_zone,
                new.calls,
                new.disk_bytes,
                new.daily_tokens
            ])?;
            Ok((old, new))
        })
    }

    /// Their tokens go too, and their folder is abandoned.
    pub(crate) fn delete_user(self, folder: &str) -> Result<()> {
        self.commit(|db| {
            db.execute("DELETE FROM users WHERE folder = ?", [folder])?;
            abandon(db, folder)
        })
    }

    /// Gives the name of a new folder, which is abandoned until [`Self::move_user`] takes it.
    pub(crate) fn add_scratch_folder(self) -> Result<String> {
        let name = random::id("");
        self.commit(|db| abandon(db, &name)).map(|()| name)
    }

    /// Makes `to` a user's home in place of `from`, which is abandoned. It is woken at once.
    pub(crate) fn move_user(self, from: &str, to: &str, masked_key: [u8; 32]) -> Result<()> {
        const UPDATE: &str = "UPDATE users SET folder = ?, masked_key = ?, wake_at = 0, is_open = 0 WHERE folder = ?";
        self.commit_and_signal(|db| {
            db.execute(UPDATE, params![to, masked_key, from])?;
            db.execute("DELETE FROM abandoned_folders WHERE name = ?", [to])?;
            abandon(db, from)
        })
    }

    pub(crate) fn forget_folder(self, name: &str) -> Result<()> {
        self.change_users("DELETE FROM abandoned_folders WHERE name = ?", [name])
    }

    pub(crate) fn mark_user_open(self, folder: &str) -> Result<()> {
        self.change_users("UPDATE users SET is_open = 1, wake_at = NULL WHERE folder = ?", [folder])
    }

    pub(crate) fn mark_user_closed(self, folder: &str, wake_at: i64) -> Result<()> {
        const UPDATE: &str = "UPDATE users SET is_open = 0, wake_at = ? WHERE folder = ?";
        self.change_users(UPDATE, params![wake_at, folder])
    }

    /// Makes the homes due that a killed server had open.
    pub(crate) fn wake_users_left_open(self) -> Result<()> {
        self.change_users("UPDATE users SET is_open = 0, wake_at = 0 WHERE is_open", [])
    }

    /// Makes the homes due that were to be woken after `time`.
    pub(crate) fn wake_users_planned_after(self, time: i64) -> Result<()> {
        self.change_users("UPDATE users SET wake_at = 0 WHERE wake_at > ?", [time])
    }

    /// Up to `most` of the users who are due, longest first. Unless their home is opened, they are due
    /// again at `retry_at`.
    pub(crate) fn take_due_users(
        self,
        now: i64,
        retry_at: i64,
        most: usize,
    ) -> Result<Vec<UserRow>> {
        let update = format!(
            "UPDATE users SET wake_at = ? WHERE id IN
             (SELECT id FROM users WHERE wake_at <= ? ORDER BY wake_at LIMIT ?) RETURNING {COLUMNS}"
        );
        self.commit(|db| rows(db, &update, params![retry_at, now, most]))
    }

    fn change_users(self, sql: &str, values: impl Params) -> Result<()> {
        self.commit(|db| Ok(db.prepare_cached(sql)?.execute(values).map(drop)?))
    }
}

/// Each user's folder, by their id. This and [`abandoned`] also read older formats, which have none.
pub(super) fn homes(db: &Connection) -> Result<BTreeMap<String, String>> {
    if !db.table_exists(None, "users")? {
        return Ok(BTreeMap::new());
    }
    let mut query = db.prepare("SELECT id, folder FROM users")?;
    Ok(query.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?)
}

/// Makes every home due in the `copy` of a server's database. The homes are copied later than it, so its
/// times of waking may be too late for them.
pub(crate) fn wake_all_users(copy: &Path) -> Result<()> {
    Ok(Connection::open(copy)?.execute("UPDATE users SET wake_at = 0", []).map(drop)?)
}

pub(super) fn abandoned(db: &Connection) -> Result<Vec<String>> {
    if !db.table_exists(None, "abandoned_folders")? {
        return Ok(Vec::new());
    }
    let mut query = db.prepare("SELECT name FROM abandoned_folders")?;
    Ok(query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

fn abandon(db: &Connection, folder: &str) -> Result<()> {
    Ok(db.execute("INSERT OR IGNORE INTO abandoned_folders VALUES(?)", [folder]).map(drop)?)
}

fn find(db: &Connection, id: &str) -> Result<Option<UserRow>> {
    let mut query = db.prepare_cached(&format!("SELECT {COLUMNS} FROM users WHERE id = ?"))?;
    Ok(query.query_row([id], from_row).optional()?)
}

fn rows(db: &Connection, sql: &str, values: impl Params) -> Result<Vec<UserRow>> {
    Ok(db.prepare_cached(sql)?.query_map(values, from_row)?.collect::<Result<_, _>>()?)
}

/// From a row that starts with [`COLUMNS`].
pub(super) fn from_row(row: &Row<'_>) -> rusqlite::Result<UserRow> {
    let (id, folder, created, masked_key, time_zone, calls, disk_bytes, daily_tokens): (
        String,
        _,
        _,
        _,
        _,
        _,
        _,
        _,
    ) = row.try_into()?;
    let id = UserId::from_stored(&id);
    Ok(UserRow { id, folder, created, masked_key, time_zone, calls, disk_bytes, daily_tokens })
}
