//! Makes the record of one call, however that ends.

use std::time::{Duration, Instant};

use chattree_wit::host::calls::Trigger;
use chattree_wit::host::core::LogLevel;

use super::{Executor, Job};
use crate::{CallRecord, Caller, Error, Output, Result};

/// Hands its record in when it is dropped. Until [`Self::end`], the call counts as cancelled.
pub(super) struct Recording<'a> {
    executor: &'a Executor,
    start: Instant,
    /// None if calls are neither recorded nor watched.
    record: Option<CallRecord>,
    /// A call that handles a device notification leaves nothing on the disk.
    is_kept: bool,
    caller: Option<Caller>,
}

impl Executor {
    pub(super) fn begin_recording(&self, job: &Job) -> Recording<'_> {
        let record = self.calls.is_used().then(|| CallRecord {
            time: self.store.clock().time(),
            user: self.user.clone(),
            plugin: job.plugin.id.clone(),
            tool: job.names().1.to_owned(),
            trigger: match job.trigger {
                Trigger::Text(_) | Trigger::Arguments(_) => "request",
                Trigger::Task(_) => "task",
                Trigger::Event(_) => "event",
                Trigger::Installed | Trigger::Updated(_) => "lifecycle",
            }
            .into(),
            outcome: "cancelled".into(),
            duration: Duration::ZERO,
            fuel: 0,
            denied_capabilities: Vec::new(),
            hosts: Vec::new(),
            host_calls: Vec::new(),
            host_call_count: 0,
        });
        let is_kept = !job.context.ephemeral;
        Recording { executor: self, start: Instant::now(), record, is_kept, caller: None }
    }

    /// Its author may have only the log to go by, as when a task crashes at night.
    #[cold]
    pub(super) fn log_crash(&self, caller: &Caller, error: &Error) {
        // The guest's last words could quote a restricted session.
        let message = match caller.session().is_restricted() {
            true => format!("the call was stopped: {} in a private call", error.kind().code()),
            false => format!("the call was stopped: {error}"),
        };
        self.services.logs.write(caller, LogLevel::Error, &message, &[]);
    }
}

impl Recording<'_> {
    pub(super) fn follow(&mut self, caller: &Caller) {
        self.caller = self.record.is_some().then(|| caller.clone());
    }

    pub(super) fn end(mut self, result: &Result<Output>) {
        if let Some(record) = &mut self.record {
            record.outcome =
                result.as_ref().map_or_else(|error| error.kind().code(), |_| "ok").into();
        }
    }
}

impl Drop for Recording<'_> {
    fn drop(&mut self) {
        let Some(mut record) = self.record.take() else { return };
        record.duration = self.start.elapsed();
        if let Some(caller) = &self.caller {
            record.denied_capabilities = caller.denied().to_vec();
            caller.activity().move_into(&mut record, self.start);
        }
        self.executor.calls.show_to_watchers(&record);
        if self.is_kept {
            self.executor.calls.keep(record);
        }
    }
}
