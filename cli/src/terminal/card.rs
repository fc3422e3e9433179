//! Cards: in a box on a terminal, and as plain lines anywhere else.

use anstyle::Style;
use chattree_assistant::card::{Surface, Tone, sections, to_text};
use chattree_host::ui::{BadgeStyle, ButtonStyle, Card, KeyValue};

use super::screen::{columns, pad};
use super::{Screen, Table, markdown, style};

/// Lines longer than this are hard to read.
const MAX_WIDTH: usize = 80;
const MIN_INNER_WIDTH: usize = 36;
const BORDER_COLUMNS: usize = 4;
const BAR_COLUMNS: usize = 24;

/// Buttons are numbered from 1, in the order in which the card has them.
pub(crate) fn render(screen: Screen, card: &Card) -> String {
    let Some(width) = screen.width else { return to_text(card) };
    let inside = Screen { width: Some(width.min(MAX_WIDTH)), ..screen }.narrower(BORDER_COLUMNS);
    let sections = sections(&inside, card);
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

impl Surface for Screen {
    fn paint(&self, tone: Tone, text: &str) -> String {
        Screen::paint(*self, style_of(tone), text)
    }

    fn fits(&self, line: &str) -> bool {
        self.width.is_none_or(|width| columns(line) <= width)
    }

    fn lines(&self, tone: Tone, text: &str) -> Vec<String> {
        Screen::lines(*self, style_of(tone), text)
    }

    fn hanging(&self, prefix: &str, tone: Tone, text: &str) -> Vec<String> {
        Screen::hanging(*self, prefix, style_of(tone), text)
    }

    fn markdown(&self, text: &str) -> Vec<String> {
        markdown::render(*self, text).lines().map(str::to_owned).collect()
    }

    fn key_values(&self, pairs: &[KeyValue]) -> Vec<String> {
        let mut table = Table::new();
        for pair in pairs {
            table.row([(style::FAINT, &pair.label), (style::PLAIN, &pair.value)]);
        }
        table.lines(*self)
    }

    fn progress_bar(&self, percent: f64) -> Option<String> {
        let length = BAR_COLUMNS.min(self.width?.saturating_sub(" 100%".len()));
        let filled = ((percent / 100.0 * length as f64).round() as usize).min(length);
        let done = self.paint(Tone::Accent, &"█".repeat(filled));
        Some(done + &self.paint(Tone::Faint, &"░".repeat(length - filled)))
    }
}

fn style_of(tone: Tone) -> Style {
    match tone {
        Tone::Faint => style::FAINT,
        Tone::Accent => style::ACCENT,
        Tone::Code => style::WARNING,
        Tone::Badge(BadgeStyle::Primary) | Tone::Button(ButtonStyle::Primary) => {
            style::ACCENT.bold()
        }
        Tone::Badge(BadgeStyle::Info) => style::INFO.bold(),
        Tone::Badge(BadgeStyle::Success) => style::SUCCESS.bold(),
        Tone::Badge(BadgeStyle::Warning) => style::WARNING.bold(),
        Tone::Badge(BadgeStyle::Error) | Tone::Button(ButtonStyle::Danger) => style::ERROR.bold(),
        Tone::Strong | Tone::Badge(_) | Tone::Button(_) => style::STRONG,
        _ => style::PLAIN,
    }
}
