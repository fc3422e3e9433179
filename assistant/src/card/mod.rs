//! Cards as lines of text.
//!
//! [`to_text`] gives the plain form. To wrap or colour the same lines, as a terminal does, implement
//! [`Surface`] and call [`sections`].

mod layout;
mod plain;

use chattree_host::ui::{BadgeStyle, ButtonStyle, Card, KeyValue};

pub use layout::sections;

/// The card without colour, box or wrapping, for a model or a program to read. Each button comes
/// with its number, its action, and what the user must confirm first.
pub fn to_text(card: &Card) -> String {
    let sections = sections(&plain::PlainText, card);
    sections.iter().map(|lines| lines.join("\n")).collect::<Vec<_>>().join("\n---\n")
}

/// How a piece of a card should stand out.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Tone {
    /// Body text.
    Plain,
    /// A title.
    Strong,
    /// A subtitle, a caption, or a button's action.
    Faint,
    /// A bullet.
    Accent,
    /// Source code.
    Code,
    /// A badge.
    Badge(BadgeStyle),
    /// A button's number and label.
    Button(ButtonStyle),
}

/// Where a card's lines are shown. Text comes from a plugin, and the surface must
/// [escape](crate::escape) it, unless a method says that it is safe.
pub trait Surface {
    /// Styles text that is safe.
    fn paint(&self, tone: Tone, text: &str) -> String;

    /// Whether a styled line is narrow enough.
    fn fits(&self, line: &str) -> bool;

    /// Wraps and styles text. Empty text has no lines.
    fn lines(&self, tone: Tone, text: &str) -> Vec<String>;

    /// As [`Self::lines`], after a styled `prefix` that is safe, and indented to clear it.
    fn hanging(&self, prefix: &str, tone: Tone, text: &str) -> Vec<String>;

    /// Lays out Markdown.
    fn markdown(&self, text: &str) -> Vec<String>;

    /// Lays out labels and their values in two columns.
    fn key_values(&self, pairs: &[KeyValue]) -> Vec<String>;

    /// Whether it puts a button's question to the user when that is pressed. If not, the question is
    /// written below the button.
    fn asks_to_confirm(&self) -> bool {
        true
    }

    /// A bar that leaves room for ` 100%` after it, or none to show only the number.
    fn progress_bar(&self, percent: f64) -> Option<String>;
}
