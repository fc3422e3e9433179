//! How a scenario went, for a person and as JSON.

use std::time::Duration;

use serde_json::{Value, json};
use similar::{ChangeTag, TextDiff};

use super::Scenario;
use crate::terminal::{Screen, escape, style};

const CONTEXT_LINES: usize = 3;
const DIFF_LINES: usize = 200;
const LOG_LINES: usize = 20;
/// After this, the diff of two huge texts stops searching for the shortest result.
const DIFF_TIME: Duration = Duration::from_secs(2);

pub(crate) struct Report<'a> {
    pub(super) scenario: &'a Scenario,
    pub(crate) failure: Option<StepFailure>,
    pub(super) warnings: Vec<Finding>,
}

pub(crate) struct StepFailure {
    pub(super) index: usize,
    pub(super) findings: Vec<Finding>,
    /// What the plugin logged in the scenario so far.
    pub(super) log: Vec<String>,
}

pub(super) struct Finding {
    pub(super) line: usize,
    pub(super) message: String,
    /// What was expected, and what came.
    pub(super) difference: Option<Box<(Value, Value)>>,
}

impl Finding {
    pub(super) fn new(line: usize, message: impl Into<String>) -> Self {
        Self { line, message: message.into(), difference: None }
    }
}

impl Report<'_> {
    pub(crate) fn warnings(&self) -> impl Iterator<Item = String> {
        let path = self.scenario.path.display();
        self.warnings.iter().map(move |it| format!("{path}:{}: {}", it.line, it.message))
    }

    /// Not wrapped, so that paths stay clickable and a diff keeps its lines.
    pub(crate) fn render(&self, screen: Screen) -> String {
        let Scenario { path, name, steps, .. } = self.scenario;
        let path = escape::line(&path.to_string_lossy());
        let title =
            name.as_ref().map_or(path.clone(), |it| format!("{path}: {}", escape::line(it)));
        let Some(StepFailure { index, findings, log }) = &self.failure else {
            return format!("{} {title}", screen.paint(style::SUCCESS, "ok  "));
        };
        let step = format!("step {} of {}: {}", index + 1, steps.len(), steps[*index].label);
        let mut lines =
            vec![screen.paint(style::STRONG, &escape::line(step.trim_end_matches([':', ' '])))];
        for Finding { line, message, difference } in findings {
            let text = escape::text(message).replace('\n', "\n       ");
            lines.push(format!(
                "{} {text}",
                screen.paint(style::ACCENT, &format!("{path}:{line}:"))
            ));
            lines.extend(
                difference
                    .as_deref()
                    .into_iter()
                    .flat_map(|(expected, actual)| diff(screen, expected, actual)),
            );
        }
        let last = &log[log.len().saturating_sub(LOG_LINES)..];
        let logged =
            |line: &String| screen.paint(style::FAINT, &format!("log: {}", escape::line(line)));
        lines.extend(last.iter().map(logged));
        let mark = screen.paint(style::ERROR.bold(), "FAIL");
        format!("{mark} {title}\n     {}", lines.join("\n     "))
    }

    fn to_json(&self) -> Value {
        let Scenario { path, name, .. } = self.scenario;
        let passed = self.failure.is_none();
        let mut json = json!({"file": path.to_string_lossy(), "name": name, "passed": passed});
        if let Some(StepFailure { index, findings, log }) = &self.failure {
            let describe = |finding: &Finding| {
                let mut json = json!({"line": finding.line, "message": finding.message});
                if let Some((expected, actual)) = finding.difference.as_deref().cloned() {
                    (json["expected"], json["actual"]) = (expected, actual);
                }
                json
            };
            json["step"] = (index + 1).into();
            json["failures"] = findings.iter().map(describe).collect();
            json["log"] = json!(log);
        }
        json
    }
}

fn counts(reports: &[Report<'_>]) -> (usize, usize) {
    let failed = reports.iter().filter(|report| report.failure.is_some()).count();
    (reports.len() - failed, failed)
}

pub(crate) fn to_json(reports: &[Report<'_>]) -> Value {
    let ((passed, failed), scenarios) = (counts(reports), reports.iter().map(Report::to_json));
    json!({"passed": passed, "failed": failed, "scenarios": scenarios.collect::<Value>()})
}

pub(crate) fn summary(screen: Screen, reports: &[Report<'_>]) -> String {
    let (passed, failed) = counts(reports);
    let style = if failed == 0 { style::SUCCESS } else { style::ERROR };
    format!("\n{}", screen.paint(style.bold(), &format!("{passed} passed, {failed} failed")))
}

fn diff(screen: Screen, expected: &Value, actual: &Value) -> Vec<String> {
    // Text whose white space would not show is quoted, as any other value is.
    let is_plain = |text: &str| {
        !text.contains(['\t', '\r'])
            && !text.is_empty()
            && !text.ends_with('\n')
            && text.lines().all(|line| line == line.trim_end())
    };
    let quoted = |text: &str| {
        text.split_inclusive('\n').map(|line| format!("{}\n", json!(line))).collect::<String>()
    };
    let (old, new) = match (expected, actual) {
        (Value::String(old), Value::String(new)) if is_plain(old) && is_plain(new) => {
            (format!("{old}\n"), format!("{new}\n"))
        }
        (Value::String(old), Value::String(new)) if !old.is_empty() && !new.is_empty() => {
            (quoted(old), quoted(new))
        }
        (Value::Object(tests), Value::String(_)) => {
            (format!("{}\n", json!(tests)), format!("{actual}\n"))
        }
        _ => (format!("{expected:#}\n"), format!("{actual:#}\n")),
    };
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(&old, &new);
    let legend = [(style::ERROR, "- expected"), (style::SUCCESS, "+ actual")];
    let mut lines = vec![legend.map(|(style, text)| screen.paint(style, text)).join("  ")];
    for (index, group) in diff.grouped_ops(CONTEXT_LINES).iter().enumerate() {
        lines.extend((index > 0).then(|| "  …".to_owned()));
        lines.extend(group.iter().flat_map(|op| diff.iter_changes(op)).map(|change| {
            let (style, sign) = match change.tag() {
                ChangeTag::Delete => (style::ERROR, '-'),
                ChangeTag::Insert => (style::SUCCESS, '+'),
                ChangeTag::Equal => (style::PLAIN, ' '),
            };
            let line = visible(change.value().trim_end_matches('\n'));
            screen.paint(style, &format!("{sign} {line}"))
        }));
    }
    if let more @ 1.. = lines.len().saturating_sub(DIFF_LINES) {
        lines.truncate(DIFF_LINES);
        lines.push(format!("  … and {more} more lines; --json has them all"));
    }
    lines.into_iter().map(|line| format!("  {line}")).collect()
}

/// Spells out what would make two different lines look the same, such as a no-break space.
fn visible(line: &str) -> String {
    let spell = |c: char| match c {
        ' ' => c.to_string(),
        '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}' => c.escape_default().to_string(),
        _ if c.is_whitespace() => c.escape_default().to_string(),
        _ => c.to_string(),
    };
    escape::line(&line.chars().map(spell).collect::<String>())
}
