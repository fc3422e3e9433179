//! The plugin's identity, log, clock and randomness.

use std::sync::Arc;

use chattree_wit::host::core::{LogField, LogLevel, Manifest};
use chattree_wit::host::types::Session;

use super::{Dependencies, Logs, Service, bind};
use crate::base::random;
use crate::{Caller, Clock};

bind!(core {
    sync fn get_manifest() -> Manifest = [];
    sync fn get_session() -> Session = [];
    sync fn log(level: LogLevel, message: String, fields: Vec<LogField>) = [];
    sync fn now() -> i64 = [];
    sync fn random_bytes(length: u16) -> Vec<u8> = [];
});

/// The SDK's panic hook marks its entry with this field.
const PANIC_FIELD: &str = "panic";

pub(crate) struct Core {
    logs: Arc<Logs>,
    clock: Clock,
}

impl Service for Core {
    fn new(dependencies: &Dependencies) -> Self {
        Self { logs: dependencies.logs.clone(), clock: dependencies.clock.clone() }
    }
}

impl Core {
    fn get_manifest(&self, caller: &Caller) -> Manifest {
        let manifest = &caller.plugin().manifest;
        Manifest {
            id: manifest.id.clone(),
            version: manifest.version.clone(),
            name: manifest.name.clone(),
            description: manifest.description.clone(),
            author: manifest.author.clone(),
            runtime_api_version: manifest
                .runtime_api_version
                .as_deref()
                .unwrap_or("1.0.0")
                .to_owned(),
        }
    }

    fn get_session(&self, caller: &Caller) -> Session {
        caller.session().to_wit()
    }

    fn log(&self, caller: &Caller, level: LogLevel, message: String, fields: Vec<LogField>) {
        if fields.iter().any(|field| field.key == PANIC_FIELD) {
            caller.add_error_output(&message);
        }
        self.logs.write(caller, level, &message, &fields);
    }

    fn now(&self, _: &Caller) -> i64 {
        self.clock.millis()
    }

    fn random_bytes(&self, _: &Caller, length: u16) -> Vec<u8> {
        let mut bytes = vec![0; length.into()];
        random::fill(&mut bytes);
        bytes
    }
}
