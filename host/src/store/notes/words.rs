//! Turns notes and queries into the words that FTS5 sees.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use crate::base::text::fold;

/// Scripts that put no spaces between words: Thai and Lao, Myanmar, Khmer, kana, and Han.
const UNSPACED: [RangeInclusive<char>; 7] = [
    '\u{0E00}'..='\u{0EFF}',
    '\u{1000}'..='\u{109F}',
    '\u{1780}'..='\u{17FF}',
    '\u{3040}'..='\u{30FF}',
    '\u{3400}'..='\u{9FFF}',
    '\u{F900}'..='\u{FAFF}',
    '\u{20000}'..='\u{3FFFF}',
];

/// A shorter prefix matches nearly every note, and slowly.
const MIN_PREFIX_CHARS: usize = 3;

/// Folded letters and digits between spaces. Each character of an unspaced script is a word, so
/// that a phrase finds any run of them.
pub(super) fn indexed(text: &str) -> String {
    let mut words = String::with_capacity(text.len());
    for c in fold(text).chars() {
        match c {
            _ if !c.is_alphanumeric() => words.push(' '),
            _ if UNSPACED.iter().any(|script| script.contains(&c)) => words.extend([' ', c, ' ']),
            _ => words.push(c),
        }
    }
    words
}

/// An FTS5 expression for notes that have every word of `query`, or a longer one that starts with
/// it. None if the query has no words.
pub(super) fn expression(query: &str) -> Option<String> {
    let phrases: BTreeSet<String> = query.split_whitespace().filter_map(phrase).collect();
    (!phrases.is_empty()).then(|| Vec::from_iter(phrases).join(" "))
}

fn phrase(word: &str) -> Option<String> {
    let words = indexed(word);
    let is_prefix = words.split_whitespace().last()?.chars().count() >= MIN_PREFIX_CHARS;
    Some(format!("\"{words}\"{}", if is_prefix { "*" } else { "" }))
}
