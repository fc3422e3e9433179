//! An extension's widgets, web actions, themes and overlays.

use std::sync::Arc;

use chattree_wit::host::widgets::ThemeColor;

use super::{Dependencies, Result, Service, bind};
use crate::base::check;
use crate::base::text::{self, quoted};
use crate::events::EventSender;
use crate::manifest::WidgetSlot;
use crate::registrations::{Directory, Handler, Notice, Overlay, Theme, Widget};
use crate::{Caller, HostEvent, ServiceError};

bind!(widgets {
    async fn contribute(id: String, zone: String, priority: Option<i32>, handler: u32) -> Result<()> = [UiContribute];
    async fn update(id: String) -> Result<()> = [UiContribute];
    async fn register_web_action(widget_id: String, handler: u32) -> Result<()> = [UiContribute];
    async fn contribute_theme(id: String, colors: Vec<ThemeColor>) -> Result<()> = [UiThemes];
    async fn register_overlay(id: String, handler: u32) -> Result<()> = [UiOverlay];
    async fn show_overlay(id: String) -> Result<()> = [UiOverlay];
    async fn hide_overlay() -> Result<()> = [UiOverlay];
});

const DEFAULT_PRIORITY: i32 = 100;
const MAX_COLORS: usize = 256;
const MAX_COLOR_BYTES: usize = 64;

pub(crate) struct Widgets {
    directory: Arc<Directory>,
    events: EventSender,
    max_depth: u8,
}

impl Service for Widgets {
    fn new(dependencies: &Dependencies) -> Self {
        Self {
            directory: dependencies.directory.clone(),
            events: dependencies.events.clone(),
            max_depth: dependencies.limits.events.depth,
        }
    }
}

impl Widgets {
    async fn contribute(
        &self,
        caller: &Caller,
        id: String,
        zone: String,
        priority: Option<i32>,
        handler: u32,
    ) -> Result<()> {
        let slot = declared(caller, &id)?;
        if slot.slot != zone {
            let message = format!(
                "the manifest puts {} in {}, not {}; make them agree",
                quoted(&id),
                slot.slot,
                quoted(&zone)
            );
            return Err(ServiceError::InvalidArgument(message));
        }
        caller.registrations()?.add(&id, |items| {
            Handler::require_free(
                "a widget",
                &id,
                items.widgets.iter().any(|(widget, _)| widget.id == id),
            )?;
            let priority = priority.or(slot.priority).unwrap_or(DEFAULT_PRIORITY);
            items.widgets.push((
                Widget {
                    plugin: caller.plugin_id().clone(),
                    id: id.clone(),
                    zone,
                    priority,
                    spans: Vec::new(),
                    takes_actions: false,
                },
                handler,
            ));
            Ok(())
        })?;
        self.update(caller, id).await
    }

    async fn update(&self, caller: &Caller, id: String) -> Result<()> {
        let registrations = caller.registrations()?;
        if !registrations.items.lock().widgets.iter().any(|(widget, _)| widget.id == id) {
            return Err(ServiceError::NotFound(format!(
                "there is no widget {}; contribute it first",
                quoted(&id)
            )));
        }
        // Limit the depth, or a render that requests another render would loop for ever.
        let depth = caller.context().depth;
        if depth < self.max_depth {
            registrations.mailbox.post(Notice::Render { widget: id, depth: depth + 1 });
        }
        Ok(())
    }

    async fn register_web_action(
        &self,
        caller: &Caller,
        widget_id: String,
        handler: u32,
    ) -> Result<()> {
        declared(caller, &widget_id)?;
        caller.registrations()?.add(&widget_id, |items| {
            Handler::add(&mut items.web_actions, "a web action's widget", &widget_id, handler)
        })
    }

    async fn contribute_theme(
        &self,
        caller: &Caller,
        id: String,
        colors: Vec<ThemeColor>,
    ) -> Result<()> {
        check::amount("a theme", colors.len(), MAX_COLORS, "colours")?;
        // Allow plain text only, since front ends put these in style sheets and escape sequences.
        let is_plain =
            |text: &str, extra| text::is_name(&text.to_ascii_lowercase(), MAX_COLOR_BYTES, extra);
        if let Some(odd) = colors
            .iter()
            .find(|entry| !is_plain(&entry.name, "_-.") || !is_plain(&entry.color, "#"))
        {
            let message = format!(
                "{}: {} is no colour; give a name such as text_primary and a value such as #ff8800",
                quoted(&odd.name),
                quoted(&odd.color)
            );
            return Err(ServiceError::InvalidArgument(message));
        }
        caller.registrations()?.add(&id, |items| {
            Handler::require_free("a theme", &id, items.themes.iter().any(|theme| theme.id == id))?;
            items.themes.push(Theme { plugin: caller.plugin_id().clone(), id: id.clone(), colors });
            Ok(())
        })?;
        self.announce(caller)
    }

    async fn register_overlay(&self, caller: &Caller, id: String, handler: u32) -> Result<()> {
        caller
            .registrations()?
            .add(&id, |items| Handler::add(&mut items.overlays, "an overlay", &id, handler))
    }

    async fn show_overlay(&self, caller: &Caller, id: String) -> Result<()> {
        if Handler::find(&caller.registrations()?.items.lock().overlays, &id).is_none() {
            return Err(ServiceError::NotFound(format!(
                "there is no overlay {}; register it first",
                quoted(&id)
            )));
        }
        self.switch_overlay(caller, |shown| {
            *shown = Some(Overlay { plugin: caller.plugin_id().clone(), id })
        })
    }

    async fn hide_overlay(&self, caller: &Caller) -> Result<()> {
        self.switch_overlay(caller, |shown| {
            drop(shown.take_if(|overlay| overlay.plugin == *caller.plugin_id()))
        })
    }

    fn switch_overlay(
        &self,
        caller: &Caller,
        switch: impl FnOnce(&mut Option<Overlay>),
    ) -> Result<()> {
        let mut shown = self.directory.overlay.lock();
        let mut next = shown.clone();
        switch(&mut next);
        if next != *shown {
            // Announcing first is safe: a front end cannot read the overlay until the lock is
            // released.
            self.announce(caller)?;
            *shown = next;
        }
        Ok(())
    }

    fn announce(&self, caller: &Caller) -> Result<()> {
        match caller.registrations()?.is_committed() {
            true => self.events.send_for(caller, HostEvent::InterfaceChanged),
            false => Ok(()),
        }
    }
}

fn declared<'c>(caller: &'c Caller, id: &str) -> Result<&'c WidgetSlot> {
    let slot = caller.plugin().manifest.contributes.ui.iter().find(|slot| slot.id == id);
    slot.ok_or_else(|| {
        ServiceError::NotFound(format!(
            "the manifest has no widget {}; add its id and slot to contributes.ui",
            quoted(id)
        ))
    })
}
