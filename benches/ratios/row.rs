//! A line of the table, and whether it meets its target.

use std::fmt;

use crate::stopwatch::{Comparison, Ratio};

pub(crate) struct Row {
    pub(crate) work: String,
    pub(crate) ours: String,
    pub(crate) result: String,
    pub(crate) target: String,
    pub(crate) is_met: bool,
}

impl Row {
    /// Ours may take `factor` times as long as `other`.
    pub(crate) fn within(work: &str, factor: f64, other: &str, times: Comparison) -> Self {
        let Ratio { low, median, high } = times.ratio;
        Self {
            work: work.into(),
            ours: times.ours.to_string(),
            result: format!("{median:.2}× {other} ({low:.2}–{high:.2})"),
            target: format!("{factor:.2}").trim_end_matches('0').trim_end_matches('.').to_owned()
                + "×",
            is_met: median <= factor,
        }
    }

    /// Ours must be `factor` times as fast as `other`.
    pub(crate) fn faster(work: &str, factor: f64, other: &str, times: Comparison) -> Self {
        let Ratio { low, median, high } = times.ratio.inverse();
        Self {
            work: work.into(),
            ours: times.ours.to_string(),
            result: format!("{median:.1}× as fast as {other} ({low:.1}–{high:.1})"),
            target: format!("{factor}× as fast"),
            is_met: median >= factor,
        }
    }

    /// Ours must reach `percent` of `other`.
    pub(crate) fn reaches(
        work: &str,
        percent: f64,
        other: &str,
        ours: String,
        share: Ratio,
    ) -> Self {
        let [low, median, high] = [share.low, share.median, share.high].map(|it| 100.0 * it);
        Self {
            work: work.into(),
            ours,
            result: format!("{median:.0}% of {other} ({low:.0}–{high:.0})"),
            target: format!("{percent}%"),
            is_met: median >= percent,
        }
    }
}

/// In Markdown, with a miss in bold.
impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { work, ours, result, target, is_met } = self;
        let bold = if *is_met { "" } else { "**" };
        write!(f, "| {work} | {ours} | {bold}{result}{bold} | {target} |")
    }
}
