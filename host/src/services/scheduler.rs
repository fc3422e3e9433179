//! Background tasks, as their plugin sees them. `background` fires them.

use std::sync::Arc;

use chattree_wit::host::scheduler::{Task, TaskList, TaskRequest};

use super::{Dependencies, Result, Service, Timetable, bind};
use crate::base::text::{self, quoted};
use crate::base::{check, random};
use crate::limits::SchedulerLimits;
use crate::store::{Store, TaskOrigin};
use crate::{Caller, Clock, ServiceError};

bind!(scheduler {
    async fn schedule(request: TaskRequest) -> Result<Task> = [SchedulerTask];
    async fn cancel(id: String) -> Result<bool> = [SchedulerTask];
    async fn list_tasks() -> Result<TaskList> = [SchedulerTask];
    async fn status(id: String) -> Result<Task> = [SchedulerTask];
});

const MAX_NAME_CHARS: usize = 100;
/// A conversation with a longer id is not named in the task's outcomes.
const MAX_SESSION_BYTES: usize = 1024;

pub(crate) struct Scheduler {
    store: Arc<Store>,
    clock: Clock,
    pub(crate) timetable: Timetable,
    limits: SchedulerLimits,
}

impl Service for Scheduler {
    fn new(dependencies: &Dependencies) -> Self {
        let Dependencies { store, clock, limits, .. } = dependencies;
        Self {
            store: store.clone(),
            clock: clock.clone(),
            timetable: dependencies.timetable(),
            limits: limits.scheduler,
        }
    }
}

impl Scheduler {
    async fn schedule(&self, caller: &Caller, request: TaskRequest) -> Result<Task> {
        let TaskRequest { id, target_action, timing, payload } = request;
        let id = id.unwrap_or_else(|| random::id("task_"));
        check::not_blank("a task's id", &id)?;
        check::chars("a task's id", &id, MAX_NAME_CHARS)?;
        if !text::is_name(&target_action.to_ascii_lowercase(), MAX_NAME_CHARS, "_.:-") {
            let message = format!(
                "{} is no target action; give up to {MAX_NAME_CHARS} letters, digits and _ . : -",
                quoted(&target_action)
            );
            return Err(ServiceError::InvalidArgument(message));
        }
        if let Some(payload) = &payload {
            check::bytes("a task's payload", payload.len(), self.limits.payload_bytes)?;
            // A firing's data nests the payload one level deeper, so check it inside an array,
            // where it must still be within the parser's depth limit.
            for text in [payload, &format!("[{payload}]")] {
                check::json("a task's payload", text, usize::MAX)?;
            }
        }
        let now = self.clock.millis();
        let (next_run, depth) =
            self.timetable.first_in_chain(&timing, now, caller.context().depth)?;
        let task =
            Task { id, target_action, timing, payload, created_at: now, next_run, last_run: None };
        let sessions = [caller.session().id(), &caller.context().scheduled_in];
        let session = sessions.into_iter().find(|id| (1..=MAX_SESSION_BYTES).contains(&id.len()));
        let origin = TaskOrigin { depth, session: session.unwrap_or_default().to_owned() };
        let writer = self.store.writer().await?;
        writer.schedule_task(caller.plugin_id(), &task, &origin, self.limits.tasks)?;
        Ok(task)
    }

    async fn cancel(&self, caller: &Caller, id: String) -> Result<bool> {
        Ok(self.store.writer().await?.cancel_task(caller.plugin_id(), &id)?)
    }

    async fn list_tasks(&self, caller: &Caller) -> Result<TaskList> {
        let stored = self.store.tasks(Some(caller.plugin_id()))?;
        let max_allowed = self.limits.tasks.try_into().unwrap_or(u32::MAX);
        Ok(TaskList { tasks: stored.into_iter().map(|stored| stored.task).collect(), max_allowed })
    }

    async fn status(&self, caller: &Caller, id: String) -> Result<Task> {
        self.store.task(caller.plugin_id(), &id)?.ok_or_else(|| {
            ServiceError::NotFound(format!(
                "there is no task {}; a one-shot is gone once it has fired",
                quoted(&id)
            ))
        })
    }
}
