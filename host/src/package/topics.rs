//! The topics of events that the host raises itself.

use crate::Capability;

pub(crate) const TASK_TOPIC: &str = "scheduler.trigger";

/// The topics that only the host raises, and what it takes to hear each.
const HOST_TOPICS: [(&str, Capability); 4] = [
    ("device.", Capability::NotificationsRead),
    ("scheduler.", Capability::SchedulerTask),
    ("websocket.", Capability::NetworkWebsocket),
    ("plugin:", Capability::HooksSubscribe),
];

/// The capability behind a topic of the host's; none for a plugin's topic.
pub(crate) fn host_topic_capability(topic: &str) -> Option<Capability> {
    HOST_TOPICS
        .into_iter()
        .find(|(prefix, _)| topic.starts_with(prefix))
        .map(|(_, capability)| capability)
}

pub(crate) fn is_host_topic(topic: &str) -> bool {
    host_topic_capability(topic).is_some()
}
