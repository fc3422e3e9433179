//! Scheduled tasks, and how a firing becomes deliveries.

use chattree_wit::host::scheduler::{Task, Timing};
use chattree_wit::host::types::Event;
use rusqlite::{Connection, OptionalExtension, Params, Row, params};

use super::{Delivery, Result, Store, Writer, deliveries};
use crate::PluginId;
use crate::base::check;

pub(crate) struct StoredTask {
    pub(crate) plugin: PluginId,
    pub(crate) task: Task,
    origin: TaskOrigin,
}

/// Where a task comes from.
#[derive(Clone, Default)]
pub(crate) struct TaskOrigin {
    /// How many background calls in a row led to it.
    pub(crate) depth: u8,
    /// The id of the conversation, or empty.
    pub(crate) session: String,
}

/// One run of a task: its event, and a delivery for each of `tools`.
pub(crate) struct Firing {
    pub(crate) event: Event,
    pub(crate) tools: Vec<Option<String>>,
}

/// What to do about a task that is due.
pub(crate) struct ScheduledRun {
    pub(crate) firing: Option<Firing>,
    /// None removes the task.
    pub(crate) next_run: Option<i64>,
}

/// What became of a request to run a task now.
pub(crate) enum ManualRun {
    Queued,
    NoSuchTask,
    JournalFull,
}

impl Store {
    /// The tasks of one plugin or of all, soonest first.
    pub(crate) fn tasks(&self, plugin: Option<&PluginId>) -> Result<Vec<StoredTask>> {
        self.read(|db| match plugin {
            Some(plugin) => select(db, "plugin = ?", [plugin]),
            None => select(db, "true", []),
        })
    }

    pub(crate) fn task(&self, plugin: &PluginId, id: &str) -> Result<Option<Task>> {
        Ok(self.read(|db| find(db, plugin, id))?.map(|stored| stored.task))
    }

    /// The plugin and the id of each task that is due, soonest first. A disabled plugin's are left out.
    pub(crate) fn due_tasks(&self, now: i64) -> Result<Vec<(PluginId, String)>> {
        self.task_names("enabled AND next_run <= ? ORDER BY next_run, tasks.id", now)
    }

    /// As [`Self::due_tasks`], for those that were scheduled or last ran later than `time`.
    pub(crate) fn tasks_planned_after(&self, time: i64) -> Result<Vec<(PluginId, String)>> {
        self.task_names("coalesce(last_run, created) > ?", time)
    }

    fn task_names(&self, condition: &str, time: i64) -> Result<Vec<(PluginId, String)>> {
        let sql = format!(
            "SELECT plugin, tasks.id FROM tasks CROSS JOIN plugins ON plugins.id = plugin WHERE {condition}"
        );
        self.read(|db| {
            Ok(db
                .prepare_cached(&sql)?
                .query_map([time], |row| row.try_into())?
                .collect::<Result<_, _>>()?)
        })
    }

    /// The first time later than `after` at which a task or a delivery is due.
    pub(crate) fn next_due(&self, after: i64) -> Result<Option<i64>> {
        const NEXT_RUN: &str =
            "SELECT next_run FROM tasks CROSS JOIN plugins ON plugins.id = plugin
                                WHERE enabled AND next_run > ? ORDER BY next_run LIMIT 1";
        self.read(|db| {
            let task: Option<i64> =
                db.prepare_cached(NEXT_RUN)?.query_row([after], |row| row.get(0)).optional()?;
            Ok(task.into_iter().chain(deliveries::next_due(db, after)?).min())
        })
    }
}

