//! Aligned columns, of which the last one wraps.

use std::collections::HashMap;

use anstyle::Style;

use super::screen::{columns, pad};
use super::{Screen, escape, style};

const GAP: usize = 2;
/// With less room than this, a last cell that does not fit goes below its row.
const MIN_LAST_COLUMN: usize = 24;

pub(crate) struct Table<const N: usize> {
    rows: Vec<[(Style, String); N]>,
    /// By the index of the row that each goes below.
    notes: HashMap<usize, String>,
}

impl<const N: usize> Table<N> {
    pub(crate) fn new() -> Self {
        Self { rows: Vec::new(), notes: HashMap::new() }
    }

    pub(crate) fn with_header(titles: [&str; N]) -> Self {
        let mut table = Self::new();
        table.row(titles.map(|title| (style::FAINT, title)));
        table
    }

    pub(crate) fn row(&mut self, cells: [(Style, &str); N]) {
        self.rows.push(cells.map(|(style, text)| (style, text.to_owned())));
    }

    /// Adds a row, and below it a faint line that is in no column.
    pub(crate) fn row_with_note(&mut self, cells: [(Style, &str); N], note: String) {
        self.notes.insert(self.rows.len(), note);
        self.row(cells);
    }

    pub(crate) fn lines(&self, screen: Screen) -> Vec<String> {
        let widest = |column: usize| {
            self.rows.iter().map(|row| columns(&escape::line(&row[column].1))).max().unwrap_or(0)
        };
        let widths: Vec<_> = (0..N - 1).map(|column| widest(column) + GAP).collect();
        let needed = widths.iter().sum::<usize>() + widest(N - 1).min(MIN_LAST_COLUMN);
        let is_cramped = screen.width.is_some_and(|width| width < needed);
        let row_lines = |row: &[(Style, String); N]| {
            let cell = |((style, text), width): (&(Style, String), &usize)| {
                pad(&screen.paint(*style, &escape::line(text)), *width)
            };
            let lead: String = row.iter().zip(&widths).map(cell).collect();
            let (style, last) = &row[N - 1];
            if !is_cramped {
                return screen.hanging(&lead, *style, last);
            }
            let mut lines = if screen.width.is_some_and(|width| columns(lead.trim_end()) > width) {
                let cells: Vec<_> = row[..N - 1].iter().map(|(_, it)| escape::line(it)).collect();
                screen.lines(row[0].0, &cells.join(&" ".repeat(GAP)))
            } else {
                vec![lead.trim_end().to_owned()]
            };
            if !last.is_empty() {
                lines.extend(screen.hanging("  ", *style, last));
            }
            lines
        };
        let mut lines = Vec::new();
        for (index, row) in self.rows.iter().enumerate() {
            lines.extend(row_lines(row));
            let note = self.notes.get(&index).into_iter();
            lines.extend(note.flat_map(|note| screen.hanging("  ", style::FAINT, note)));
        }
        lines
    }

    pub(crate) fn render(&self, screen: Screen) -> String {
        self.lines(screen).join("\n")
    }
}

/// A time, for a table's cell.
pub(crate) fn local_time(zone: &jiff::tz::TimeZone, time: std::time::SystemTime) -> String {
    zone.to_datetime(time.try_into().unwrap_or_default()).strftime("%F %T").to_string()
}
