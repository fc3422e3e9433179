//! What extensions add to a front end: widgets, themes, overlays and web actions.

use super::Host;
use crate::extensions::{KeyResponse, Overlay, Span, Theme, Widget};
use crate::{Result, Session};

impl Host {
    /// The active extensions' widgets as they were last rendered, by priority. This never waits for
    /// an extension; [`HostEvent::InterfaceChanged`](crate::HostEvent::InterfaceChanged)
    /// says when to look again.
    pub fn widgets(&self) -> Result<Vec<Widget>> {
        self.0.interface.widgets()
    }

    /// Has all widgets rendered for this many characters from now on. 0, the default, is unbounded.
    pub fn set_widget_width(&self, width: u32) {
        self.0.interface.set_widget_width(width)
    }

    /// The active extensions' themes.
    pub fn themes(&self) -> Result<Vec<Theme>> {
        self.0.interface.themes()
    }

    /// Sends an action of a widget in a web interface to its extension, and returns the answer.
    pub async fn web_action(
        &self,
        session: &Session,
        plugin: &str,
        widget: &str,
        action: &str,
        data: &str,
    ) -> Result<String> {
        let plugin = self.0.plugins.find_enabled(plugin)?;
        self.0.interface.web_action(session, &plugin.id, widget, action, data).await
    }

    /// The overlay on show. There is one at a time.
    pub fn overlay(&self) -> Result<Option<Overlay>> {
        self.0.interface.overlay()
    }

    /// The lines of the overlay on show, cut to the size and without control characters.
    pub async fn render_overlay(
        &self,
        session: &Session,
        width: u32,
        height: u32,
    ) -> Result<Option<Vec<Vec<Span>>>> {
        self.0.interface.render_overlay(session, width, height).await
    }

    /// Gives a key to the overlay on show: a character, or a name such as `enter`, `esc` or `up`.
    pub async fn overlay_key(&self, session: &Session, key: &str) -> Result<KeyResponse> {
        self.0.interface.overlay_key(session, key).await
    }

    /// Closes the overlay on show without asking its extension. Always give the user a way to do
    /// this.
    pub fn hide_overlay(&self) {
        self.0.interface.hide_overlay()
    }
}
