//! Checks values against a schema, and words what is wrong.

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::paths::LocationSegment;
use jsonschema::{Draft, PatternOptions, ValidationError, Validator};
use serde_json::{Map, Value, json};

use super::flatten::{Flat, flatten};
use super::loosen::Loosener;
use crate::Json;
use crate::base::{off_worker, text};

const MAX_PROBLEMS: usize = 5;
const PROBLEM_CHARS: usize = 400;
/// The schema's steps times the number of values. Each step may leave an error in memory.
const MAX_STEPS: usize = 1_000_000;
/// The same for the bytes of the values, which lengths and patterns read.
const MAX_BYTE_STEPS: usize = 200_000_000;
/// A check of more than this would hold up a worker's other tasks.
const SLOW_BYTE_STEPS: usize = 100_000;
const STEPS_PER_PATTERN: usize = 200;
const PATTERN_BYTES: usize = 256 * 1024;

pub(super) struct Checker {
    validator: Validator,
    steps: usize,
    steps_per_byte: usize,
}

impl Checker {
    pub(super) fn new(written: &Map<String, Value>) -> Result<Self, String> {
        let mut written = written.clone();
        // A meta-schema of the author's own would have to be fetched.
        if Draft::default().detect(&json!({"$schema": written.get("$schema")})) == Draft::Unknown {
            written.shift_remove("$schema");
        }
        let fault = |error: ValidationError<'_>| {
            let mut problems = Vec::new();
            describe(&error, &mut problems);
            problems.join("; ")
        };
        jsonschema::meta::validate(&written.clone().into()).map_err(fault)?;
        let Flat { mut schema, is_exact } = flatten(&written);
        let is_usable_pattern = |pattern: &str| compile(&json!({"pattern": pattern})).is_ok();
        let mut loosener = Loosener { is_exact, is_usable_pattern, steps: 0, patterns: 0 };
        loosener.loosen(&mut schema);
        Ok(Self {
            validator: compile(&schema.into()).map_err(fault)?,
            steps: loosener.steps,
            steps_per_byte: loosener.steps + STEPS_PER_PATTERN * loosener.patterns,
        })
    }

    pub(super) fn problems(&self, json: &Json) -> Vec<String> {
        let check = || {
            let mut problems = Vec::new();
            let value = json.to_value(MAX_STEPS / self.steps);
            if let Some(value) = value.filter(|value| !self.validator.is_valid(value)) {
                for error in self.validator.iter_errors(&value).take(MAX_PROBLEMS) {
                    describe(&error, &mut problems);
                }
            }
            problems
        };
        match json.as_str().len().saturating_mul(self.steps_per_byte) {
            ..SLOW_BYTE_STEPS => check(),
            SLOW_BYTE_STEPS..MAX_BYTE_STEPS => off_worker(check),
            _ => Vec::new(),
        }
    }
}

/// Patterns run on an engine that never backtracks.
fn compile(schema: &Value) -> Result<Validator, ValidationError<'static>> {
    let patterns = PatternOptions::regex().size_limit(PATTERN_BYTES);
    jsonschema::options().offline().with_pattern_options(patterns).build(schema)
}

fn describe(error: &ValidationError<'_>, problems: &mut Vec<String>) {
    if problems.len() == MAX_PROBLEMS {
        return;
    }
    let field = field(error);
    let subject = if field.is_empty() { "the object".into() } else { format!("`{field}`") };
    let mut problem = match error.kind() {
        Kind::AnyOf { context } if !context.is_empty() => {
            let nearest = context.iter().min_by_key(|errors| distance(error, errors));
            return nearest.into_iter().flatten().for_each(|error| describe(error, problems));
        }
        Kind::Required { property } => {
            let dot = if field.is_empty() { "" } else { "." };
            format!("`{field}{dot}{}` is missing", property.as_str().unwrap_or_default())
        }
        Kind::AdditionalProperties { unexpected } => {
            format!("{subject} takes no `{}`", unexpected.join("`, `"))
        }
        Kind::Enum { options } => format!("{subject} is not one of {options}"),
        Kind::Constant { expected_value } => format!("{subject} is not {expected_value}"),
        _ => error.masked_with(subject).to_string(),
    };
    text::shorten(&mut problem, PROBLEM_CHARS);
    problems.push(problem);
}

/// How far a value is from an alternative. A wrong type or tag shows that another was meant.
fn distance(whole: &ValidationError<'_>, errors: &[ValidationError<'_>]) -> (bool, usize) {
    let rules_out = |error: &ValidationError<'_>| match error.kind() {
        Kind::Type { .. } => error.instance_path().as_str() == whole.instance_path().as_str(),
        kind => matches!(kind, Kind::Constant { .. }),
    };
    (errors.iter().any(rules_out), errors.len())
}

/// Such as `rows[0].name`.
fn field(error: &ValidationError<'_>) -> String {
    let parts = error.instance_path().into_iter().map(|segment| match segment {
        LocationSegment::Property(name) => format!(".{name}"),
        LocationSegment::Index(index) => format!("[{index}]"),
    });
    parts.collect::<String>().trim_start_matches('.').to_owned()
}
