//! The journal: the calls that tasks and webhooks are still to get, and what came of the last ones.
//!
//! A row stays until its call succeeds or runs out of attempts, so delivery is at least once.

use chattree_wit::host::types::Event;
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::{Result, Store, TaskOrigin, Writer, events};
use crate::base::CapabilitySet;
use crate::{Capability, PluginId};

#[derive(Clone)]
pub(crate) struct Delivery {
    pub(crate) plugin: PluginId,
    /// None for an extension's listeners, or where nothing takes the event.
    pub(crate) tool: Option<String>,
    pub(crate) task: Option<String>,
    pub(crate) event: Event,
    pub(crate) origin: TaskOrigin,
}

/// A delivery that is being made.
pub(crate) struct Attempt {
    row: i64,
    /// Counts from 1.
    pub(crate) number: u32,
    pub(crate) delivery: Delivery,
}

/// How an attempt ended.
pub(crate) struct StoredOutcome {
    pub(crate) plugin: PluginId,
    pub(crate) topic: String,
    pub(crate) task: Option<String>,
    pub(crate) session: String,
    pub(crate) time: i64,
    pub(crate) attempt: u32,
    pub(crate) will_retry: bool,
    /// JSON.
    pub(crate) result: String,
}

impl StoredOutcome {
    pub(super) const COLUMNS: &str =
        "outcomes.plugin, topic, task, session, time, attempt, will_retry, result";

    /// From a row that starts with [`Self::COLUMNS`].
    pub(super) fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        let (plugin, topic, task, session, time, attempt, will_retry, result) = row.try_into()?;
        Ok(Self { plugin, topic, task, session, time, attempt, will_retry, result })
    }
}

impl Store {
    /// The enabled plugins that have a delivery due.
    pub(crate) fn plugins_with_due_deliveries(&self, now: i64) -> Result<Vec<PluginId>> {
        const SELECT: &str =
            "SELECT plugin FROM (SELECT DISTINCT plugin FROM deliveries WHERE due <= ?)
             CROSS JOIN plugins ON plugins.id = plugin WHERE enabled ORDER BY plugin";
        self.read(|db| {
            let mut query = db.prepare_cached(SELECT)?;
            Ok(query.query_map([now], |row| row.get(0))?.collect::<Result<_, _>>()?)
        })
    }

    /// Whether the plugin is enabled and has a delivery due.
    pub(crate) fn has_due_delivery(&self, plugin: &PluginId, now: i64) -> Result<bool> {
        const SELECT: &str = "SELECT 1 FROM deliveries JOIN plugins ON plugins.id = plugin
                              WHERE plugin = ? AND enabled AND due <= ?";
        self.read(|db| Ok(db.prepare_cached(SELECT)?.exists(params![plugin, now])?))
    }

    pub(crate) fn has_delivery_due_after(&self, time: i64) -> Result<bool> {
        self.read(|db| {
            Ok(db.prepare_cached("SELECT 1 FROM deliveries WHERE due > ?")?.exists([time])?)
        })
    }

