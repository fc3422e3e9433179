//! One property of an iCalendar or vCard file.

use std::borrow::Cow;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use quoted_printable::ParseMode;

const QUOTED_PRINTABLE: &str = "QUOTED-PRINTABLE";

/// A property, unfolded.
pub(super) struct Line {
    /// In upper case, without a vCard's group.
    pub(super) name: String,
    pub(super) text: String,
    pub(super) span: Range<usize>,
    /// If not, `text` has replacement characters.
    is_utf8: bool,
}

/// Joins folded lines. It works on bytes, since programs fold in the middle of a character. A
/// line's span takes in the blank lines after it.
pub(super) fn unfold(bytes: &[u8]) -> Vec<(Range<usize>, Vec<u8>)> {
    let mut lines: Vec<(Range<usize>, Vec<u8>)> = Vec::new();
    // The state of the last line. `is_quoted` (quoted-printable) is None until its first colon is
    // seen.
    let (mut is_quoted, mut is_soft_break) = (None, false);
    let mut at = 0;
    for piece in bytes.split(|byte| matches!(byte, b'\r' | b'\n')) {
        let span = at..bytes.len().min(at + piece.len() + 1);
        let is_after_cr = bytes[..at].ends_with(b"\r");
        at += piece.len() + 1;
        match (lines.last_mut(), piece) {
            (Some((last_span, _)), []) if is_after_cr => {
                last_span.end = span.end;
                continue;
            }
            (Some((_, last)), _) if is_soft_break => {
                last.truncate(last.trim_ascii_end().len() - 1);
                last.extend(piece);
            }
            (Some(_), []) => {}
            (Some((_, last)), [b' ' | b'\t', rest @ ..]) => last.extend(rest),
            _ => {
                lines.push((span.clone(), piece.into()));
                is_quoted = None;
            }
        }
        let Some((last_span, last)) = lines.last_mut() else { continue };
        last_span.end = span.end;
        if is_quoted.is_none() && piece.contains(&b':') {
            is_quoted = Some(has_parameter(last, QUOTED_PRINTABLE));
        }
        is_soft_break = is_quoted == Some(true) && piece.trim_ascii_end().ends_with(b"=");
    }
    lines
}

fn has_parameter(line: &[u8], word: &str) -> bool {
    let head = line.split(|byte| *byte == b':').next().unwrap_or_default();
    head.windows(word.len()).any(|window| window.eq_ignore_ascii_case(word.as_bytes()))
}

/// Encodes the chosen bytes as quoted-printable.
fn quote(bytes: &[u8], is_chosen: impl Fn(u8) -> bool) -> Vec<u8> {
    let spell = |byte: &u8| match is_chosen(*byte) {
        true => format!("={byte:02X}").into_bytes(),
        false => vec![*byte],
    };
    bytes.iter().flat_map(spell).collect()
}

/// Looks up a character set, including Windows' East Asian code pages. `label` is in upper case.
fn charset_named(label: &str) -> Option<&'static Encoding> {
    let label = match label {
        "CP932" => "shift_jis",
        "CP936" => "gbk",
        "CP949" => "euc-kr",
        "CP950" => "big5",
        other => other,
    };
    Encoding::for_label_no_replacement(label.as_bytes())
}

impl Line {
    pub(super) fn new(span: Range<usize>, mut raw: Vec<u8>) -> Self {
        // Outlook's vCards name a character set and then use it raw. Quoting keeps those bytes.
        if !raw.is_ascii() && has_parameter(&raw, "CHARSET=") && str::from_utf8(&raw).is_err() {
            let is_quoted = has_parameter(&raw, QUOTED_PRINTABLE);
            let value = raw.split_off(raw.iter().position(|byte| *byte == b':').unwrap_or(0));
            raw.extend(b";ENCODING=QUOTED-PRINTABLE");
            raw.extend(quote(&value, |byte| !byte.is_ascii() || byte == b'=' && !is_quoted));
        }
        let (text, is_utf8) = match String::from_utf8(raw) {
            Ok(text) => (text, true),
            Err(error) => (String::from_utf8_lossy(error.as_bytes()).into_owned(), false),
        };
        let name = text.split([':', ';']).next().unwrap_or_default();
        let name = name.rsplit(['.', '\u{feff}']).next().unwrap_or_default();
        // Text that a careless export left unfolded is no property, even if it reads "End".
        let name =
            if text.contains(':') { name.trim().to_ascii_uppercase() } else { String::new() };
        Self { name, text, span, is_utf8 }
    }

    /// The value as it is written, for properties that have no colon in their parameters.
    pub(super) fn value(&self) -> &str {
        self.text.split_once(':').map_or("", |(_, value)| value.trim())
    }

    /// What ties a vCard's line to its label: `item1` in `item1.TEL`.
    pub(super) fn group(&self) -> Option<&str> {
        self.text.split([':', ';']).next()?.split_once('.').map(|(group, _)| group)
    }

    /// The line without the encodings of vCard 2.1, and still escaped. Unescaping has to come
    /// second, since in Shift JIS or Big5 a backslash can be half of a character.
    pub(super) fn decoded(&self) -> Result<Cow<'_, str>, String> {
        let name = &self.name;
        if !self.is_utf8 {
            return Err(format!("its {name} is not UTF-8; save the file as UTF-8"));
        }
        let (head, value) = self.text.split_once(':').unwrap_or_default();
        let head = head.to_ascii_uppercase();
        let parameter = |key| head.split(';').skip(1).find_map(|it| it.trim().strip_prefix(key));
        let is_encoded =
            |label| parameter("ENCODING=") == Some(label) || parameter(label) == Some("");
        let charset = parameter("CHARSET=").map(|label| label.trim_matches('"'));
        let bytes = if is_encoded(QUOTED_PRINTABLE) {
            // The decoder drops what is not ASCII, and editors do leave that in.
            let ascii = quote(value.as_bytes(), |byte| !byte.is_ascii());
            quoted_printable::decode(ascii, ParseMode::Robust).ok()
        } else if is_encoded("BASE64") || is_encoded("B") {
            STANDARD_PAD_INDIFFERENT.decode(value.split_whitespace().collect::<String>()).ok()
        } else if charset.is_some() && value.contains('\x1b') {
            // ISO-2022-JP is raw ASCII. Other raw text is UTF-8 by now, whatever it names.
            Some(value.into())
        } else {
            return Ok(Cow::Borrowed(&self.text));
        };
        let bytes = bytes.ok_or_else(|| format!("its {name} is not encoded as it says"))?;
        let charset = match charset {
            Some(label) => charset_named(label)
                .ok_or_else(|| format!("its {name} has an unknown character set"))?,
            // With no CHARSET, phones mean UTF-8 and Outlook means Windows-1252.
            None if str::from_utf8(&bytes).is_ok() => UTF_8,
            None => WINDOWS_1252,
        };
        let (value, _, has_errors) = charset.decode(&bytes);
        if has_errors {
            return Err(format!("its {name} is not {}", charset.name()));
        }
        Ok(format!("{name}:{}", value.replace("\r\n", "\n").replace(['\r', '\n'], "\\n")).into())
    }
}
