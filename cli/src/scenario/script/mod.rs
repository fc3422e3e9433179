//! Stands in for all that is outside the host. It answers as the scenario says, and keeps a record.

mod ai;
mod device;
mod http;
mod mail;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fs, io};

use chattree_host::ServiceError;
use chattree_host::network::HttpResponse;
use chattree_host::providers::Providers;
use chattree_host::providers::desktop::{VdirCalendars, VdirContacts};
use serde_json::Value;

use super::pattern;
pub(super) use device::Device;

type Result<T> = std::result::Result<T, ServiceError>;

/// What a step's record may take of memory, counted as JSON text.
const RECORD_BYTES: usize = 64 << 20;
const UNSCRIPTED_SHOWN: usize = 10;

#[derive(Clone, Default)]
pub(super) struct Answers {
    pub(super) http: Vec<Rule<HttpResponse>>,
    pub(super) ai: Vec<Rule<String>>,
    pub(super) device: Device,
}

#[derive(Clone)]
pub(super) struct Rule<T> {
    /// A pattern for the request.
    pub(super) when: Value,
    /// How many more requests it answers; none for all.
    pub(super) times: Option<u32>,
    pub(super) answer: Result<T>,
}

/// The requests since the record was last taken.
#[derive(Default)]
pub(super) struct Record {
    pub(super) http: Vec<Value>,
    pub(super) ai: Vec<Value>,
    pub(super) device: Vec<Value>,
    pub(super) unscripted: Vec<Unscripted>,
    bytes: usize,
}

/// A request that the scenario has no answer to. It fails the step, even if the plugin copes.
#[derive(PartialEq)]
pub(super) struct Unscripted {
    pub(super) problem: String,
    pub(super) remedy: &'static str,
}

#[derive(Clone)]
pub(super) struct Script {
    state: Arc<Mutex<State>>,
    folder: PathBuf,
}

#[derive(Default)]
struct State {
    answers: Answers,
    record: Record,
}

impl Script {
    /// Calendars and contacts are kept under `folder`.
    pub(super) fn new(folder: &Path) -> Self {
        Self { state: Arc::default(), folder: folder.to_owned() }
    }

    pub(super) fn providers(&self) -> Providers {
        Providers::new()
            .consent(self.clone())
            .picker(self.clone())
            .clipboard(self.clone())
            .opener(self.clone())
            .location(self.clone())
            .camera(self.clone())
            .mail(self.clone())
            .completion(self.clone())
            .embeddings(self.clone())
            .calendar(VdirCalendars::new(self.folder.join("calendars")))
            .contacts(VdirContacts::new(self.folder.join("contacts")))
    }

    /// The new answers come before those that it has.
    pub(super) fn add(&self, new: &Answers) -> io::Result<()> {
        let Answers { http, ai, mut device } = new.clone();
        let files = [
            ("calendars/default", "scenario.ics", device.calendar.take()),
            ("contacts", "scenario.vcf", device.contacts.take()),
        ];
        for (folder, name, content) in files {
            if let Some(content) = content {
                fs::create_dir_all(self.folder.join(folder))?;
                fs::write(self.folder.join(folder).join(name), content)?;
            }
        }
        let answers = &mut self.state().answers;
        answers.http.splice(..0, http);
        answers.ai.splice(..0, ai);
        answers.device = device.over(std::mem::take(&mut answers.device));
        Ok(())
    }

    pub(super) fn take_record(&self) -> Record {
        std::mem::take(&mut self.state().record)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Record {
    fn add(&mut self, list: fn(&mut Self) -> &mut Vec<Value>, request: Value) -> Result<()> {
        self.bytes = self.bytes.saturating_add(request.to_string().len());
        if self.bytes > RECORD_BYTES {
            let problem = format!("the step's requests come to over {} MiB", RECORD_BYTES >> 20);
            return Err(self.refuse(problem, "split it into smaller steps"));
        }
        list(self).push(request);
        Ok(())
    }

    fn refuse(&mut self, problem: String, remedy: &'static str) -> ServiceError {
        let unscripted = Unscripted { problem: problem.clone(), remedy };
        if self.unscripted.len() < UNSCRIPTED_SHOWN && !self.unscripted.contains(&unscripted) {
            self.unscripted.push(unscripted);
        }
        ServiceError::Failed(problem)
    }
}

/// The answer of the first rule that fits the request and is not used up.
fn answer<T: Clone>(rules: &mut [Rule<T>], request: &Value) -> Option<Result<T>> {
    let rule =
        rules.iter_mut().find(|it| it.times != Some(0) && pattern::matches(&it.when, request))?;
    rule.times = rule.times.map(|times| times - 1);
    Some(rule.answer.clone())
}
