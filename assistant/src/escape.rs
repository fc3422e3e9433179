//! Spells out the control characters in a plugin's text, so that it cannot steer a terminal or
//! disguise what it says.

use serde_json::Value;

/// C0 and C1 controls, line separators, and what reorders the text that follows it.
fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with its newlines and tabs, and other controls spelled out, as in `\u{1b}`.
pub fn text(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        match is_unsafe(c) && !matches!(c, '\n' | '\t') {
            true => safe.extend(c.escape_default()),
            false => safe.push(c),
        }
    }
    safe
}

/// As [`text`], on one line, so that a name cannot pose as a further line of ours.
pub fn line(line: &str) -> String {
    text(line).replace(['\n', '\t'], " ")
}

/// JSON for the same value, in which the controls that JSON allows raw are escaped too.
pub fn json(value: &Value, pretty: bool) -> String {
    json_text(&if pretty { format!("{value:#}") } else { value.to_string() })
}

/// As [`json`], for JSON that is text already.
pub fn json_text(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        match is_unsafe(c) && c != '\n' {
            true => safe.push_str(&format!("\\u{:04x}", u32::from(c))),
            false => safe.push(c),
        }
    }
    safe
}
