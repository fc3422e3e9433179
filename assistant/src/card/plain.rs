//! The surface that has no colour and no edge.

use chattree_host::ui::KeyValue;
use unicode_width::UnicodeWidthStr;

use super::{Surface, Tone};
use crate::escape;

const COLUMN_GAP: usize = 2;

pub(super) struct PlainText;

impl Surface for PlainText {
    fn paint(&self, _: Tone, text: &str) -> String {
        text.to_owned()
    }

    fn fits(&self, _: &str) -> bool {
        true
    }

    fn lines(&self, _: Tone, text: &str) -> Vec<String> {
        escape::text(text).lines().map(|line| line.trim_end().replace('\t', "    ")).collect()
    }

    fn hanging(&self, prefix: &str, tone: Tone, text: &str) -> Vec<String> {
        let indent = format!("\n{}", " ".repeat(prefix.width()));
        let block = prefix.to_owned() + &self.lines(tone, text).join(&indent);
        block.split('\n').map(|line| line.trim_end().to_owned()).collect()
    }

    fn markdown(&self, text: &str) -> Vec<String> {
        escape::text(text).lines().map(str::to_owned).collect()
    }

    fn key_values(&self, pairs: &[KeyValue]) -> Vec<String> {
        let labels: Vec<_> = pairs.iter().map(|pair| escape::line(&pair.label)).collect();
        let column = labels.iter().map(|label| label.width()).max().unwrap_or(0) + COLUMN_GAP;
        let row = |(label, pair): (&String, &KeyValue)| {
            let prefix = format!("{label}{}", " ".repeat(column - label.width()));
            self.hanging(&prefix, Tone::Plain, &pair.value)
        };
        labels.iter().zip(pairs).flat_map(row).collect()
    }

    fn asks_to_confirm(&self) -> bool {
        false
    }

    fn progress_bar(&self, _: f64) -> Option<String> {
        None
    }
}
