//! Long text in parts that fit a model's context.
//!
//! ```
//! use chattree_sdk::parts;
//!
//! let text = "A line.\n".repeat(2_000);
//! let first = parts::pick(&text, 1)?;
//! assert!(first.ends_with("A line.\n\n[Part 1 of 2. Ask for part 2 to read on.]"));
//! assert!(parts::pick(&text, 3).is_err());
//! # Ok::<(), chattree_sdk::Error>(())
//! ```

use crate::{Error, Result};

/// The most that a part has. With a few lines more, the host's assistant still passes it on whole.
pub const PART_BYTES: usize = 10_000;

/// The part with this `number`, counted from 1. Unless that is all of `text`, it ends with a line that
/// says so.
///
/// Errors: [`Error::InvalidArgument`] if there is no such part.
pub fn pick(text: &str, number: usize) -> Result<String> {
    let parts = split(text, PART_BYTES);
    let count = parts.len();
    let part = number.checked_sub(1).and_then(|index| parts.get(index)).ok_or_else(|| {
        Error::invalid_argument(format!("there is no part {number}; the last is part {count}"))
    })?;
    let next = match count - number {
        0 if count == 1 => return Ok(text.to_owned()),
        0 => String::new(),
        _ => format!(" Ask for part {} to read on.", number + 1),
    };
    Ok(format!("{}\n\n[Part {number} of {count}.{next}]", part.trim_end_matches(['\r', '\n'])))
}

/// Cuts after a paragraph, a line or a word, where that leaves a part at least half full.
fn split(mut text: &str, max_bytes: usize) -> Vec<&str> {
    let mut parts = Vec::new();
    while text.len() > max_bytes {
        let most = &text[..text.floor_char_boundary(max_bytes)];
        let after =
            |gap: &&str| Some(most.rfind(gap)? + gap.len()).filter(|end| *end > max_bytes / 2);
        let (part, rest) =
            text.split_at(["\n\n", "\n", " "].iter().find_map(after).unwrap_or(most.len()));
        parts.push(part);
        text = rest;
    }
    parts.push(text);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_cut_at_the_largest_gap_and_never_inside_a_character() {
        assert_eq!(split("one two\n\nx\ny zzzz", 12), ["one two\n\n", "x\ny zzzz"]);
        assert_eq!(split("a\n\nbbb ccc ddd", 12), ["a\n\nbbb ccc ", "ddd"]);
        assert_eq!(split("ééééé", 5), ["éé", "éé", "é"]);
        assert_eq!(split("", 5), [""]);
    }
}
