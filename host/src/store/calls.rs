//! The record of calls, for a home and all of its users. It never holds a payload.
//!
//! It is a database of its own, which is opened for each batch. So recording neither takes a home's write
//! lock nor outdates what is cached of it, and never waits for the disk. After a power loss it may be
//! damaged, and is then begun again.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rusqlite::{Connection, ErrorCode, Row, TransactionBehavior, params};
use serde::{Deserialize, Serialize};

use super::{BUSY_TIMEOUT, Result, StoreError, layout};
use crate::base::clock::{millis_of, system_time};
use crate::limits::LogLimits;
use crate::{Capability, PluginId, UserId};

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS calls(
        id INTEGER PRIMARY KEY,
        time INTEGER NOT NULL,
        -- Empty for the home itself.
        user TEXT NOT NULL,
        plugin TEXT NOT NULL,
        -- The JSON of `Details`.
        details TEXT NOT NULL
    ) STRICT;
    CREATE INDEX IF NOT EXISTS calls_by_user ON calls(user)";

/// What one call of a tool did. It holds nothing of its input or its result.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CallRecord {
    /// When it began.
    pub time: SystemTime,
    /// None for the server's own home.
    pub user: Option<UserId>,
    /// The plugin that was called.
    pub plugin: PluginId,
    /// The tool's command or name; empty for a lifecycle call.
    pub tool: String,
    /// `request`, `task`, `event` or `lifecycle`.
    pub trigger: Cow<'static, str>,
    /// `ok`, `cancelled`, or the [code](crate::ErrorKind::code) of its failure.
    pub outcome: Cow<'static, str>,
    /// With the waits for its turn, for compiling and for the user.
    pub duration: Duration,
    /// It may be 0 if the call timed out or was cancelled.
    pub fuel: u64,
    /// What it was denied, whatever it answered.
    pub denied_capabilities: Vec<Capability>,
    /// The first 20 hosts that it was let through to, by HTTP or WebSocket.
    pub hosts: Vec<String>,
    /// Its first 100 host calls.
    pub host_calls: Vec<RecordedHostCall>,
    /// The number of all its host calls.
    pub host_call_count: u64,
}

/// One use of an import.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RecordedHostCall {
    /// Such as `storage.get`.
    pub function: Cow<'static, str>,
    /// How long after the call's start it began.
    pub start: Duration,
    /// How long the host took.
    pub duration: Duration,
}

/// Times are in nanoseconds.
#[derive(Serialize, Deserialize)]
struct Details {
    tool: String,
    trigger: Cow<'static, str>,
    outcome: Cow<'static, str>,
    duration: u64,
    fuel: u64,
    denied: Vec<Cow<'static, str>>,
    hosts: Vec<String>,
    host_calls: Vec<(Cow<'static, str>, u64, u64)>,
    host_call_count: u64,
}

pub(crate) struct CallStore {
    path: PathBuf,
    pub(crate) limits: LogLimits,
}

impl CallStore {
    pub(crate) fn new(home: &Path, limits: LogLimits) -> Self {
        Self { path: home.join(layout::CALLS), limits }
    }

    /// Adds each user's calls, and drops the oldest beyond the limits.
    pub(crate) fn add(&self, batch: HashMap<Option<UserId>, VecDeque<CallRecord>>) -> Result<()> {
        const PRUNE_USER: &str = "DELETE FROM calls WHERE user = ?1
            AND id <= (SELECT id FROM calls WHERE user = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)";
        const PRUNE_ALL: &str = "DELETE FROM calls WHERE id IN
            (SELECT id FROM calls ORDER BY id LIMIT max(0, (SELECT count(*) FROM calls) - ?))";
        let users: Vec<_> = batch.keys().cloned().collect();
        let mut calls: Vec<_> = batch.into_values().flatten().collect();
        calls.sort_by_key(|call| call.time);
        let mut db = self.connect()?;
        let db = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for call in calls {
            let (time, user, plugin) =
                (millis_of(call.time), call.user.clone(), call.plugin.clone());
            let details = serde_json::to_string(&Details::from(call)).unwrap_or_default();
            db.prepare_cached("INSERT INTO calls(time, user, plugin, details) VALUES(?, ?, ?, ?)")?
                .execute(params![time, user.as_deref().unwrap_or_default(), plugin, details])?;
        }
        for user in users {
            db.prepare_cached(PRUNE_USER)?
                .execute(params![user.as_deref().unwrap_or_default(), self.limits.calls])?;
        }
        db.execute(PRUNE_ALL, [self.limits.calls_in_all])?;
        Ok(db.commit()?)
    }

