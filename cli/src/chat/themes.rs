//! `/theme`. The choice is kept in the home.

use std::path::PathBuf;

use chattree_host::ErrorKind;
use chattree_host::extensions::Theme as Offer;
use serde_json::json;

use super::Chat;
use crate::failure::{Failure, Result};
use crate::terminal::{Table, Theme, style};

const NONE: &str = "default";

impl Chat<'_> {
    pub(super) fn list_themes(&self) -> Result {
        let offers = self.host.themes()?;
        let names: Vec<_> = offers.iter().map(full_name).collect();
        self.console.result(&json!({"type": "themes", "themes": names}), |screen| {
            let mut table = Table::new();
            table.row([(style::PLAIN, NONE), (style::FAINT, "your terminal's colours")]);
            for (offer, name) in offers.iter().zip(&names) {
                let accent = Theme::new(&offer.colors).apply(style::ACCENT);
                table.row([(accent, &offer.id), (style::FAINT, name)]);
            }
            table.render(screen)
        })
    }

    pub(super) fn pick_theme(&self, name: &str) -> Result {
        let (name, theme) = match self.find_theme(name)? {
            Some(offer) => (full_name(&offer), Theme::new(&offer.colors)),
            None => (NONE.to_owned(), Theme::default()),
        };
        self.console.set_theme(theme);
        self.show_note(&format!("The theme is {name}."));
        std::fs::write(self.theme_file(), name).map_err(|error| {
            Failure::usage(format!("{} cannot be written: {error}", self.theme_file().display()))
        })
    }

    /// Without the extension that offered it, the terminal's colours stay.
    pub(super) fn restore_theme(&self) {
        if let Ok(name) = std::fs::read_to_string(self.theme_file())
            && let Ok(Some(offer)) = self.find_theme(&name)
        {
            self.console.set_theme(Theme::new(&offer.colors));
        }
    }

    fn find_theme(&self, name: &str) -> Result<Option<Offer>> {
        if name == NONE {
            return Ok(None);
        }
        let mut offers = self.host.themes()?;
        offers.retain(|offer| offer.id == name || full_name(offer) == name);
        match &offers[..] {
            [] => Err(Failure::new(
                ErrorKind::NotFound,
                format!("no extension offers the theme {name}; /theme lists them"),
            )),
            [_] => Ok(offers.pop()),
            _ => {
                let names: Vec<_> = offers.iter().map(full_name).collect();
                let message = format!("several themes have that name; pick {}", names.join(" or "));
                Err(Failure::new(ErrorKind::Conflict, message))
            }
        }
    }

    fn theme_file(&self) -> PathBuf {
        self.host.home().join("chat-theme")
    }
}

fn full_name(offer: &Offer) -> String {
    format!("{}/{}", offer.plugin, offer.id)
}
