//! Compares what happened in a step with what the step expects.

use serde_json::Value;

use super::file::{Action, Step};
use super::observe::Observed;
use super::pattern::{self, Shape};
use super::report::Finding;

/// The keys of `expect`. `observe` gives each its value.
pub(super) const SUBJECTS: &[(&str, Shape)] = &[
    ("text", Shape::Text),
    ("data", Shape::Any),
    (EXACT_DATA, Shape::Json),
    ("card", Shape::Object),
    ("files", Shape::List),
    ("audience", Shape::Text),
    ("error", Shape::Text),
    ("error_code", Shape::Text),
    ("denied", Shape::List),
    ("verdict", Shape::Text),
    ("reason", Shape::Text),
    ("status", Shape::Number),
    ("outcomes", Shape::List),
    ("events", Shape::List),
    ("http", Shape::List),
    ("ai", Shape::List),
    ("device", Shape::List),
    ("log", Shape::Text),
    ("tasks", Shape::List),
    ("settings", Shape::Object),
    ("folders", Shape::Object),
    ("tools", Shape::List),
    ("widgets", Shape::Object),
    ("sections", Shape::Object),
    ("extension", Shape::Text),
];

const EXACT_DATA: &str = "exact_data";
const OF_A_RESULT: [&str; 6] = ["text", "data", EXACT_DATA, "card", "files", "audience"];
const OF_A_FAILURE: [&str; 3] = ["error", "error_code", "denied"];

pub(super) struct Expectation {
    pub(super) line: usize,
    pub(super) subject: &'static str,
    pub(super) pattern: Value,
}

impl Step {
    pub(super) fn expects(&self, subject: &str) -> bool {
        self.expectations.iter().any(|expectation| expectation.subject == subject)
    }
}

pub(super) fn check(step: &Step, observed: &Observed) -> Vec<Finding> {
    let mut findings: Vec<_> =
        surprises(step, observed).into_iter().map(|text| Finding::new(step.line, text)).collect();
    // A missing result is reported once, not again for each expected part of it.
    let skips_result = !findings.is_empty() && observed.facts["audience"].is_null();
    for Expectation { line, subject, pattern } in &step.expectations {
        let is_exact = *subject == EXACT_DATA;
        let actual = observed.facts.get(if is_exact { "data" } else { subject });
        let holds = match is_exact {
            true => actual.is_some_and(|actual| pattern::equals(pattern, actual)),
            false => pattern::matches(pattern, actual.unwrap_or(&Value::Null)),
        };
        if holds || skips_result && OF_A_RESULT.contains(subject) {
            continue;
        }
        let message = match actual {
            Some(_) => format!("expect.{subject} does not match"),
            None => format!("expect.{subject} has nothing to match: {}", observed.gist),
        };
        let shown = |it: &Value| if is_exact { it.clone() } else { pattern::aligned(pattern, it) };
        let difference = actual.map(|actual| (pattern.clone(), shown(actual)));
        findings.push(Finding { line: *line, message, difference: difference.map(Box::new) });
    }
    findings
}

/// A denial that the step does not expect and that fails nothing, because the plugin hid it.
pub(super) fn hidden_denial(step: &Step, observed: &Observed) -> Option<Finding> {
    let is_hidden = observed.facts["error_code"] != "permission-denied" && !step.expects("denied");
    let denied = observed.facts.get("denied").filter(|_| is_hidden)?;
    let message = format!(
        "the plugin was denied {denied} and did not pass that on; declare and grant it, or expect it \
         with expect.denied"
    );
    Some(Finding::new(step.line, message))
}

/// What went wrong without the step saying that it would.
fn surprises(step: &Step, observed: &Observed) -> Vec<String> {
    let facts = &observed.facts;
    let expects_failure = OF_A_FAILURE.iter().any(|subject| step.expects(subject));
    let mut surprises: Vec<_> = (observed.unscripted.iter())
        .map(|request| format!("{}; {}", request.problem, request.remedy))
        .collect();
    let mut unless = |is_expected: bool, surprise: String| {
        if !is_expected && !surprises.contains(&surprise) {
            surprises.push(surprise);
        }
    };
    if let Some(error) = &observed.call_error {
        unless(expects_failure, format!("the call failed ({}): {error}", error.kind().code()));
    }
    let is_call = matches!(step.action, Some(Action::Run(_) | Action::Call { .. }));
    if let Some((source, error)) = &observed.background_error {
        let is_expected = step.expects("outcomes") || expects_failure && !is_call;
        unless(is_expected, format!("{source} failed ({}): {error}", error.kind().code()));
    }
    if let Some(cause) = &observed.extension_error {
        let is_expected = step.expects("extension") || expects_failure;
        unless(is_expected, format!("the extension failed: {cause}"));
    }
    if let Some(reason) = facts["reason"].as_str() {
        unless(
            step.expects("verdict") || step.expects("reason"),
            format!("a hook denied it: {reason}"),
        );
    }
    if let Some(status @ 300..) = facts["status"].as_u64() {
        unless(step.expects("status"), format!("the webhook was refused with status {status}"));
    } else if observed.went_unheard {
        let surprise = "no consumer took it; check the consumers, capabilities and notification \
                        packages in plugin.json, or expect that with expect.outcomes = []";
        unless(step.expects("outcomes"), surprise.into());
    }
    surprises
}