impl Writer<'_> {
    /// Adds a task, or replaces the one with its id.
    pub(crate) fn schedule_task(
        self,
        plugin: &PluginId,
        task: &Task,
        origin: &TaskOrigin,
        max_tasks: usize,
    ) -> Result<()> {
        const OTHERS: &str = "SELECT count(*) FROM tasks WHERE plugin = ? AND id != ?";
        self.metered().commit_and_signal(|db| {
            let others = db.query_row(OTHERS, params![plugin, task.id], |row| row.get(0))?;
            check::room_for_one("tasks", others, max_tasks)?;
            put(db, plugin, task, origin)
        })
    }

    /// Removes a task and its firings that are still pending, and says whether there were any.
    pub(crate) fn cancel_task(self, plugin: &PluginId, id: &str) -> Result<bool> {
        self.commit_and_signal(|db| {
            Ok(remove(db, plugin, id)? | deliveries::withdraw_task(db, plugin, id)?)
        })
    }

    /// Gives a task another next run and moves its dates back to `latest`, unless it has changed.
    pub(crate) fn replan_task(
        self,
        plugin: &PluginId,
        task: &Task,
        next_run: i64,
        latest: i64,
    ) -> Result<()> {
        self.commit_and_signal(|db| {
            let Some(stored) = find(db, plugin, &task.id)?.filter(|it| it.task == *task) else {
                return Ok(());
            };
            let (created_at, last_run) =
                (task.created_at.min(latest), task.last_run.map(|it| it.min(latest)));
            put(db, plugin, &Task { next_run, created_at, last_run, ..stored.task }, &stored.origin)
        })
    }

    /// Unless the task has changed since `run` was planned, journals its firing and moves it on. Both
    /// happen in one transaction, so it fires in one process. With a full journal, it stays due.
    pub(crate) fn fire_due_task(
        self,
        plugin: &PluginId,
        task: &Task,
        ScheduledRun { firing, next_run }: ScheduledRun,
        now: i64,
        max_pending: usize,
    ) -> Result<()> {
        let (store, id) = (self.store, task.id.as_str());
        let has_fired = self.commit(|db| {
            let Some(stored) = find(db, plugin, id)?.filter(|it| it.task == *task) else {
                return Ok(false);
            };
            let last_run = if firing.is_some() { Some(now) } else { task.last_run };
            if let Some(firing) = firing
                && !journal(db, &stored, firing, max_pending)?
            {
                return Ok(false);
            }
            match next_run {
                Some(next_run) => {
                    let origin = TaskOrigin { depth: 0, ..stored.origin };
                    put(db, plugin, &Task { next_run, last_run, ..stored.task }, &origin)?
                }
                None => _ = remove(db, plugin, id)?,
            }
            Ok(true)
        })?;
        if has_fired {
            // Another process takes the delivery over if this one dies.
            store.signal.raise();
        }
        Ok(())
    }

    /// Journals a firing, and leaves the task's schedule as it is.
    pub(crate) fn fire_task_now(
        self,
        plugin: &PluginId,
        id: &str,
        now: i64,
        max_pending: usize,
        firing: impl FnOnce(&Task) -> crate::Result<Firing>,
    ) -> Result<ManualRun> {
        self.commit_and_signal(|db| {
            let Some(stored) = find(db, plugin, id)? else { return Ok(ManualRun::NoSuchTask) };
            if !journal(db, &stored, firing(&stored.task)?, max_pending)? {
                return Ok(ManualRun::JournalFull);
            }
            put(db, plugin, &Task { last_run: Some(now), ..stored.task }, &stored.origin)?;
            Ok(ManualRun::Queued)
        })
    }
}

/// False if the journal is full.
fn journal(
    db: &Connection,
    StoredTask { plugin, task, origin }: &StoredTask,
    Firing { event, tools }: Firing,
    max_pending: usize,
) -> Result<bool> {
    // Runs that a slow plugin has not got to collapse into one, as missed ones do.
    if !matches!(task.timing, Timing::At(_))
        && deliveries::is_waiting(db, plugin, &task.id, &event.data)?
    {
        return Ok(true);
    }
    if deliveries::count(db, plugin)? >= max_pending {
        return Ok(false);
    }
    for tool in tools {
        let (plugin, task) = (plugin.clone(), Some(task.id.clone()));
        deliveries::add(
            db,
            &Delivery { plugin, tool, task, event: event.clone(), origin: origin.clone() },
        )?;
    }
    Ok(true)
}

fn select(db: &Connection, condition: &str, params: impl Params) -> Result<Vec<StoredTask>> {
    let sql = format!(
        "SELECT plugin, tasks.id, target_action, cron, every, at, payload, created, next_run, last_run, depth, session
         FROM tasks JOIN plugins ON plugins.id = plugin WHERE {condition} ORDER BY next_run, tasks.id"
    );
    Ok(db.prepare_cached(&sql)?.query_map(params, from_row)?.collect::<Result<_, _>>()?)
}

fn from_row(row: &Row<'_>) -> rusqlite::Result<StoredTask> {
    let timing = match (row.get(3)?, row.get(4)?) {
        (Some(cron), _) => Timing::Cron(cron),
        (None, Some(every)) => Timing::Every(every),
        (None, None) => Timing::At(row.get(5)?),
    };
    let task = Task {
        id: row.get(1)?,
        target_action: row.get(2)?,
        timing,
        payload: row.get(6)?,
        created_at: row.get(7)?,
        next_run: row.get(8)?,
        last_run: row.get(9)?,
    };
    let origin = TaskOrigin { depth: row.get(10)?, session: row.get(11)? };
    Ok(StoredTask { plugin: row.get(0)?, task, origin })
}

fn find(db: &Connection, plugin: &PluginId, id: &str) -> Result<Option<StoredTask>> {
    Ok(select(db, "plugin = ? AND tasks.id = ?", params![plugin, id])?.pop())
}

fn put(db: &Connection, plugin: &PluginId, task: &Task, origin: &TaskOrigin) -> Result<()> {
    let (cron, every, at) = match &task.timing {
        Timing::Cron(cron) => (Some(cron), None, None),
        Timing::Every(every) => (None, Some(every), None),
        Timing::At(at) => (None, None, Some(at)),
    };
    let Task { id, target_action, payload, created_at, next_run, last_run, .. } = task;
    db.prepare_cached(
        "INSERT OR REPLACE INTO tasks(plugin, id, target_action, cron, every, at, payload, created, next_run, last_run, depth, session)
         VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?
    .execute(params![plugin, id, target_action, cron, every, at, payload, created_at, next_run, last_run, origin.depth, origin.session])?;
    Ok(())
}

fn remove(db: &Connection, plugin: &PluginId, id: &str) -> Result<bool> {
    Ok(db.execute("DELETE FROM tasks WHERE plugin = ? AND id = ?", params![plugin, id])? > 0)
}
