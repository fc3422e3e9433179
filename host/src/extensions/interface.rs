//! What extensions add to a front end: widgets, themes, overlays and web actions.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use super::{ExtensionManager, KeyResponse, Span};
use crate::base::text::{prefix, quoted};
use crate::caller::CallContext;
use crate::execution::Activation;
use crate::registrations::{Handler, Notice, Overlay, Theme, Widget, fit_spans};
use crate::{Caller, Error, ErrorKind, HostEvent, PluginId, Result, Session};

/// The limit on an overlay's height in lines and its width in characters. A requested size of 0
/// means this limit.
const MAX_OVERLAY_SIDE: u32 = 1000;

/// Renders extensions' parts of the interface, and passes the user's input to them.
pub(crate) struct Interface {
    pub(crate) extensions: Arc<ExtensionManager>,
}

impl Interface {
    pub(crate) fn widgets(&self) -> Result<Vec<Widget>> {
        let mut widgets = Vec::new();
        for activation in self.extensions.activations()? {
            let items = activation.registrations.items.lock();
            widgets.extend(items.widgets.iter().map(|(widget, _)| Widget {
                takes_actions: Handler::find(&items.web_actions, &widget.id).is_some(),
                ..widget.clone()
            }));
        }
        widgets.sort_by_key(|widget| widget.priority);
        Ok(widgets)
    }

    pub(crate) fn set_widget_width(&self, width: u32) {
        let directory = &self.extensions.directory;
        if directory.widget_width.swap(width, SeqCst) != width {
            for registrations in directory.all() {
                let ids: Vec<_> = registrations
                    .items
                    .lock()
                    .widgets
                    .iter()
                    .map(|(widget, _)| widget.id.clone())
                    .collect();
                ids.into_iter().for_each(|widget| {
                    registrations.mailbox.post(Notice::Render { widget, depth: 0 })
                });
            }
        }
    }

    pub(crate) fn themes(&self) -> Result<Vec<Theme>> {
        Ok(self
            .extensions
            .activations()?
            .iter()
            .flat_map(|activation| activation.registrations.items.lock().themes.clone())
            .collect())
    }

    pub(crate) async fn web_action(
        &self,
        session: &Session,
        plugin: &PluginId,
        widget: &str,
        action: &str,
        data: &str,
    ) -> Result<String> {
        let (plugin, activation) = self.extensions.activation(plugin).await?;
        let handler = Handler::find(&activation.registrations.items.lock().web_actions, widget);
        let handler = handler.ok_or_else(|| {
            Error::new(
                ErrorKind::NotFound,
                format!("{} takes no actions for a widget {}", plugin.id, quoted(widget)),
            )
        })?;
        let caller = activation.caller(&plugin, CallContext::in_session(session));
        let answer =
            activation.on_web_action(&caller, handler, action.to_owned(), data.to_owned()).await?;
        Ok(prefix(&answer, plugin.budget.payload_bytes).to_owned())
    }

    pub(crate) fn overlay(&self) -> Result<Option<Overlay>> {
        let shown = self.extensions.directory.overlay.lock().clone();
        let activations = self.extensions.activations()?;
        Ok(shown.filter(|overlay| {
            activations
                .iter()
                .any(|activation| activation.registrations.plugin.id == overlay.plugin)
        }))
    }

    pub(crate) async fn render_overlay(
        &self,
        session: &Session,
        width: u32,
        height: u32,
    ) -> Result<Option<Vec<Vec<Span>>>> {
        let Some((activation, caller, handler, _)) = self.shown_overlay(session).await? else {
            return Ok(None);
        };
        let lines = activation.render_overlay(&caller, handler, width, height).await?;
        let side = |asked: u32| if asked == 0 { MAX_OVERLAY_SIDE } else { asked.min(MAX_OVERLAY_SIDE) } as usize;
        Ok(Some(
            lines.into_iter().take(side(height)).map(|line| fit_spans(line, side(width))).collect(),
        ))
    }

    pub(crate) async fn overlay_key(&self, session: &Session, key: &str) -> Result<KeyResponse> {
        let Some((activation, caller, handler, overlay)) = self.shown_overlay(session).await?
        else {
            return Ok(KeyResponse::Ignored);
        };
        let response = activation.handle_overlay_key(&caller, handler, key.to_owned()).await?;
        if response == KeyResponse::Close {
            self.hide_overlay_if(|shown| *shown == overlay);
        }
        Ok(response)
    }

    pub(crate) fn hide_overlay(&self) {
        self.hide_overlay_if(|_| true);
    }

    fn hide_overlay_if(&self, condition: impl FnOnce(&mut Overlay) -> bool) {
        if self.extensions.directory.overlay.lock().take_if(condition).is_some() {
            self.extensions.events.send(HostEvent::InterfaceChanged);
        }
    }

    async fn shown_overlay(
        &self,
        session: &Session,
    ) -> Result<Option<(Arc<Activation>, Caller, u32, Overlay)>> {
        let Some(overlay) = self.overlay()? else { return Ok(None) };
        let (plugin, activation) = self.extensions.activation(&overlay.plugin).await?;
        let handler = Handler::find(&activation.registrations.items.lock().overlays, &overlay.id);
        let caller = activation.caller(&plugin, CallContext::in_session(session));
        Ok(handler.map(|handler| (activation, caller, handler, overlay)))
    }
}
