//! The `callbacks` interface, as methods of an activation.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use chattree_wit::host::calls;
use chattree_wit::host::channels::OutboundMessage;
use chattree_wit::host::hooks::Decision;
use chattree_wit::host::listeners::PluginError;
use chattree_wit::host::types::Event;
use chattree_wit::host::widgets::{KeyResponse, Span};

use super::Activation;
use super::activation::Instance;
use crate::registrations::Hook;
use crate::{Caller, Result, ServiceError};

/// Each line is a method: the phase that a failure is reported under, whether a success counts as
/// useful work, its arguments, and how they go to the generated function.
macro_rules! callbacks {
    ($($phase:literal $serves:literal fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty = $export:ident($($passed:expr),*);)+) => {
        impl Activation {
            $(pub(crate) async fn $name(&self, caller: &Caller, $($argument: $type),*) -> Result<$output> {
                let answer = self.enter(caller, $phase, move |Instance { store, callbacks, .. }| {
                    Box::pin(async move { callbacks.$export(store, $($passed),*).await })
                });
                let answer = answer.await?.ok_or_else(|| self.restarting())?;
                if $serves {
                    self.has_served.get_or_init(|| ());
                }
                answer.map_err(|error| self.executor.services.reported(caller, error))
            })+
        }
    };
}

callbacks! {
    "activate" false fn activate() -> () = call_activate();
    "hook" true fn call_hook(handler: u32, hook: Arc<Hook>) -> Decision = call_on_hook(handler, &hook.payload);
    "enrich" true fn enrich(handler: u32) -> String = call_enrich(handler);
    "event" true fn on_event(handler: u32, event: Arc<Event>) -> () = call_on_event(handler, &event);
    "config" true fn on_config_changed(handler: u32, config: String) -> () = call_on_config_changed(handler, &config);
    "plugin-error" false fn on_plugin_error(handler: u32, failure: PluginError) -> () = call_on_plugin_error(handler, &failure);
    "widget" false fn render_widget(handler: u32, width: u32) -> Vec<Span> = call_render_widget(handler, width);
    "web-action" true fn on_web_action(handler: u32, action: String, data: String) -> String = call_on_web_action(handler, &action, &data);
    "overlay" false fn render_overlay(handler: u32, width: u32, height: u32) -> Vec<Vec<Span>> = call_render_overlay(handler, width, height);
    "overlay" true fn handle_overlay_key(handler: u32, key: String) -> KeyResponse = call_handle_overlay_key(handler, &key);
    "channel" false fn channel_is_enabled(handler: u32, config: String) -> bool = call_channel_is_enabled(handler, &config);
    "channel" false fn channel_start(handler: u32, config: String) -> () = call_channel_start(handler, &config);
    "channel" false fn channel_stop(handler: u32) -> () = call_channel_stop(handler);
    "channel" true fn channel_send(handler: u32, message: OutboundMessage) -> () = call_channel_send(handler, &message);
}

impl Activation {
    pub(crate) async fn deactivate(&self, caller: &Caller) -> Result<()> {
        self.enter(caller, "deactivate", |Instance { store, callbacks, .. }| {
            Box::pin(callbacks.call_deactivate(store))
        })
        .await
        .map(drop)
    }

    pub(crate) async fn on_hook(
        &self,
        caller: &Caller,
        handler: u32,
        hook: Arc<Hook>,
    ) -> Result<Decision> {
        self.registrations.hook_calls.fetch_add(1, Relaxed);
        self.call_hook(caller, handler, hook).await
    }

    /// Runs a registered tool, or without a `handler` one of the manifest's. None means that the
    /// instance was lost before the call began.
    pub(crate) async fn call_tool(
        &self,
        caller: &Caller,
        handler: Option<u32>,
        call: Arc<calls::Call>,
    ) -> Result<Option<Result<calls::Output, ServiceError>>> {
        self.registrations.tool_calls.fetch_add(1, Relaxed);
        let answer = self.enter(caller, "tool", move |instance| {
            Box::pin(async move {
                match handler {
                    Some(handler) => {
                        instance.callbacks.call_call_tool(&mut instance.store, handler, &call).await
                    }
                    None => instance.handler.call_invoke(&mut instance.store, &call).await,
                }
            })
        });
        Ok(answer.await?.inspect(|_| *self.has_served.get_or_init(|| ())))
    }
}
