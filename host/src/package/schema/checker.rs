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
/// The validator collects all errors before it gives the first.
const MAX_ERROR_BYTES: usize = 64 << 20;
/// Sizes of a compiled pattern. For each byte of text, it may take a step for each of its states.
const PATTERN_BYTES: [usize; 2] = [8 * 1024, 256 * 1024];
const BYTES_PER_STATE: usize = 32;

pub(super) struct Checker {
    /// What `validator` was made of.
    pub(super) schema: Map<String, Value>,
    schema_bytes: usize,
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
        let mut loosener = Loosener::new(is_exact, pattern_steps);
        loosener.loosen(&mut schema);
        let value = Value::from(schema.clone());
        Ok(Self {
            schema,
            schema_bytes: value.to_string().len(),
            validator: compile(&value, PATTERN_BYTES[1]).map_err(fault)?,
            steps: loosener.steps,
            steps_per_byte: loosener.steps + loosener.pattern_steps,
        })
    }

    pub(super) fn problems(&self, json: &Json) -> Vec<String> {
        let check = || match json.to_value(MAX_STEPS / self.steps) {
            Some(value) if !self.validator.is_valid(&value) => self.explain(&value),
            _ => Vec::new(),
        };
        match json.as_str().len().saturating_mul(self.steps_per_byte) {
            ..SLOW_BYTE_STEPS => check(),
            SLOW_BYTE_STEPS..MAX_BYTE_STEPS => off_worker(check),
            _ => Vec::new(),
        }
    }

    fn explain(&self, value: &Value) -> Vec<String> {
        if self.error_bytes(value, 0) > MAX_ERROR_BYTES {
            return vec!["the value does not fit, and is too large to say where".into()];
        }
        let mut problems = Vec::new();
        for error in self.validator.iter_errors(value).take(MAX_PROBLEMS) {
            describe(&error, &mut problems);
        }
        problems
    }

    /// The most that errors could hold, since each copies its field's path and a part of the schema.
    fn error_bytes(&self, value: &Value, path_bytes: usize) -> usize {
        let members = value.as_object().into_iter().flatten().map(|(key, it)| (key.len(), it));
        let items = value.as_array().into_iter().flatten().map(|it| (0, it));
        let own = self.schema_bytes.saturating_add(self.steps.saturating_mul(path_bytes));
        let inner = |(key_bytes, it)| self.error_bytes(it, path_bytes + key_bytes + 1);
        members.chain(items).map(inner).fold(own, usize::saturating_add)
    }
}

/// None for a pattern that is too large, or that the engine does not know.
fn pattern_steps(pattern: &str) -> Option<usize> {
    let fits = |&bytes: &usize| compile(&json!({"pattern": pattern}), bytes).is_ok();
    PATTERN_BYTES.into_iter().find(fits).map(|bytes| bytes / BYTES_PER_STATE)
}

/// Patterns run on an engine that never backtracks.
fn compile(schema: &Value, pattern_bytes: usize) -> Result<Validator, ValidationError<'static>> {
    let patterns = PatternOptions::regex().size_limit(pattern_bytes);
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
