//! An extension's timed messages. They follow the scheduler's rules, but live in memory.

use chattree_wit::host::cron::CronTiming;
use chattree_wit::host::scheduler::Timing;

use super::{Dependencies, Result, Service, Timetable, bind};
use crate::base::check;
use crate::base::text::quoted;
use crate::limits::SchedulerLimits;
use crate::registrations::CronJob;
use crate::{Caller, Clock, ServiceError};

bind!(cron {
    async fn schedule(message: String, timing: CronTiming) -> Result<String> = [CronSchedule];
    async fn cancel(job_id: String) -> Result<()> = [CronSchedule];
});

pub(crate) struct Cron {
    clock: Clock,
    timetable: Timetable,
    limits: SchedulerLimits,
}

impl Service for Cron {
    fn new(dependencies: &Dependencies) -> Self {
        Self {
            clock: dependencies.clock.clone(),
            timetable: dependencies.timetable(),
            limits: dependencies.limits.scheduler,
        }
    }
}

impl Cron {
    async fn schedule(
        &self,
        caller: &Caller,
        message: String,
        timing: CronTiming,
    ) -> Result<String> {
        check::not_blank("a job's message", &message)?;
        check::bytes("a job's message", message.len(), self.limits.payload_bytes)?;
        let now = self.clock.millis();
        let timing = match timing {
            CronTiming::At(time) => Timing::At(time),
            CronTiming::DelaySeconds(seconds) => Timing::At(now + i64::from(seconds) * 1000),
            CronTiming::EverySeconds(seconds) => Timing::Every(u64::from(seconds) * 1000),
            CronTiming::Cron(expression) => Timing::Cron(expression),
        };
        let (next_run, depth) =
            self.timetable.first_in_chain(&timing, now, caller.context().depth)?;
        let registrations = caller.registrations()?;
        let id = registrations.add("", |items| {
            check::room_for_one("cron jobs", items.jobs.len(), self.limits.tasks)?;
            let id = format!("plugin:{}:{}", caller.plugin_id(), items.jobs_made);
            items.jobs_made += 1;
            items.jobs.push(CronJob {
                id: id.clone(),
                message,
                timing,
                next_run,
                planned_at: now,
                depth,
                needs_leader: !registrations.is_committed(),
            });
            Ok(id)
        })?;
        registrations.mailbox.wake.notify_one();
        Ok(id)
    }

    async fn cancel(&self, caller: &Caller, job_id: String) -> Result<()> {
        let jobs = &mut caller.registrations()?.items.lock().jobs;
        let index = jobs.iter().position(|job| job.id == job_id);
        let index = index.ok_or_else(|| {
            ServiceError::NotFound(format!(
                "this extension has no job {}; one that ran once is gone",
                quoted(&job_id)
            ))
        })?;
        jobs.remove(index);
        Ok(())
    }
}
