//! An extension's subscriptions to topics, settings and its own failures.

use super::{Dependencies, Result, Service, bind};
use crate::Caller;
use crate::Capability::{BusPlugin, BusRead};
use crate::base::{CapabilitySet, Needs, check};
use crate::package::host_topic_capability;
use crate::registrations::Handler;

bind!(listeners {
    async fn on_topic(topic: String, handler: u32) -> Result<()> = []
        or_maybe [BusPlugin, BusRead, NotificationsRead, SchedulerTask, NetworkWebsocket, HooksSubscribe];
    async fn on_config_changed(handler: u32) -> Result<()> = [];
    async fn on_plugin_error(handler: u32) -> Result<()> = [HooksSubscribe];
});

pub(crate) struct Listeners;

impl Service for Listeners {
    fn new(_: &Dependencies) -> Self {
        Self
    }
}

impl Listeners {
    async fn on_topic(&self, caller: &Caller, topic: String, handler: u32) -> Result<()> {
        let needs = host_topic_capability(&topic)
            .map_or(Needs::All(CapabilitySet::of(&[BusPlugin, BusRead])), Needs::from);
        caller.require(needs, "listeners.on_topic").await?;
        check::not_blank("a topic", &topic)?;
        caller.registrations()?.add(&topic, |items| {
            items.topics.push(Handler { name: topic.clone(), id: handler });
            Ok(())
        })
    }

    async fn on_config_changed(&self, caller: &Caller, handler: u32) -> Result<()> {
        caller.registrations()?.add("", |items| {
            items.config_listeners.push(handler);
            Ok(())
        })
    }

    async fn on_plugin_error(&self, caller: &Caller, handler: u32) -> Result<()> {
        caller.registrations()?.add("", |items| {
            items.error_listeners.push(handler);
            Ok(())
        })
    }
}
