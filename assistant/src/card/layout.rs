//! Cards: in a box on a terminal, and as plain lines anywhere else.

use anstyle::Style;
use chattree_host::ui::{
    Badge, BadgeStyle, Button, ButtonAction, ButtonStyle, Card, Element, Progress, TextBlock,
};

use super::screen::{columns, pad};
use super::{Screen, Table, escape, markdown, style};

/// Lines longer than this are hard to read.
const MAX_WIDTH: usize = 80;
const MIN_INNER_WIDTH: usize = 36;
const BORDER_COLUMNS: usize = 4;
const BAR_COLUMNS: usize = 24;

/// The card without colour, box or wrapping, for a program or a model to read.
pub(crate) fn plain(card: &Card) -> String {
    let sections = sections(Screen::default(), card);
    sections.iter().map(|lines| lines.join("\n")).collect::<Vec<_>>().join("\n---\n")
}

/// Buttons are numbered from 1, in the order in which the card has them.
pub(crate) fn render(screen: Screen, card: &Card) -> String {
    let Some(width) = screen.width else { return plain(card) };
    let inside = Screen { width: Some(width.min(MAX_WIDTH)), ..screen }.narrower(BORDER_COLUMNS);
    let sections = sections(inside, card);
    let widest = sections.iter().flatten().map(|line| columns(line)).max().unwrap_or(0);
    let inner = widest.max(MIN_INNER_WIDTH).min(inside.width.unwrap_or(widest));
    let rule = |left, right| {
        screen.paint(screen.theme.border(), &format!("{left}{}{right}", "─".repeat(inner + 2)))
    };
    let side = screen.paint(screen.theme.border(), "│");
    let framed = |lines: &Vec<String>| -> String {
        lines.iter().map(|line| format!("{side} {} {side}\n", pad(line, inner))).collect()
    };
    let body: Vec<_> = sections.iter().map(framed).collect();
    format!("{}\n{}{}", rule('╭', '╮'), body.join(&(rule('├', '┤') + "\n")), rule('╰', '╯'))
}

/// The header, then the lines between one divider and the next.
fn sections(screen: Screen, card: &Card) -> Vec<Vec<String>> {
    let mut sections = vec![header(screen, card)];
    let mut numbers = 1..;
    for elements in card.elements.split(|element| matches!(element, Element::Divider)) {
        let runs =
            elements.chunk_by(|a, b| matches!((a, b), (Element::Badge(_), Element::Badge(_))));
        let blocks = runs.map(|run| {
            let each = run.iter().map(|element| self::element(screen, element, &mut numbers));
            each.reduce(|lines, badge| beside(screen, lines, badge)).unwrap_or_default()
        });
        let blocks: Vec<_> = blocks.filter(|lines| !lines.is_empty()).collect();
        sections.push(blocks.join(&String::new()));
    }
    sections.retain(|lines| !lines.is_empty());
    sections
}

fn header(screen: Screen, card: &Card) -> Vec<String> {
    let title = screen.lines(style::STRONG, card.title.as_deref().unwrap_or_default());
    let badge = card.badge.as_ref().map(|it| badge(screen, it)).unwrap_or_default();
    let subtitle = screen.lines(style::FAINT, card.subtitle.as_deref().unwrap_or_default());
    [beside(screen, title, badge), subtitle].concat()
}

/// Puts a badge at the end of the last line if it fits there, or else below.
fn beside(screen: Screen, mut lines: Vec<String>, badge: Vec<String>) -> Vec<String> {
    let fits = |line: &str, badge: &str| {
        screen.width.is_none_or(|width| columns(line) + 2 + columns(badge) <= width)
    };
    match (lines.last_mut(), badge.as_slice()) {
        (Some(line), [badge]) if fits(line, badge) => *line = format!("{line}  {badge}"),
        _ => lines.extend(badge),
    }
    lines
}

