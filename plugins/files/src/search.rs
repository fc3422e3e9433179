//! Finds text in the names and the lines of files.

use std::collections::{HashSet, VecDeque};

use chattree_sdk::folders::{self, Entry, Kind};
use chattree_sdk::parts::PART_BYTES;
use chattree_sdk::{Error, Output, Result, core};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{folder_or_all, join, text};

/// Leaves some of the call's time to answer.
const TIME_MS: i64 = 20_000;
const MAX_FILE_BYTES: u64 = 4 << 20;
const LINES_PER_FILE: usize = 5;
/// Of a long line, this much before the text and after its start.
const BYTES_AROUND: usize = 120;
const SKIPPED: [&str; 3] = ["__pycache__", "node_modules", "target"];

/// Finds the files that have a text in their name or their content, and shows the lines that have it.
/// It skips hidden folders, node_modules, target, and the content of files over 4 MB.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Search {
    /// Plain text such as .csv, without wildcards. Case does not matter.
    text: String,
    /// The whole path of the folder to search, with all below it. By default, each granted folder.
    path: Option<String>,
}

pub(crate) fn search(Search { text, path }: Search) -> Result<Output> {
    if text.is_empty() {
        return Err(Error::invalid_argument("say what text to find"));
    }
    let (wanted, deadline) = (text.to_lowercase(), core::now() + TIME_MS);
    // Nearest first. One granted folder may lie in another.
    let (mut pending, mut seen, mut found) = (VecDeque::new(), HashSet::new(), String::new());
    for folder in folder_or_all(path) {
        pending.extend(entries(&folder)?);
    }
    while let Some((path, Entry { name, kind, .. })) = pending.pop_front() {
        if !seen.insert(path.clone()) {
            continue;
        }
        let mut lines = match kind {
            Kind::File => matching_lines(&path, &wanted),
            _ => Vec::new(),
        };
        if name.to_lowercase().contains(&wanted) {
            lines.insert(0, format!("- {path}{}\n", if kind == Kind::Folder { "/" } else { "" }));
        }
        let lines = lines.concat();
        if found.len() + lines.len() > PART_BYTES {
            found += "\n[There is more. Name a longer text or a smaller folder.]";
            break;
        } else if core::now() > deadline {
            found += &format!(
                "\n[Time ran out after {} files and folders, at {path}. Search a smaller folder.]",
                seen.len()
            );
            break;
        }
        found += &lines;
        if kind == Kind::Folder && !name.starts_with('.') && !SKIPPED.contains(&&*name) {
            // One that cannot be opened should not hide what the others have.
            pending.extend(entries(&path).unwrap_or_default());
        }
    }
    if found.is_empty() {
        found = format!("No file has the plain text {text:?} in its name or its content.");
    }
    Ok(Output::text(found.trim()).for_model())
}

fn entries(folder: &str) -> Result<Vec<(String, Entry)>> {
    Ok(folders::list(folder)?.into_iter().map(|entry| (join(folder, &entry.name), entry)).collect())
}

/// None for a file that is large, or not text.
fn matching_lines(path: &str, wanted: &str) -> Vec<String> {
    let Ok(text) = text::read(path, MAX_FILE_BYTES) else { return Vec::new() };
    let mut matches = text.content.lines().zip(1..).filter_map(|(line, number)| {
        let at = line.to_lowercase().find(wanted)?;
        let start = line.floor_char_boundary(at.saturating_sub(BYTES_AROUND));
        let excerpt = line[start..line.floor_char_boundary(at + BYTES_AROUND)].trim();
        Some(format!("- {path}:{number}: {excerpt}\n"))
    });
    let mut lines = Vec::from_iter(matches.by_ref().take(LINES_PER_FILE));
    if let more @ 1.. = matches.count() {
        lines.push(format!("- {path}: and {more} more lines\n"));
    }
    lines
}