    /// The last `limit` calls, oldest first: of one user or of everybody, and of one plugin or of all.
    pub(crate) fn read(
        &self,
        user: Option<&str>,
        plugin: Option<&str>,
        limit: usize,
    ) -> Result<Vec<CallRecord>> {
        let select = format!(
            "SELECT time, user, plugin, details FROM calls WHERE {} AND (?2 IS NULL OR plugin = ?2)
             ORDER BY id DESC LIMIT ?3",
            if user.is_some() { "user = ?1" } else { "true" }
        );
        let db = self.connect()?;
        let mut query = db.prepare(&select)?;
        let rows = query
            .query_map(params![user, plugin, i64::try_from(limit).unwrap_or(i64::MAX)], from_row)?;
        let mut calls: Vec<_> = rows.filter_map(Result::transpose).collect::<Result<_, _>>()?;
        calls.reverse();
        Ok(calls)
    }

    pub(crate) fn forget(&self, user: &str) -> Result<()> {
        Ok(self.connect()?.execute("DELETE FROM calls WHERE user = ?", [user]).map(drop)?)
    }

    /// Deletes the file if `error` shows that it is damaged, and says whether it has.
    pub(crate) fn discard_if_damaged(&self, error: &StoreError) -> bool {
        use ErrorCode::{DatabaseCorrupt, NotADatabase};
        let StoreError::Sqlite(error) = error else { return false };
        matches!(error.sqlite_error_code(), Some(DatabaseCorrupt | NotADatabase))
            && std::fs::remove_file(&self.path).is_ok()
    }

    fn connect(&self) -> Result<Connection> {
        let db = Connection::open(&self.path)?;
        db.busy_timeout(BUSY_TIMEOUT)?;
        db.execute_batch("PRAGMA synchronous = OFF; PRAGMA secure_delete = FAST")?;
        db.execute_batch(SCHEMA)?;
        Ok(db)
    }
}

impl From<CallRecord> for Details {
    fn from(call: CallRecord) -> Self {
        let nanos = |time: Duration| time.as_nanos() as u64;
        let host_call = |it: RecordedHostCall| (it.function, nanos(it.start), nanos(it.duration));
        Self {
            tool: call.tool,
            trigger: call.trigger,
            outcome: call.outcome,
            duration: nanos(call.duration),
            fuel: call.fuel,
            denied: call.denied_capabilities.iter().map(|it| it.name().into()).collect(),
            hosts: call.hosts,
            host_calls: call.host_calls.into_iter().map(host_call).collect(),
            host_call_count: call.host_call_count,
        }
    }
}

/// None for a row that a power loss has garbled.
fn from_row(row: &Row<'_>) -> rusqlite::Result<Option<CallRecord>> {
    let (time, user, plugin, details): (_, String, _, String) = row.try_into()?;
    let host_call = |(function, start, duration)| RecordedHostCall {
        function,
        start: Duration::from_nanos(start),
        duration: Duration::from_nanos(duration),
    };
    Ok(serde_json::from_str(&details).ok().map(|details: Details| CallRecord {
        time: system_time(time),
        user: (!user.is_empty()).then(|| UserId::from_stored(&user)),
        plugin,
        tool: details.tool,
        trigger: details.trigger,
        outcome: details.outcome,
        duration: Duration::from_nanos(details.duration),
        fuel: details.fuel,
        denied_capabilities: details.denied.iter().filter_map(|name| name.parse().ok()).collect(),
        hosts: details.hosts,
        host_calls: details.host_calls.into_iter().map(host_call).collect(),
        host_call_count: details.host_call_count,
    }))
}
