//! The result of a background call.

use std::time::SystemTime;

use serde_json::Value;

use crate::base::clock::system_time;
use crate::base::{DataForm, text};
use crate::store::StoredOutcome;
use crate::{Capability, Content, Error, Json, Output, PluginId, Result};

/// The end of one attempt at a task or an event.
///
/// A stored outcome's result is the JSON of [`Output::to_json`] or [`Error::to_json`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome<R = Result<Output>> {
    /// The plugin that was called.
    pub plugin: PluginId,
    /// The event's type; `scheduler.trigger` for a task.
    pub topic: String,
    /// The task's id, if it was one.
    pub task: Option<String>,
    /// The id of the conversation in which the task was scheduled, or empty.
    pub session: String,
    /// When the call ended.
    pub time: SystemTime,
    /// Counts from 1.
    pub attempt: u32,
    /// It failed, and will be tried again.
    pub will_retry: bool,
    /// What the plugin answered.
    pub result: R,
}

impl<R> Outcome<R> {
    pub(crate) fn map<S>(self, change: impl FnOnce(R) -> S) -> Outcome<S> {
        let Self { plugin, topic, task, session, time, attempt, will_retry, result } = self;
        Outcome { plugin, topic, task, session, time, attempt, will_retry, result: change(result) }
    }
}

#[doc(hidden)]
impl From<StoredOutcome> for Outcome<Json> {
    fn from(stored: StoredOutcome) -> Self {
        let StoredOutcome { plugin, topic, task, session, time, attempt, will_retry, result } =
            stored;
        let result = result.parse().unwrap_or_else(|_| Json::from(&Value::Null));
        Self { plugin, topic, task, session, time: system_time(time), attempt, will_retry, result }
    }
}

impl Outcome {
    pub(crate) fn in_form(self, form: DataForm) -> Self {
        self.map(|result| form.apply(result?))
    }

    pub(crate) fn all_in_form(outcomes: Vec<Self>, form: DataForm) -> Vec<Self> {
        outcomes.into_iter().map(|outcome| outcome.in_form(form)).collect()
    }

    /// About how much memory its result takes.
    pub(crate) fn bytes(&self) -> usize {
        self.result.as_ref().map_or_else(text::debug_len, Output::bytes)
    }

    /// What the plugin was denied during the call, whether that failed or not.
    pub fn denied_capabilities(&self) -> &[Capability] {
        self.result.as_ref().map_or_else(Error::denied_capabilities, |it| &it.denied_capabilities)
    }

    /// The result as it is stored.
    pub fn result_json(&self) -> Value {
        self.result.as_ref().map_or_else(Error::to_json, Output::to_json)
    }
}

/// Collects outcomes for a caller that gets them all at once, within a number of bytes.
pub(crate) struct OutcomeList {
    pub(crate) outcomes: Vec<Outcome>,
    bytes_left: usize,
}

impl OutcomeList {
    /// What is kept of each result that no longer fits.
    const START_BYTES: usize = 1024;

    pub(crate) fn new(max_bytes: usize) -> Self {
        Self { outcomes: Vec::new(), bytes_left: max_bytes }
    }

    pub(crate) fn push(&mut self, mut outcome: Outcome) {
        let bytes = outcome.bytes();
        match (self.bytes_left.checked_sub(bytes), &mut outcome.result) {
            (Some(left), _) => self.bytes_left = left,
            (None, Ok(output)) if bytes > Self::START_BYTES => {
                let start = text::prefix(&output.text(), Self::START_BYTES).to_owned();
                output.content =
                    Content::Text(start + "… (cut short, past limits.events.queued_bytes)");
            }
            (None, _) => {}
        }
        self.outcomes.push(outcome);
    }
}
