//! Finds notes by their words, and by meaning where the host has an embedding model.

use chattree_sdk::notes::{self, Note};
use chattree_sdk::{Error, Result, ai};

const MAX_FOUND: usize = 10;
/// Of those that are searched one by one.
const MAX_WORDS: usize = 12;
const NOTES_PER_WORD: u32 = 100;
/// Small models give unrelated sentences about 0.1, and related ones 0.3 or more.
const MIN_SIMILARITY: f64 = 0.2;

pub(crate) struct Found {
    /// The best first.
    pub(crate) notes: Vec<Note>,
    pub(crate) warning: Option<String>,
}

pub(crate) fn find(query: &str) -> Result<Found> {
    let mut found = notes::search(query, Some(MAX_FOUND as u32))?;
    let mut warning = None;
    match by_meaning(query) {
        Ok(notes) => found.extend(notes),
        // There is no model, the user has not allowed it, or the query is empty.
        Err(Error::Unsupported(_) | Error::PermissionDenied(_) | Error::InvalidArgument(_)) => {}
        Err(error) => {
            warning = Some(format!(
                "Only words were compared, since the search by meaning failed: {error}"
            ))
        }
    }
    found.extend(by_any_word(query)?);
    let mut notes: Vec<Note> = Vec::new();
    for note in found {
        if notes.len() < MAX_FOUND && notes.iter().all(|known| known.id != note.id) {
            notes.push(note);
        }
    }
    Ok(Found { notes, warning })
}

fn by_meaning(query: &str) -> Result<Vec<Note>> {
    let passages = ai::search(query, Some(MAX_FOUND as u32), Some(MIN_SIMILARITY))?;
    passages.iter().map(|passage| notes::get(&passage.id)).collect()
}

/// A question has words that its answer lacks. A word counts for more the fewer notes have it.
fn by_any_word(query: &str) -> Result<Vec<Note>> {
    let words = query.split(|c: char| !c.is_alphanumeric()).flat_map(stems);
    let mut scored: Vec<(f64, Note)> = Vec::new();
    for word in words.take(MAX_WORDS) {
        let notes = notes::search(&word, Some(NOTES_PER_WORD))?;
        let weight = 1.0 / notes.len() as f64;
        for note in notes {
            match scored.iter_mut().find(|(_, known)| known.id == note.id) {
                Some((score, _)) => *score += weight,
                None => scored.push((weight, note)),
            }
        }
    }
    scored.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    Ok(scored.into_iter().map(|(_, note)| note).collect())
}

/// What to search for in place of a word. The host finds longer words by their start, so that "dogs"
/// finds "dog". Chinese and Japanese have no spaces, and go by pairs of characters.
fn stems(word: &str) -> Vec<String> {
    let letters = Vec::from_iter(word.chars());
    match letters.len() {
        _ if letters.iter().any(|it| ('\u{3040}'..='\u{9fff}').contains(it)) => {
            letters.windows(2).map(String::from_iter).collect()
        }
        ..3 => Vec::new(),
        count => vec![String::from_iter(&letters[..(count - 1).clamp(3, 5)])],
    }
}
