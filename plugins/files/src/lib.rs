//! Lists, searches, reads and writes files in the folders that the user has granted.

mod search;
mod text;

use chattree_sdk::folders::{self, Entry, Kind};
use chattree_sdk::{Error, Output, Result, Tool, parts};
use schemars::JsonSchema;
use serde::Deserialize;

chattree_sdk::tools!(
    Tool::new("list-files", list),
    Tool::new("search-files", search::search),
    Tool::new("read-file", read),
    Tool::new("write-file", write),
);

/// A file is held in memory twice.
const MAX_FILE_BYTES: u64 = 32 << 20;

/// Lists what is in a folder. The names of folders end in a slash.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    /// The folder's whole path. By default, each granted folder.
    path: Option<String>,
    /// Which part of a long list to read. The first by default.
    #[schemars(range(min = 1))]
    part: Option<usize>,
}

fn list(List { path, part }: List) -> Result<Output> {
    let lists = folder_or_all(path).iter().map(|it| listing(it)).collect::<Result<Vec<_>>>()?;
    Ok(Output::text(parts::pick(&lists.join("\n\n"), part.unwrap_or(1))?).for_model())
}

fn listing(folder: &str) -> Result<String> {
    let line = |Entry { name, kind, .. }: Entry| match kind {
        Kind::Folder => format!("\n- {name}/"),
        _ => match folders::metadata(&join(folder, &name)) {
            Ok(it) if it.kind == Kind::Folder => format!("\n- {name}/"),
            Ok(it) => format!("\n- {name} ({} bytes)", it.bytes),
            Err(_) => format!("\n- {name} (cannot be opened)"),
        },
    };
    Ok(match String::from_iter(folders::list(folder)?.into_iter().map(line)) {
        lines if lines.is_empty() => format!("{folder} is empty."),
        lines => format!("{folder} has:{lines}"),
    })
}

/// Reads a text file. A long one comes in parts.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Read {
    /// The file's whole path.
    path: String,
    /// The line to start at, such as one that search-files has found. The first by default.
    #[schemars(range(min = 1))]
    line: Option<usize>,
    /// Which part to read, counted from that line. The first by default.
    #[schemars(range(min = 1))]
    part: Option<usize>,
}

fn read(Read { path, line, part }: Read) -> Result<Output> {
    let text::Text { content, is_exact } = text::read(&path, MAX_FILE_BYTES)?;
    let (line, lines) = (line.unwrap_or(1), || content.split_inclusive('\n'));
    let start: usize = lines().take(line.saturating_sub(1)).map(str::len).sum();
    let mut shown = match &content[start..] {
        "" if line > 1 => {
            return Err(Error::invalid_argument(format!(
                "{path} ends at line {}",
                lines().count()
            )));
        }
        "" => format!("[{path} is empty.]"),
        rest => parts::pick(rest, part.unwrap_or(1))?,
    };
    if !is_exact {
        shown += "\n\n[This file is not UTF-8, so some of its characters are shown as \u{fffd}. Do not write this text back.]";
    }
    Ok(Output::text(shown).for_model())
}

/// Writes a text file in a folder that may be written, and makes any folders on the way.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Write {
    /// The file's whole path.
    path: String,
    /// The exact text.
    content: String,
    /// What to do if the file exists: "replace" all that it holds, or "append" to it. By default, fail.
    if_exists: Option<IfExists>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum IfExists {
    Replace,
    Append,
}

fn write(Write { path, content, if_exists }: Write) -> Result<String> {
    let exists = match folders::metadata(&path) {
        Err(Error::NotFound(_)) => false,
        found => found.map(|_| true)?,
    };
    if let Some((folder, _)) = path.rsplit_once('/').filter(|_| !exists) {
        folders::create_folder(folder)?;
    }
    let done = match if_exists.filter(|_| exists) {
        None if exists => {
            let message = format!(
                "{path} exists; set if_exists to \"replace\" or \"append\", or choose another name"
            );
            return Err(Error::invalid_argument(message));
        }
        None => folders::write(&path, content.as_bytes()).map(|()| "Created"),
        Some(IfExists::Replace) => folders::write(&path, content.as_bytes()).map(|()| "Replaced"),
        Some(IfExists::Append) => folders::append(&path, content.as_bytes()).map(|()| "Added to"),
    }?;
    Ok(format!("{done} {path} ({} bytes).", content.len()))
}

/// With none granted, the SDK's error for `.` says how to grant one.
fn folder_or_all(path: Option<String>) -> Vec<String> {
    let granted = folders::granted();
    match path.filter(|path| !path.is_empty()) {
        Some(path) => vec![path],
        None if granted.is_empty() => vec![".".into()],
        None => granted,
    }
}

fn join(folder: &str, name: &str) -> String {
    format!("{}/{name}", folder.trim_end_matches('/'))
}
