//! Background work that happens only when it is asked for.

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use super::{BackgroundWork, forwarding};
use crate::base::DataForm;
use crate::base::clock::system_time;
use crate::base::feed::{Received, Receiver};
use crate::events::TransientEvent;
use crate::{Error, ErrorKind, Outcome, Result};

/// Does the work of [`Host::start`](crate::Host::start) one step at a time, so that a test with a
/// manual [`Clock`](crate::Clock) knows when all that was due has happened.
pub struct Stepper {
    work: Arc<BackgroundWork>,
    transient_events: Receiver<TransientEvent>,
    form: DataForm,
    _leadership: Box<dyn Send + Sync>,
}

impl BackgroundWork {
    pub(crate) fn stepper(self: &Arc<Self>, form: DataForm) -> Result<Stepper> {
        let lock = self.store.try_lock_leader()?.ok_or_else(|| {
            let message = "this home's background work is running already; stop that first";
            Error::new(ErrorKind::Conflict, message)
        })?;
        Ok(Stepper {
            work: self.clone(),
            transient_events: self.relay.subscribe(),
            form,
            _leadership: Box::new((self.extensions.become_leader(), lock)),
        })
    }
}

impl Stepper {
    /// Does all that is due at the clock's time, and all that this leads to. Gives the outcomes of
    /// the calls that it made, in order.
    pub async fn catch_up(&mut self) -> Result<Vec<Outcome>> {
        let (work, mut outcomes) = (&self.work, Vec::new());
        work.plugins.settle_extensions().await?;
        // The depth limit ends chains of work that is due at once, so this many rounds are enough.
        // The bound stops a stream of outside events from keeping the loop going.
        for _ in 0..=2 * usize::from(work.services.limits.events.depth) + 2 {
            let known = outcomes.len();
            while let Some(received) = self.transient_events.try_next() {
                match received {
                    Received::Item(transient) => {
                        for plugin in forwarding::consumers(work, &transient) {
                            outcomes.extend(work.forward(plugin, &transient).await);
                        }
                    }
                    Received::Missed(count) => forwarding::warn_of_lag(count),
                }
            }
            outcomes.extend(work.run_due().await?);
            work.plugins.settle_extensions().await?;
            // An extension's listener may have scheduled something for right now.
            let overdue = work.store.due_tasks(work.clock.millis())?;
            if outcomes.len() == known && self.transient_events.is_empty() && overdue.is_empty() {
                break;
            }
        }
        Ok(Outcome::all_in_form(outcomes, self.form))
    }

    /// The next time after the clock's at which a task, a retry, a reminder or a cron job is due.
    pub async fn next_due(&self) -> Result<Option<SystemTime>> {
        let now = self.work.clock.millis();
        let mut times = Vec::from_iter(self.work.next_work(now).await?);
        for registrations in self.work.extensions.directory.all() {
            let items = registrations.items.lock();
            times.extend(items.jobs.iter().map(|job| job.next_run));
            times.extend(items.channels.iter().filter_map(|channel| channel.review_at));
        }
        Ok(times.into_iter().filter(|time| *time > now).min().map(system_time))
    }
}

impl fmt::Debug for Stepper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stepper").field("home", &self.work.store.home()).finish_non_exhaustive()
    }
}
