//! The events that a listener can ask for again: outcomes, reminders and notifications.

use chattree_wit::host::reminders::Reminder;
use rusqlite::{Connection, Params, Row, params};

use super::{Result, Store, StoredOutcome, Writer};
use crate::PluginId;

/// An outcome may have 256 KiB.
const READ_AT_ONCE: usize = 16;

pub(crate) enum LoggedEvent {
    Outcome(StoredOutcome),
    Reminder { id: String, title: String },
    Notification { plugin: PluginId, id: u32, title: String, body: String },
    Withdrawal { plugin: PluginId, id: u32 },
}

impl Store {
    /// 0 before the first.
    pub(crate) fn last_event_id(&self) -> Result<u64> {
        const SELECT: &str =
            "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'events'";
        self.read(|db| Ok(db.prepare_cached(SELECT)?.query_row([], |row| row.get(0))?))
    }

    /// The first few events after the id `after`, up to the id `until`.
    pub(crate) fn events_between(&self, after: u64, until: u64) -> Result<Vec<(u64, LoggedEvent)>> {
        let select = format!(
            "SELECT {}, events.id AS number, kind, events.plugin AS sender, item, title, body
             FROM events LEFT JOIN outcomes ON outcomes.id = outcome
             WHERE events.id > ? AND events.id <= ? ORDER BY events.id LIMIT {READ_AT_ONCE}",
            StoredOutcome::COLUMNS
        );
        self.read(|db| {
            let mut query = db.prepare_cached(&select)?;
            let events =
                query.query_map([after, until], |row| Ok((row.get("number")?, event(row)?)))?;
            Ok(events.collect::<Result<_, _>>()?)
        })
    }
}

impl Writer<'_> {
    /// Gives the id of each one's event.
    pub(crate) fn log_reminders(self, due: &[Reminder]) -> Result<Vec<u64>> {
        const INSERT: &str = "INSERT INTO events(kind, item, title) VALUES('reminder', ?, ?)";
        let store = self.store;
        self.commit_and_signal(|db| {
            due.iter().map(|it| log(store, db, INSERT, [&it.id, &it.title])).collect()
        })
    }
}

pub(super) fn log_outcome(store: &Store, db: &Connection, outcome: i64) -> Result<u64> {
    log(store, db, "INSERT INTO events(kind, outcome) VALUES('outcome', ?)", [outcome])
}

pub(super) fn log_notification(
    store: &Store,
    db: &Connection,
    (plugin, id): (&PluginId, u32),
    (title, body): (&str, &str),
) -> Result<u64> {
    const INSERT: &str =
        "INSERT INTO events(kind, plugin, item, title, body) VALUES('notification', ?, ?, ?, ?)";
    log(store, db, INSERT, params![plugin, id, title, body])
}

pub(super) fn log_withdrawal(
    store: &Store,
    db: &Connection,
    (plugin, id): (&PluginId, u32),
) -> Result<u64> {
    const INSERT: &str = "INSERT INTO events(kind, plugin, item) VALUES('withdrawal', ?, ?)";
    log(store, db, INSERT, params![plugin, id])
}

fn log(store: &Store, db: &Connection, insert: &str, values: impl Params) -> Result<u64> {
    let id = db.prepare_cached(insert)?.insert(values)?;
    db.prepare_cached("DELETE FROM events WHERE id <= ?")?
        .execute([id - i64::from(store.max_events)])?;
    Ok(id.cast_unsigned())
}

fn event(row: &Row<'_>) -> rusqlite::Result<LoggedEvent> {
    Ok(match row.get_ref("kind")?.as_str()? {
        "outcome" => LoggedEvent::Outcome(StoredOutcome::from_row(row)?),
        "reminder" => LoggedEvent::Reminder { id: row.get("item")?, title: row.get("title")? },
        "notification" => LoggedEvent::Notification {
            plugin: row.get("sender")?,
            id: row.get("item")?,
            title: row.get("title")?,
            body: row.get("body")?,
        },
        _ => LoggedEvent::Withdrawal { plugin: row.get("sender")?, id: row.get("item")? },
    })
}
