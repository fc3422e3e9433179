//! The limits that keep a manifest quick to check and to use. They apply to new packages only.

use serde_json::Value;

use super::Manifest;

/// Some lists are searched for each entry of another.
const MAX_LIST: usize = 1_000;
/// Each that is unknown is compared to all known ones, for a suggestion.
const MAX_CAPABILITIES: usize = 2_000;
/// Every tool without a description of its own repeats the plugin's.
const MAX_REPEATED_BYTES: usize = 1 << 20;
/// Each is compiled to up to 256 KiB, and run on every event.
const MAX_REGEXES: usize = 128;
/// Two bytes of pattern, such as `\w`, stand for hundreds of ranges, and folding the case of a wide
/// class looks at each of its characters.
const MAX_CLASSES: usize = 1_024;
const CASELESS_CLASS: usize = 8;

/// The keys that are over a limit, each with its problem. Other checks take too long on those.
pub(super) fn problems(manifest: &Manifest, json: &Value) -> Vec<(String, String)> {
    let mut problems = Vec::new();
    let lists = json.as_object().into_iter().flatten();
    for (key, entries) in lists.filter_map(|(key, value)| Some((key, value.as_array()?.len()))) {
        if entries > MAX_LIST && !super::check::IGNORED_KEYS.contains(&key.as_str()) {
            problems.push((
                key.escape_debug().to_string(),
                format!("has {entries} entries; keep {MAX_LIST} at most"),
            ));
        }
    }
    let inheriting = manifest.tools.iter().filter(|tool| tool.description.is_none()).count();
    if inheriting * manifest.description.len() > MAX_REPEATED_BYTES {
        let problem = format!(
            "is repeated for {inheriting} tools, which makes more than {MAX_REPEATED_BYTES} bytes; shorten it, or give each tool its own"
        );
        problems.push(("description".into(), problem));
    }
    let required = manifest.event_consumers.iter().flat_map(|it| &it.required_permissions);
    let named = manifest.capability_names().chain(required).count();
    if named > MAX_CAPABILITIES {
        let problem = format!(
            "{named} are named, with those of tools and consumers; keep {MAX_CAPABILITIES} at most"
        );
        problems.push(("capabilities".into(), problem));
    }
    let mut filters = FilterSize::default();
    manifest
        .event_consumers
        .iter()
        .flat_map(|it| it.filter.values())
        .for_each(|it| filters.add(it));
    for (count, max, things) in [
        (filters.regexes, MAX_REGEXES, "regular expressions"),
        (
            filters.classes,
            MAX_CLASSES,
            "character classes in regular expressions, where one that ignores case counts as eight",
        ),
        (filters.searches, MAX_LIST, "texts to search for"),
    ] {
        if count > max {
            problems.push((
                "eventConsumers".into(),
                format!("their filters have {count} {things}; keep {max} at most"),
            ));
        }
    }
    problems
}

#[derive(Default)]
struct FilterSize {
    regexes: usize,
    classes: usize,
    searches: usize,
}

impl FilterSize {
    fn add(&mut self, condition: &Value) {
        for (operator, operand) in condition.as_object().into_iter().flatten() {
            match (operator.as_str(), operand) {
                ("regex", Value::String(pattern)) => {
                    self.regexes += 1;
                    self.classes += class_weight(pattern);
                }
                ("contains" | "containsAny", _) => {
                    self.searches += operand.as_array().map_or(1, Vec::len)
                }
                _ => self.add(operand),
            }
        }
    }
}

/// Errs on the high side, so that it needs no parsing.
fn class_weight(pattern: &str) -> usize {
    let is_named_class = |rest: &&str| rest.starts_with(['p', 'P', 'w', 'W', 'd', 'D', 's', 'S']);
    let operations = ["--", "&&", "~~"].map(|operator| pattern.matches(operator).count());
    let classes = pattern.matches('[').count()
        + pattern.split('\\').skip(1).filter(is_named_class).count()
        + operations.iter().sum::<usize>();
    let sets_caseless =
        |flags: &str| flags.chars().take_while(|c| !matches!(c, ':' | ')' | '<')).any(|c| c == 'i');
    let may_ignore_case = pattern.split('?').skip(1).any(sets_caseless);
    classes * if may_ignore_case { CASELESS_CLASS } else { 1 }
}
