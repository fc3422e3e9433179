//! Everything that a person sees or is asked.
//!
//! Renderers take raw text, escape it themselves, and return a `String` laid out for a [`Screen`].
//! Only [`Console`] and its [`Editor`] touch the standard streams.

pub(crate) mod capabilities;
pub(crate) mod card;
mod console;
mod dialect;
mod editor;
pub(crate) mod event;
mod footer;
mod keyboard;
mod markdown;
pub(crate) mod output;
pub(crate) mod prompts;
mod screen;
pub(crate) mod shell;
pub(crate) mod style;
mod table;
mod theme;

pub(crate) use chattree_assistant::escape;
pub(crate) use console::Console;
pub(crate) use editor::{Editor, Typed};
pub(crate) use keyboard::Turn;
pub(crate) use screen::Screen;
pub(crate) use table::{Table, local_time};
pub(crate) use theme::Theme;
