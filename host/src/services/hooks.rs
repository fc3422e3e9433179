//! Hooks and context enrichers that an extension registers.

use std::sync::atomic::Ordering::Relaxed;

use super::{Dependencies, Result, Service, bind};
use crate::registrations::{Handler, Matcher, Subscription};
use crate::{Caller, Error, ServiceError};

bind!(hooks {
    async fn subscribe(event: String, matcher: String, handler: u32) -> Result<()> = [HooksSubscribe];
    async fn subscribe_global(event: String, matcher: String, handler: u32) -> Result<()> = [HooksSubscribe];
    async fn add_enricher(name: String, handler: u32) -> Result<()> = [ContextEnrich];
    async fn call_count() -> u64 = [];
});

pub(crate) struct Hooks;

impl Service for Hooks {
    fn new(_: &Dependencies) -> Self {
        Self
    }
}

impl Hooks {
    async fn subscribe(
        &self,
        caller: &Caller,
        event: String,
        matcher: String,
        handler: u32,
    ) -> Result<()> {
        let session = Some(caller.session().id()).filter(|id| !id.is_empty());
        add(caller, &event, &matcher, session, handler)
    }

    async fn subscribe_global(
        &self,
        caller: &Caller,
        event: String,
        matcher: String,
        handler: u32,
    ) -> Result<()> {
        add(caller, &event, &matcher, None, handler)
    }

    async fn add_enricher(&self, caller: &Caller, name: String, handler: u32) -> Result<()> {
        caller
            .registrations()?
            .add(&name, |items| Handler::add(&mut items.enrichers, "an enricher", &name, handler))
    }

    async fn call_count(&self, caller: &Caller) -> u64 {
        caller.registrations().map_or(0, |registrations| registrations.hook_calls.load(Relaxed))
    }
}

fn add(
    caller: &Caller,
    event: &str,
    matcher: &str,
    session: Option<&str>,
    handler: u32,
) -> Result<()> {
    let event =
        event.parse().map_err(|error: Error| ServiceError::InvalidArgument(error.to_string()))?;
    caller.registrations()?.add(matcher, |items| {
        items.hooks.push(Subscription {
            event,
            matcher: Matcher(matcher.to_owned()),
            session: session.map(str::to_owned),
            handler,
        });
        Ok(())
    })
}
