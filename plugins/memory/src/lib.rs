//! Remembers, finds and forgets things, as notes that the user and other plugins share.

mod search;

use chattree_sdk::notes::{self, Note};
use chattree_sdk::ui::Card;
use chattree_sdk::{Error, Output, Result, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

chattree_sdk::tools!(
    Tool::new("remember", remember),
    Tool::new("recall", recall),
    Tool::new("memories", memories),
    Tool::new("forget", forget),
);

const TITLE_CHARS: usize = 80;
/// Of each note that is found, so that all of them fit a model's context.
const EXCERPT_CHARS: usize = 800;
const NEWEST: u32 = 20;

/// Saves a fact for later conversations. Use it when the user asks you to remember something, or tells
/// you a lasting fact or preference. Save one fact in each call.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Remember {
    /// A whole sentence that makes sense alone, such as "The user's dog is called Rex."
    text: String,
}

fn remember(Remember { text }: Remember) -> Result<String> {
    let text = text.trim();
    let title =
        text.lines().next().ok_or_else(|| Error::invalid_argument("say what to remember"))?;
    let title = shorten(title, TITLE_CHARS);
    Ok(match notes::search(&title, None)?.iter().find(|note| note.content == text) {
        Some(known) => format!("Already remembered, with the id {}.", known.id),
        None => format!("Remembered, with the id {}.", notes::create(&title, text)?.id),
    })
}

/// Searches what has been remembered, and the user's other notes. Use it before you answer a question
/// about the user, or say that you do not know something that they may have told you. The best matches
/// come first, and later ones may be unrelated.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Recall {
    /// A few key words, or a question.
    query: String,
}

fn recall(Recall { query }: Recall) -> Result<Output> {
    let search::Found { notes, warning } = search::find(&query)?;
    let line = |note: &Note| {
        let text = shorten(&text_of(note), EXCERPT_CHARS).replace('\n', "\n  ");
        format!("- {text} (id {})", note.id)
    };
    let mut lines = Vec::from_iter(notes.iter().map(line));
    if lines.is_empty() {
        lines.push("Nothing about that is remembered. Other words may find it.".into());
    }
    lines.extend(warning.map(|warning| format!("\n{warning}")));
    Ok(Output::text(lines.join("\n")).for_model())
}

/// Shows the user what was remembered most recently.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Memories {}

fn memories(_: Memories) -> Result<Card> {
    let (newest, card) = (notes::search("", Some(NEWEST))?, Card::new("Memories").icon("note"));
    if newest.is_empty() {
        return Ok(card.text("Nothing is remembered yet. Add something with /remember."));
    }
    let items = newest.iter().map(|note| (&note.title, format!("/forget {}", note.id)));
    Ok(card.subtitle("Newest first").items(items))
}

/// Deletes one memory for good. Find its id with recall first. To correct a memory, forget it and
/// remember the new fact.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Forget {
    /// As recall or memories shows it.
    id: String,
}

fn forget(Forget { id }: Forget) -> Result<String> {
    let note = notes::get(id.trim()).map_err(|error| match error {
        Error::NotFound(_) => Error::NotFound("no memory has that id; recall shows the ids".into()),
        error => error,
    })?;
    notes::delete(&note.id)?;
    Ok(format!("Forgot: {}", note.title))
}

/// A note from elsewhere may have a title that its content does not repeat.
fn text_of(Note { title, content, .. }: &Note) -> String {
    match content.starts_with(title.trim_end_matches('…')) {
        true => content.clone(),
        false => format!("{title}\n{content}").trim_end().to_owned(),
    }
}

fn shorten(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
