//! The home's reminders.

use chattree_wit::host::reminders::Reminder;
use rusqlite::{Connection, Params, params};

use super::{Result, Store, Writer};
use crate::PluginId;
use crate::base::random;

const COLUMNS: &str = "id, title, scheduled, completed";

impl Store {
    /// Pending ones first, each group soonest first and then those without a time.
    pub(crate) fn reminders(&self, pending_only: bool, limit: usize) -> Result<Vec<Reminder>> {
        let clauses =
            "WHERE completed <= ? ORDER BY completed, scheduled IS NULL, scheduled, number LIMIT ?";
        self.select_reminders(clauses, params![!pending_only, limit])
    }

    pub(crate) fn reminder(&self, id: &str) -> Result<Option<Reminder>> {
        Ok(self.select_reminders("WHERE id = ?", [id])?.pop())
    }

    pub(crate) fn count_reminders_by(&self, creator: &PluginId) -> Result<usize> {
        const COUNT: &str = "SELECT count(*) FROM reminders WHERE creator = ?";
        self.read(|db| Ok(db.prepare_cached(COUNT)?.query_row([creator], |row| row.get(0))?))
    }

    /// The time of the first reminder that has yet to be raised.
    pub(crate) fn next_reminder(&self) -> Result<Option<i64>> {
        const NEXT: &str = "SELECT min(scheduled) FROM reminders INDEXED BY reminders_to_raise
                            WHERE completed = 0 AND raised = 0";
        self.read(|db| Ok(db.prepare_cached(NEXT)?.query_row([], |row| row.get(0))?))
    }

    fn select_reminders(&self, clauses: &str, values: impl Params) -> Result<Vec<Reminder>> {
        self.read(|db| rows(db, &format!("SELECT {COLUMNS} FROM reminders {clauses}"), values))
    }
}

impl Writer<'_> {
    pub(crate) fn create_reminder(
        self,
        creator: &PluginId,
        title: String,
        scheduled_at: Option<i64>,
    ) -> Result<Reminder> {
        let id = random::id("rem_");
        let insert = "INSERT INTO reminders(id, creator, title, scheduled) VALUES(?, ?, ?, ?)";
        self.metered().change_reminders(insert, params![id, creator, title, scheduled_at])?;
        Ok(Reminder { id, title, scheduled_at, completed: false })
    }

    /// A reminder that gets another time is raised again.
    pub(crate) fn update_reminder(
        self,
        id: &str,
        title: Option<String>,
        scheduled_at: Option<i64>,
    ) -> Result<Option<Reminder>> {
        let update =
            "UPDATE reminders SET title = coalesce(?2, title), scheduled = coalesce(?3, scheduled),
                      raised = raised AND coalesce(?3, scheduled) IS scheduled WHERE id = ?1";
        Ok(self.metered().change_reminders(update, params![id, title, scheduled_at])?.pop())
    }

    pub(crate) fn complete_reminder(self, id: &str) -> Result<Option<Reminder>> {
        Ok(self.change_reminders("UPDATE reminders SET completed = 1 WHERE id = ?", [id])?.pop())
    }

    /// Says whether there was one.
    pub(crate) fn delete_reminder(self, id: &str) -> Result<bool> {
        Ok(!self.change_reminders("DELETE FROM reminders WHERE id = ?", [id])?.is_empty())
    }

    /// Marks the reminders that are due as raised, and gives them, soonest first.
    pub(crate) fn take_due_reminders(self, now: i64) -> Result<Vec<Reminder>> {
        let take = "UPDATE reminders INDEXED BY reminders_to_raise SET raised = 1
                    WHERE completed = 0 AND raised = 0 AND scheduled <= ?";
        let mut due = self.change_reminders(take, [now])?;
        due.sort_by_key(|reminder| reminder.scheduled_at);
        Ok(due)
    }

    /// Runs a statement, and gives the reminders that it touched.
    fn change_reminders(self, statement: &str, values: impl Params) -> Result<Vec<Reminder>> {
        self.commit(|db| rows(db, &format!("{statement} RETURNING {COLUMNS}"), values))
    }
}

fn rows(db: &Connection, sql: &str, values: impl Params) -> Result<Vec<Reminder>> {
    let mut statement = db.prepare_cached(sql)?;
    let reminders = statement.query_map(values, |row| {
        let (id, title, scheduled_at, completed) = row.try_into()?;
        Ok(Reminder { id, title, scheduled_at, completed })
    })?;
    Ok(reminders.collect::<Result<_, _>>()?)
}
