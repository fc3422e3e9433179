//! Reads a manifest's text, and sets keys in it. That leaves every other byte as its author wrote it.

use std::collections::HashMap;
use std::ops::Range;

use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::value::RawValue;

pub(super) fn parse(manifest: &str) -> serde_json::Result<Value> {
    serde_json::from_str(manifest.trim_start_matches('\u{feff}'))
}

/// `manifest` with `value` under `key`; none unless it is a JSON object with a key. A value that is
/// there already keeps its layout.
pub(super) fn set(manifest: &str, key: &str, value: &Value) -> Option<String> {
    let json = manifest.trim_start_matches('\u{feff}');
    let values: HashMap<String, &RawValue> = serde_json::from_str(json).ok()?;
    // Raw values are slices of the text, so their addresses tell where they are.
    let place = |value: &&RawValue| -> Range<usize> {
        let start = value.get().as_ptr().addr() - manifest.as_ptr().addr();
        start..start + value.get().len()
    };
    let (before_key, _) = json.split_once('{')?.1.split_once('"')?;
    let (written, mut text) = (lay_out(value, before_key)?, manifest.to_owned());
    match values.get(key) {
        Some(old) if serde_json::from_str::<Value>(old.get()).is_ok_and(|it| it == *value) => {}
        Some(old) => text.replace_range(place(old), &written),
        None => {
            let end = values.values().map(|value| place(value).end).max()?;
            text.insert_str(end, &format!(",{before_key}\"{key}\": {written}"));
        }
    }
    Some(text)
}

/// With the line ending and the indentation that come `before_key`, if any do.
fn lay_out(value: &Value, before_key: &str) -> Option<String> {
    let compact = value.to_string();
    // Indentation multiplies a value's size, and the plugin may have chosen both.
    let is_modest = |indent: &&str| indent.len() <= 8 && compact.len() <= 64 << 10;
    let indent = before_key.rsplit_once('\n').map(|(_, indent)| indent);
    let Some(indent) = indent.filter(is_modest) else { return Some(compact) };
    let formatter = PrettyFormatter::with_indent(indent.as_bytes());
    let mut serializer = Serializer::with_formatter(Vec::new(), formatter);
    value.serialize(&mut serializer).ok()?;
    let newline = if before_key.contains('\r') { "\r\n" } else { "\n" };
    Some(
        String::from_utf8(serializer.into_inner())
            .ok()?
            .replace('\n', &format!("{newline}{indent}")),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_new_value_follows_the_files_indentation_and_line_endings() {
        let with_tools = |manifest| set(manifest, "tools", &json!([1])).unwrap();
        assert_eq!(
            with_tools("{\r\n\t\"id\": 1\r\n}"),
            "{\r\n\t\"id\": 1,\r\n\t\"tools\": [\r\n\t\t1\r\n\t]\r\n}"
        );
        assert_eq!(with_tools(r#"{"tools":[],"id":1}"#), r#"{"tools":[1],"id":1}"#);
    }

    #[test]
    fn an_equal_value_keeps_its_layout() {
        let manifest = "{\n  \"tools\": [ 1 ]\n}";
        assert_eq!(set(manifest, "tools", &json!([1])).unwrap(), manifest);
    }
}