    /// The last `limit` outcomes of one plugin or of all, oldest first.
    pub(crate) fn outcomes(
        &self,
        plugin: Option<&PluginId>,
        limit: usize,
    ) -> Result<Vec<StoredOutcome>> {
        let select = format!(
            "SELECT {} FROM (SELECT * FROM outcomes WHERE ?1 IS NULL OR plugin = ?1 ORDER BY id DESC LIMIT ?2)
             AS outcomes ORDER BY id",
            StoredOutcome::COLUMNS
        );
        let limit = i64::try_from(limit).unwrap_or(i64::MAX);
        self.read(|db| {
            let mut query = db.prepare(&select)?;
            let rows = query.query_map(params![plugin, limit], StoredOutcome::from_row)?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }
}

impl Writer<'_> {
    /// Takes a plugin's oldest due delivery. The attempt counts from here, so that a call that brings
    /// the process down is not repeated for ever.
    pub(crate) fn begin_delivery(self, plugin: &PluginId, now: i64) -> Result<Option<Attempt>> {
        self.commit(|db| {
            let mut update = db.prepare_cached(
                "UPDATE deliveries SET attempts = attempts + 1
                 WHERE id = (SELECT min(id) FROM deliveries WHERE plugin = ? AND due <= ?)
                 RETURNING id, attempts, tool, task, event, topic, source, time, data, depth, session",
            )?;
            let attempt = update.query_row(params![plugin, now], |row| {
                let event = Event {
                    id: row.get(4)?,
                    topic: row.get(5)?,
                    source: row.get(6)?,
                    time: row.get(7)?,
                    data: row.get(8)?,
                };
                let delivery = Delivery {
                    plugin: plugin.clone(),
                    tool: row.get(2)?,
                    task: row.get(3)?,
                    event,
                    origin: TaskOrigin { depth: row.get(9)?, session: row.get(10)? },
                };
                Ok(Attempt { row: row.get(0)?, number: row.get(1)?, delivery })
            });
            Ok(attempt.optional()?)
        })
    }

    /// Makes every delivery that is due later than `time` due at once.
    pub(crate) fn bring_deliveries_forward(self, time: i64) -> Result<()> {
        self.commit_and_signal(|db| {
            Ok(db.execute("UPDATE deliveries SET due = 0 WHERE due > ?", [time]).map(drop)?)
        })
    }

    /// Removes a delivery that has no outcome to keep.
    pub(crate) fn remove_delivery(self, attempt: &Attempt) -> Result<()> {
        self.commit(|db| remove(db, attempt))
    }

    /// Removes the delivery or puts it off until `retry_at`, and keeps its outcome among the
    /// plugin's last `max_outcomes`. Says whether it will be retried: one that was withdrawn during
    /// its call is not. Also gives the outcome's id among the events.
    pub(crate) fn finish_delivery(
        self,
        attempt: &Attempt,
        outcome: &StoredOutcome,
        retry_at: i64,
        max_outcomes: usize,
    ) -> Result<(bool, Option<u64>)> {
        let StoredOutcome { plugin, topic, task, session, time, attempt: number, result, .. } =
            outcome;
        let store = self.store;
        self.commit_and_signal(|db| {
            let postpone = "UPDATE deliveries SET due = ? WHERE id = ?";
            let will_retry = outcome.will_retry && db.execute(postpone, [retry_at, attempt.row])? > 0;
            if !will_retry {
                remove(db, attempt)?;
            }
            // The plugin may have been uninstalled while it ran.
            let inserted = db.execute(
                "INSERT INTO outcomes(plugin, topic, task, session, time, attempt, will_retry, result)
                 SELECT id, ?2, ?3, ?4, ?5, ?6, ?7, ?8 FROM plugins WHERE id = ?1",
                params![plugin, topic, task, session, time, number, will_retry, result],
            )?;
            let log = || events::log_outcome(store, db, db.last_insert_rowid());
            let event = (inserted > 0).then(log).transpose()?;
            db.execute(
                "DELETE FROM outcomes WHERE plugin = ?1
                 AND id <= (SELECT id FROM outcomes WHERE plugin = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)",
                params![plugin, max_outcomes],
            )?;
            Ok((will_retry, event))
        })
    }
}

pub(super) fn count(db: &Connection, plugin: &PluginId) -> Result<usize> {
    Ok(db
        .prepare_cached("SELECT count(*) FROM deliveries WHERE plugin = ?")?
        .query_row([plugin], |row| row.get(0))?)
}

/// It is due at once, also if the clock is then set back.
pub(super) fn add(db: &Connection, delivery: &Delivery) -> Result<()> {
    let Delivery { plugin, tool, task, event, origin } = delivery;
    db.prepare_cached(
        "INSERT INTO deliveries(plugin, tool, task, event, topic, source, time, data, depth, session, due) VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
    )?
    .execute(params![plugin, tool, task, event.id, event.topic, event.source, event.time, event.data, origin.depth, origin.session])?;
    Ok(())
}

/// Whether a firing of a task with this very `data` has yet to be attempted.
pub(super) fn is_waiting(
    db: &Connection,
    plugin: &PluginId,
    task: &str,
    data: &str,
) -> Result<bool> {
    let sql =
        "SELECT 1 FROM deliveries WHERE plugin = ? AND task = ? AND attempts = 0 AND data = ?";
    Ok(db.prepare_cached(sql)?.exists(params![plugin, task, data])?)
}

/// The first delivery that is due later than `after`.
pub(super) fn next_due(db: &Connection, after: i64) -> Result<Option<i64>> {
    let sql = "SELECT due FROM deliveries CROSS JOIN plugins ON plugins.id = plugin
               WHERE enabled AND due > ? ORDER BY due LIMIT 1";
    Ok(db.prepare_cached(sql)?.query_row([after], |row| row.get(0)).optional()?)
}

fn remove(db: &Connection, attempt: &Attempt) -> Result<()> {
    Ok(db.execute("DELETE FROM deliveries WHERE id = ?", [attempt.row]).map(drop)?)
}

/// Drops the firings of a task that have not been made yet.
pub(super) fn withdraw_task(db: &Connection, plugin: &PluginId, task: &str) -> Result<bool> {
    Ok(db.execute("DELETE FROM deliveries WHERE plugin = ? AND task = ?", params![plugin, task])?
        > 0)
}

/// Ends the background work that needs a capability that the plugin has `lost`.
pub(super) fn end_work_needing(
    db: &Connection,
    plugin: &PluginId,
    lost: CapabilitySet,
) -> Result<()> {
    if lost.contains(Capability::SchedulerTask) {
        db.execute("DELETE FROM tasks WHERE plugin = ?", [plugin])?;
        db.execute("DELETE FROM deliveries WHERE plugin = ? AND task IS NOT NULL", [plugin])?;
    }
    if lost.contains(Capability::NetworkWebhookInbound) {
        db.execute("DELETE FROM deliveries WHERE plugin = ? AND task IS NULL", [plugin])?;
    }
    Ok(())
}
