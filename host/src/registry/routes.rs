//! Which of a plugin's tools an event goes to.

use serde_json::Value;

use super::Plugin;
use crate::base::{CapabilitySet, Needs};
use crate::manifest::EventConsumer;
use crate::package::{Filter, TASK_TOPIC};
use crate::{Capability, Manifest};

/// A consumer, ready to test events against.
pub(super) struct Route {
    topics: Vec<String>,
    target: String,
    filter: Filter,
    needs: Needs,
}

impl Route {
    /// Returns `None` for a consumer that can never match, because it requires an unknown
    /// capability or its filter is invalid.
    fn new(consumer: &EventConsumer) -> Option<Self> {
        let required =
            consumer.required_permissions.iter().map(|name| Capability::matching(name).ok());
        let required: CapabilitySet =
            required.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect();
        Some(Self {
            topics: consumer.event_types.clone(),
            target: consumer.target_action.clone(),
            filter: Filter::parse(&consumer.filter).ok()?,
            needs: Needs::All(required),
        })
    }

    fn all(manifest: &Manifest) -> Vec<Self> {
        manifest.event_consumers.iter().filter_map(Self::new).collect()
    }
}

impl Plugin {
    /// The indices of the tools whose consumers take an event, each once.
    pub(crate) fn consumers(&self, topic: &str, data: &Value) -> Vec<usize> {
        let routes = self.routes.get_or_init(|| Route::all(&self.manifest));
        let takes = |route: &&Route| {
            route.topics.iter().any(|wanted| wanted == topic)
                && route.needs.is_met_by(self.grants.held)
                && route.filter.accepts(data)
        };
        let mut tools: Vec<_> = routes
            .iter()
            .filter(takes)
            .filter_map(|route| self.tool_named(&route.target).or(self.main_tool()))
            .collect();
        tools.sort_unstable();
        tools.dedup();
        tools
    }

    /// The tools that a task's firing goes to.
    pub(crate) fn task_targets(&self, target_action: &str, data: &str) -> Vec<usize> {
        match self.tool_named(target_action) {
            Some(tool) => vec![tool],
            None if self.manifest.event_consumers.is_empty() => Vec::new(),
            None => self.consumers(TASK_TOPIC, &serde_json::from_str(data).unwrap_or_default()),
        }
    }
}
