//! Messages between plugins.

use std::sync::Arc;

use chattree_wit::host::types::Event;

use super::{Dependencies, Result, Service, bind};
use crate::base::text::quoted;
use crate::base::{check, random};
use crate::limits::EventLimits;
use crate::package::is_host_topic;
use crate::registrations::Directory;
use crate::{Caller, Clock, ServiceError};

bind!(bus {
    async fn publish(topic: String, data: String) -> Result<()> = [BusPlugin & BusWrite];
});

const MAX_TOPIC_CHARS: usize = 256;

pub(crate) struct Bus {
    directory: Arc<Directory>,
    clock: Clock,
    limits: EventLimits,
}

impl Service for Bus {
    fn new(dependencies: &Dependencies) -> Self {
        Self {
            directory: dependencies.directory.clone(),
            clock: dependencies.clock.clone(),
            limits: dependencies.limits.events,
        }
    }
}

impl Bus {
    async fn publish(&self, caller: &Caller, topic: String, data: String) -> Result<()> {
        check::not_blank("a topic", &topic)?;
        check::chars("a topic", &topic, MAX_TOPIC_CHARS)?;
        if is_host_topic(&topic) {
            return Err(ServiceError::Blocked(format!(
                "only the host raises {}; publish under a topic of your own",
                quoted(&topic)
            )));
        }
        check::json("a message", &data, self.limits.message_bytes)?;
        let context = caller.context();
        if context.depth >= self.limits.depth {
            let message = format!(
                "this would make a chain of more than {} messages, each caused by the last; look for a loop",
                self.limits.depth
            );
            return Err(ServiceError::LimitExceeded(message));
        }
        let event = Event {
            id: random::id("evt_"),
            topic,
            source: caller.plugin_id().to_string(),
            time: self.clock.millis(),
            data,
        };
        // A message that a device notification led to may quote it, so the listeners' calls are
        // ephemeral too and write no log.
        self.directory.publish(event, context.depth + 1, context.ephemeral, |_| true);
        Ok(())
    }
}