fn element(
    screen: Screen,
    element: &Element,
    numbers: &mut impl Iterator<Item = usize>,
) -> Vec<String> {
    match element {
        Element::Text(block) => text(screen, block),
        Element::Badge(it) => badge(screen, it),
        Element::Progress(it) => progress(screen, it),
        Element::KeyValues(pairs) => {
            let mut table = Table::new();
            for pair in pairs {
                table.row([(style::FAINT, &pair.label), (style::PLAIN, &pair.value)]);
            }
            table.lines(screen)
        }
        Element::Items(items) => {
            let bullet = screen.paint(style::ACCENT, "• ");
            let mut lines = Vec::new();
            for item in items {
                lines.extend(screen.hanging(&bullet, style::PLAIN, &item.title));
                let subtitle = item.subtitle.iter().filter(|subtitle| !subtitle.is_empty());
                lines.extend(subtitle.flat_map(|text| screen.hanging("  ", style::FAINT, text)));
            }
            lines
        }
        Element::Buttons(buttons) => {
            buttons.iter().zip(numbers).flat_map(|(it, n)| button(screen, n, it)).collect()
        }
        Element::Divider => Vec::new(),
        Element::Custom(custom) => markdown_lines(screen, &custom.fallback),
    }
}

fn text(screen: Screen, block: &TextBlock) -> Vec<String> {
    let style = match block.style.as_deref() {
        Some("code") => style::WARNING,
        _ if block.markdown => return markdown_lines(screen, &block.content),
        Some("title" | "heading" | "headline" | "subtitle" | "bold") => style::STRONG,
        Some("caption" | "muted") => style::FAINT,
        _ => style::PLAIN,
    };
    screen.lines(style, &block.content)
}

fn markdown_lines(screen: Screen, text: &str) -> Vec<String> {
    markdown::render(screen, text).lines().map(str::to_owned).collect()
}

fn badge(screen: Screen, badge: &Badge) -> Vec<String> {
    let style = match badge.style {
        BadgeStyle::Primary => style::ACCENT,
        BadgeStyle::Info => style::INFO,
        BadgeStyle::Success => style::SUCCESS,
        BadgeStyle::Warning => style::WARNING,
        BadgeStyle::Error => style::ERROR,
        BadgeStyle::Neutral | BadgeStyle::White | BadgeStyle::Mono => style::PLAIN,
    };
    screen.lines(style.bold(), &format!("[{}]", escape::line(&badge.text)))
}

fn progress(screen: Screen, progress: &Progress) -> Vec<String> {
    let mut lines = screen.lines(style::PLAIN, progress.label.as_deref().unwrap_or_default());
    let percent = format!("{:.0}%", progress.percent);
    let Some(width) = screen.width else {
        lines.push(percent);
        return vec![lines.join(": ")];
    };
    let length = BAR_COLUMNS.min(width.saturating_sub(" 100%".len()));
    let filled = ((progress.percent / 100.0 * length as f64).round() as usize).min(length);
    let done = screen.paint(style::ACCENT, &"█".repeat(filled));
    let rest = screen.paint(style::FAINT, &"░".repeat(length - filled));
    lines.push(format!("{done}{rest} {percent}"));
    lines
}

/// The action always shows, since a label can say anything.
fn button(screen: Screen, number: usize, button: &Button) -> Vec<String> {
    let style: Style = match button.style {
        ButtonStyle::Primary => style::ACCENT.bold(),
        ButtonStyle::Danger => style::ERROR.bold(),
        ButtonStyle::Secondary | ButtonStyle::White | ButtonStyle::Mono => style::STRONG,
    };
    let payload = escape::line(&match &button.action {
        ButtonAction::Command(payload) | ButtonAction::Url(payload) => payload.clone(),
        ButtonAction::Copy(text) => format!("copy: {text}"),
    });
    let action = format!("→ {payload}");
    let lead = format!("[{number}] ");
    let mut lines = screen.hanging(&screen.paint(style, &lead), style, &button.label);
    let fits = |line: &str| screen.width.is_none_or(|w| columns(line) + 1 + columns(&action) <= w);
    match lines.last_mut() {
        Some(line) if fits(line) => *line += &format!(" {}", screen.paint(style::FAINT, &action)),
        _ => {
            let arrow = " ".repeat(lead.len()) + &screen.paint(style::FAINT, "→ ");
            lines.extend(screen.hanging(&arrow, style::FAINT, &payload));
        }
    }
    lines
}
