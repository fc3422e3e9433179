//! Moves tasks on as they fall due, and plans them again when the clock turns out to have been ahead.

use chattree_wit::host::scheduler::{Task, Timing};

use super::BackgroundWork;
use super::delivery::LONGEST_RETRY_MS;
use crate::base::clock::LONGEST_STEP_BACK_MS;
use crate::base::off_worker;
use crate::registry::Plugin;
use crate::store::ScheduledRun;
use crate::{Capability, Result};

impl BackgroundWork {
    pub(super) async fn fire_due(&self, now: i64) -> Result<()> {
        self.recover_from_clock(now).await?;
        let max_pending = self.services.limits.events.pending;
        for (plugin, id) in self.store.due_tasks(now)? {
            let Some(plugin) = self.registry.find(&plugin)? else { continue };
            let due = self.store.task(&plugin.id, &id)?.filter(|task| task.next_run <= now);
            let Some(task) = due else { continue };
            // Planned before the write lock is taken, since consumers' filters can be slow.
            let run = match plugin.manifest.event_consumers.is_empty() {
                true => self.plan_run(&plugin, &task, now),
                false => off_worker(|| self.plan_run(&plugin, &task, now)),
            };
            self.store.writer().await?.fire_due_task(&plugin.id, &task, run?, now, max_pending)?;
            // Nothing above waits as a rule, so thousands of tasks would keep the worker.
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    fn plan_run(&self, plugin: &Plugin, task: &Task, now: i64) -> Result<ScheduledRun> {
        // Revoking the capability removes the plugin's tasks, but a call that was already running
        // can still have scheduled this one. It is dropped without firing.
        if !plugin.may_hold(Capability::SchedulerTask) {
            return Ok(ScheduledRun { firing: None, next_run: None });
        }
        // It was brought forward, and then the clock turned out to have been right at first.
        if let Timing::At(time) = task.timing
            && (task.created_at..time).contains(&now)
        {
            return Ok(ScheduledRun { firing: None, next_run: Some(time) });
        }
        Ok(ScheduledRun {
            firing: Some(self.firing(plugin, task, task.next_run)?),
            next_run: self.services.scheduler.timetable.next(&task.timing, task.next_run, now),
        })
    }

    /// Brings forward what was planned under a clock that showed more than a day later than `now`.
    async fn recover_from_clock(&self, now: i64) -> Result<()> {
        let (horizon, timetable) = (now + LONGEST_STEP_BACK_MS, &self.services.scheduler.timetable);
        for (plugin, id) in self.store.tasks_planned_after(horizon)? {
            let Some(task) = self.store.task(&plugin, &id)? else { continue };
            let is_one_shot = matches!(task.timing, Timing::At(_));
            // Running a one-shot by hand leaves its plan as it was.
            let planned_at = task.last_run.filter(|_| !is_one_shot).unwrap_or(task.created_at);
            if planned_at <= horizon {
                continue;
            }
            let next_run = timetable.replan(&task.timing, planned_at, task.next_run, now);
            if next_run < task.next_run || !is_one_shot {
                // A one-shot keeps its dates, for `plan_run` to see if the clock jumps ahead again.
                let latest = if is_one_shot { i64::MAX } else { now };
                self.store.writer().await?.replan_task(&plugin, &task, next_run, latest)?;
                tokio::task::yield_now().await;
            }
        }
        let retry_horizon = horizon + LONGEST_RETRY_MS;
        if self.store.has_delivery_due_after(retry_horizon)? {
            self.store.writer().await?.bring_deliveries_forward(retry_horizon)?;
        }
        Ok(())
    }
}
