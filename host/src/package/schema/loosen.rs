//! Takes out of a flat schema what cannot be checked quickly and surely, so that what remains
//! accepts at least all that the original does.

use serde_json::{Map, Value, json};

use super::flatten::add_to_all_of;
use super::keywords::subschemas;

const MAX_PATTERNS: usize = 64;
/// `unevaluated…` takes exponential time in nested alternatives. Drafts differ on the others.
const UNCHECKED: [&str; 5] =
    ["unevaluatedProperties", "unevaluatedItems", "format", "contentEncoding", "contentMediaType"];
/// A schema that accepts more would make these accept less.
const INVERTING: [&str; 3] = ["not", "if", "contains"];

pub(super) struct Loosener {
    /// Whether the flat schema means what the original does.
    is_exact: bool,
    /// A pattern's steps for each byte, if it can be used.
    steps_of: fn(&str) -> Option<usize>,
    patterns: usize,
    /// About the steps that checking one value may take.
    pub(super) steps: usize,
    /// What its patterns add to that for each byte.
    pub(super) pattern_steps: usize,
}

impl Loosener {
    pub(super) fn new(is_exact: bool, steps_of: fn(&str) -> Option<usize>) -> Self {
        Self { is_exact, steps_of, patterns: 0, steps: 0, pattern_steps: 0 }
    }

    /// Says whether it changed anything.
    pub(super) fn loosen(&mut self, schema: &mut Map<String, Value>) -> bool {
        let mut has_changed = false;
        self.steps += 1;
        schema.retain(|keyword, value| {
            let entries = value.as_array().map(Vec::len).or(value.as_object().map(Map::len));
            self.steps += entries.unwrap_or(0) / 4;
            let mut is_looser = false;
            for inner in subschemas(keyword, value).into_iter().filter_map(Value::as_object_mut) {
                is_looser |= self.loosen(inner);
            }
            let is_unsure = (is_looser || !self.is_exact) && INVERTING.contains(&keyword.as_str());
            let is_dropped = is_unsure
                || UNCHECKED.contains(&keyword.as_str())
                || keyword == "pattern" && !value.as_str().is_some_and(|it| self.admit(it));
            has_changed |= is_looser || is_dropped;
            !is_dropped
        });
        let by_pattern = schema.get("patternProperties").and_then(Value::as_object);
        if by_pattern.is_some_and(|it| !it.keys().all(|pattern| self.admit(pattern))) {
            schema.retain(|key, _| key != "patternProperties" && key != "additionalProperties");
            has_changed = true;
        }
        // Authors write `oneOf` for alternatives that overlap, and their plugins take either.
        if let Some(alternatives) = schema.shift_remove("oneOf") {
            add_to_all_of(schema, json!({"anyOf": alternatives}));
            has_changed = true;
        }
        has_changed
    }

    fn admit(&mut self, pattern: &str) -> bool {
        self.patterns += 1;
        let steps = if self.patterns <= MAX_PATTERNS { (self.steps_of)(pattern) } else { None };
        self.pattern_steps += steps.unwrap_or(0);
        steps.is_some()
    }
}
