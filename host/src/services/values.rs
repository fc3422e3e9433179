//! Values that an extension's handlers share within one session.

use super::{Dependencies, Result, Service, bind};
use crate::Caller;
use crate::base::check;
use crate::registrations::SessionValues;

bind!(values {
    sync fn set(key: String, value: String) -> Result<()> = [];
    sync fn get(key: String) -> Option<String> = [];
});

pub(crate) struct Values {
    max_bytes: usize,
}

impl Service for Values {
    fn new(dependencies: &Dependencies) -> Self {
        Self { max_bytes: dependencies.limits.extensions.value_bytes }
    }
}

impl Values {
    fn set(&self, caller: &Caller, key: String, value: String) -> Result<()> {
        check::json("a session value", &value, self.max_bytes)?;
        let session = caller.session().id();
        let counted_bytes = |value: &String| SessionValues::counted_bytes(session, &key, value);
        let value = Some(value).filter(|value| value.trim() != "null");
        let mut all = caller.registrations()?.values.lock();
        let old = all.sessions.get(session).and_then(|values| values.get(&key));
        let bytes =
            all.bytes - old.map_or(0, counted_bytes) + value.as_ref().map_or(0, counted_bytes);
        check::bytes("an extension's session values", bytes, self.max_bytes)?;
        all.bytes = bytes;
        let values = all.sessions.entry(session.to_owned()).or_default();
        match value {
            Some(value) => values.insert(key, value),
            None => values.remove(&key),
        };
        if values.is_empty() {
            all.sessions.remove(session);
        }
        Ok(())
    }

    fn get(&self, caller: &Caller, key: String) -> Option<String> {
        caller
            .registrations()
            .ok()?
            .values
            .lock()
            .sessions
            .get(caller.session().id())?
            .get(&key)
            .cloned()
    }
}
