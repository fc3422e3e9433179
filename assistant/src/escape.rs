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
    spell_out(json, |c| is_unsafe(c) && c != '\n')
}

/// As [`json_text`], and with all that takes no room on a screen escaped too. For what a person
/// approves, since such characters can carry a whole hidden message.
pub fn json_in_full(json: &str) -> String {
    spell_out(json, |c| is_unsafe(c) && c != '\n' || is_invisible(c))
}

/// Unicode's default-ignorable code points.
fn is_invisible(c: char) -> bool {
    matches!(
        u32::from(c),
        0xad | 0x34f | 0x61c | 0x115f..=0x1160 | 0x17b4..=0x17b5 | 0x180b..=0x180f
            | 0x200b..=0x200f | 0x2060..=0x206f | 0x3164 | 0xfe00..=0xfe0f | 0xfeff | 0xffa0
            | 0xfff0..=0xfff8 | 0x1bca0..=0x1bca3 | 0x1d173..=0x1d17a | 0xe0000..=0xe0fff
    )
}

fn spell_out(json: &str, must: impl Fn(char) -> bool) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if must(c) {
            safe.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            safe.push(c);
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    #[test]
    fn hidden_characters_are_spelled_out_as_the_same_json() {
        let shown = super::json_in_full("\"é\u{200b}\u{e0041}\"");
        assert_eq!(shown, r#""é\u200b\udb40\udc41""#);
    }
}
