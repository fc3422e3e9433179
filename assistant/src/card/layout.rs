//! The order and wording of a card's lines, on any surface.

use chattree_host::ui::{Badge, Button, ButtonAction, Card, Element, Progress, TextBlock};

use super::{Surface, Tone};
use crate::escape;

/// The lines of a card's header, and then those between one divider and the next. Empty sections are
/// left out. Buttons are numbered from 1, in the order in which the card has them.
pub fn sections(surface: &impl Surface, card: &Card) -> Vec<Vec<String>> {
    let mut sections = vec![header(surface, card)];
    let mut numbers = 1..;
    for elements in card.elements.split(|element| matches!(element, Element::Divider)) {
        let runs =
            elements.chunk_by(|a, b| matches!((a, b), (Element::Badge(_), Element::Badge(_))));
        let blocks = runs.map(|run| {
            let each = run.iter().map(|element| self::element(surface, element, &mut numbers));
            each.reduce(|lines, badge| beside(surface, lines, badge)).unwrap_or_default()
        });
        let blocks: Vec<_> = blocks.filter(|lines| !lines.is_empty()).collect();
        sections.push(blocks.join(&String::new()));
    }
    sections.retain(|lines| !lines.is_empty());
    sections
}

fn header(surface: &impl Surface, card: &Card) -> Vec<String> {
    let title = surface.lines(Tone::Strong, card.title.as_deref().unwrap_or_default());
    let badge = card.badge.as_ref().map(|it| badge(surface, it)).unwrap_or_default();
    let subtitle = surface.lines(Tone::Faint, card.subtitle.as_deref().unwrap_or_default());
    [beside(surface, title, badge), subtitle].concat()
}

/// Puts a badge at the end of the last line if it fits there, or else below.
fn beside(surface: &impl Surface, mut lines: Vec<String>, badge: Vec<String>) -> Vec<String> {
    match (lines.last_mut(), badge.as_slice()) {
        (Some(line), [badge]) if surface.fits(&format!("{line}  {badge}")) => {
            *line = format!("{line}  {badge}")
        }
        _ => lines.extend(badge),
    }
    lines
}

fn element(
    surface: &impl Surface,
    element: &Element,
    numbers: &mut impl Iterator<Item = usize>,
) -> Vec<String> {
    match element {
        Element::Text(block) => text(surface, block),
        Element::Badge(it) => badge(surface, it),
        Element::Progress(it) => progress(surface, it),
        Element::KeyValues(pairs) => surface.key_values(pairs),
        Element::Items(items) => {
            let bullet = surface.paint(Tone::Accent, "• ");
            let mut lines = Vec::new();
            for item in items {
                lines.extend(surface.hanging(&bullet, Tone::Plain, &item.title));
                let subtitle = item.subtitle.iter().filter(|subtitle| !subtitle.is_empty());
                lines.extend(subtitle.flat_map(|text| surface.hanging("  ", Tone::Faint, text)));
            }
            lines
        }
        Element::Buttons(buttons) => {
            buttons.iter().zip(numbers).flat_map(|(it, n)| button(surface, n, it)).collect()
        }
        Element::Divider => Vec::new(),
        Element::Custom(custom) => surface.markdown(&custom.fallback),
    }
}

fn text(surface: &impl Surface, block: &TextBlock) -> Vec<String> {
    let tone = match block.style.as_deref() {
        Some("code") => Tone::Code,
        _ if block.markdown => return surface.markdown(&block.content),
        Some("title" | "heading" | "headline" | "subtitle" | "bold") => Tone::Strong,
        Some("caption" | "muted") => Tone::Faint,
        _ => Tone::Plain,
    };
    surface.lines(tone, &block.content)
}

fn badge(surface: &impl Surface, badge: &Badge) -> Vec<String> {
    surface.lines(Tone::Badge(badge.style), &format!("[{}]", escape::line(&badge.text)))
}

fn progress(surface: &impl Surface, progress: &Progress) -> Vec<String> {
    let mut lines = surface.lines(Tone::Plain, progress.label.as_deref().unwrap_or_default());
    let percent = format!("{:.0}%", progress.percent);
    let Some(bar) = surface.progress_bar(progress.percent) else {
        lines.push(percent);
        return vec![lines.join(": ")];
    };
    lines.push(format!("{bar} {percent}"));
    lines
}

/// The action always shows, since a label can say anything.
fn button(surface: &impl Surface, number: usize, button: &Button) -> Vec<String> {
    let tone = Tone::Button(button.style);
    let payload = escape::line(&match &button.action {
        ButtonAction::Command(payload) | ButtonAction::Url(payload) => payload.clone(),
        ButtonAction::Copy(text) => format!("copy: {text}"),
    });
    let action = format!("→ {payload}");
    let lead = format!("[{number}] ");
    let mut lines = surface.hanging(&surface.paint(tone, &lead), tone, &button.label);
    match lines.last_mut() {
        Some(line) if surface.fits(&format!("{line} {action}")) => {
            *line += &format!(" {}", surface.paint(Tone::Faint, &action))
        }
        _ => {
            let arrow = " ".repeat(lead.len()) + &surface.paint(Tone::Faint, "→ ");
            lines.extend(surface.hanging(&arrow, Tone::Faint, &payload));
        }
    }
    if let Some(question) = button.confirm.as_ref().filter(|_| !surface.asks_to_confirm()) {
        let prefix = " ".repeat(lead.len()) + "confirm first: ";
        lines.extend(surface.hanging(&prefix, Tone::Faint, question));
    }
    lines
}
