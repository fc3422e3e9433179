//! What `extension!` expands to. No part of the API.

use super::channels::{AnyChannel, OutboundMessage};
use super::context::{ConfigListener, Enricher, ErrorListener, ON_DEACTIVATE, ON_INVOKE};
use super::groups::Subscriber;
use super::hooks::{self, Decision, HookPayload};
use super::registry::with;
use super::widgets::{KeyResponse, Overlay, Span, WebAction, Widget};
use super::{Context, PluginError, tools};
use crate::bindings::types::HandlerId;
use crate::bindings::{callbacks, calls};
use crate::{Call, Error, Event, Output, Result, Trigger};

/// Makes the crate an [extension](mod@crate::extension). The function takes a [`Context`] and gives
/// a [`Result`]; if it fails, nothing stays registered. [`Tool`](crate::Tool)s may follow it, as in
/// [`tools!`](crate::tools), and then take the place of [`Context::on_invoke`].
#[macro_export]
macro_rules! extension {
    ($activate:expr $(,)?) => {
        $crate::plugin!($crate::extension::export::invoke);

        const _: () = {
            struct __Extension;

            impl $crate::extension::export::Activate for __Extension {
                const ACTIVATE: fn($crate::extension::Context) -> $crate::Result = $activate;
            }

            type __Callbacks = $crate::extension::export::Callbacks<__Extension>;

            #[cfg(target_family = "wasm")]
            $crate::bindings::export_callbacks!(__Callbacks);
            #[cfg(not(target_family = "wasm"))]
            let _ = <__Callbacks as $crate::bindings::callbacks::Guest>::activate;
        };
    };
    ($activate:expr, $($tool:expr),+ $(,)?) => {
        $crate::extension!(|cx| {
            cx.on_invoke(|call| $crate::export::dispatch(&[$($tool),+], call));
            $activate(cx)
        });
        $crate::__catalog!($($tool),+);
    };
}

pub trait Activate {
    const ACTIVATE: fn(Context) -> Result;
}

pub fn invoke(call: Call) -> Result<Output> {
    // Out of its cell while it runs, so that it can set its successor.
    let Some(mut handler) = ON_INVOKE.take() else {
        return Err(Error::Unsupported(
            "the manifest routes calls to this extension, which must call `Context::on_invoke`"
                .into(),
        ));
    };
    let result = match call.trigger {
        Trigger::Text(_) | Trigger::Arguments(_) => tools::through_middleware(call, &mut handler),
        _ => handler(call),
    };
    ON_INVOKE.set(ON_INVOKE.take().or(Some(handler)));
    result
}

pub struct Callbacks<A>(A);

impl<A: Activate> callbacks::Guest for Callbacks<A> {
    fn activate() -> Result {
        crate::export::connect_log();
        A::ACTIVATE(Context)
    }

    fn deactivate() {
        while let Some(handler) = ON_DEACTIVATE.with_borrow_mut(Vec::pop) {
            handler();
        }
    }

    fn call_tool(id: HandlerId, call: calls::Call) -> Result<calls::Output> {
        tools::call(id, call.into()).map(Into::into)
    }

    fn on_hook(id: HandlerId, payload: HookPayload) -> Result<Decision> {
        hooks::call(id, payload)
    }

    fn enrich(id: HandlerId) -> Result<String> {
        with(id, |enricher: &mut Enricher| enricher())
    }

    fn on_event(id: HandlerId, event: Event) -> Result {
        with(id, |subscriber: &mut Subscriber| subscriber(event))
    }

    fn on_config_changed(id: HandlerId, config: String) -> Result {
        with(id, |listener: &mut ConfigListener| listener(&config))
    }

    fn on_plugin_error(id: HandlerId, failure: PluginError) -> Result {
        with(id, |listener: &mut ErrorListener| listener(failure))
    }

    fn render_widget(id: HandlerId, width: u32) -> Result<Vec<Span>> {
        with(id, |widget: &mut Widget| widget(width))
    }

    fn on_web_action(id: HandlerId, action: String, data: String) -> Result<String> {
        with(id, |handler: &mut WebAction| handler(&action, &data))
    }

    fn render_overlay(id: HandlerId, width: u32, height: u32) -> Result<Vec<Vec<Span>>> {
        with(id, |overlay: &mut Box<dyn Overlay>| overlay.render(width, height))
    }

    fn handle_overlay_key(id: HandlerId, key: String) -> Result<KeyResponse> {
        with(id, |overlay: &mut Box<dyn Overlay>| overlay.handle_key(&key))
    }

    fn channel_is_enabled(id: HandlerId, config: String) -> Result<bool> {
        with(id, |channel: &mut Box<dyn AnyChannel>| channel.is_enabled(&config))
    }

    fn channel_start(id: HandlerId, config: String) -> Result {
        with(id, |channel: &mut Box<dyn AnyChannel>| channel.start(&config))
    }

    fn channel_stop(id: HandlerId) -> Result {
        with(id, |channel: &mut Box<dyn AnyChannel>| channel.stop())
    }

    fn channel_send(id: HandlerId, reply: OutboundMessage) -> Result {
        with(id, |channel: &mut Box<dyn AnyChannel>| channel.send(reply))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text() -> Result<Output> {
        invoke(Trigger::Text(String::new()).into())
    }

    #[test]
    fn invoke_without_a_handler_names_the_remedy() {
        assert!(matches!(text(), Err(Error::Unsupported(text)) if text.contains("on_invoke")));
    }

    #[test]
    fn invoke_handler_stays_until_it_sets_another() {
        let mut calls = 0;
        Context.on_invoke(move |_| {
            calls += 1;
            if calls == 2 {
                Context.on_invoke(|_| Ok("new"));
            }
            Ok("old")
        });
        assert_eq!([text(), text(), text()], ["old", "old", "new"].map(|text| Ok(text.into())));
    }

    #[test]
    fn middleware_wraps_manifest_tools_but_not_other_triggers() {
        Context.on_invoke(|_| Ok("bare"));
        Context.tools().use_middleware(|_, _| Ok("wrapped".into()));
        assert_eq!(text(), Ok("wrapped".into()));
        assert_eq!(invoke(Trigger::Installed.into()), Ok("bare".into()));
    }
}
