//! Tool names that match `^[a-zA-Z0-9_-]{1,64}$`, and are unique.

use std::collections::{HashMap, HashSet};

use chattree_host::Tool;
use sha2::{Digest, Sha256};

pub(crate) const MAX_NAME: usize = 64;
const HASH_BYTES: usize = 6;

/// A name for each tool. A command keeps its own, since only one plugin can have it. Other tools that
/// clash are all qualified, so that a newly installed one never gets calls meant for another.
pub(crate) fn unique(tools: &[Tool]) -> Vec<String> {
    let reserved: HashSet<_> = tools.iter().map(qualified).collect();
    let mut uses = HashMap::<_, usize>::new();
    for tool in tools {
        *uses.entry(sanitized(&tool.name)).or_default() += 1;
    }
    let mut commands = HashSet::new();
    let name = |tool: &Tool| {
        let name = sanitized(&tool.name);
        let is_unique =
            if tool.is_command { commands.insert(name.clone()) } else { uses[&name] == 1 };
        let fits = (1..=MAX_NAME).contains(&name.len()) && !reserved.contains(&name);
        if is_unique && fits { name } else { qualified(tool) }
    };
    tools.iter().map(name).collect()
}

/// A title for each tool. The tools of one plugin often share its name as theirs.
pub(crate) fn titles(tools: &[Tool]) -> Vec<String> {
    let mut uses = HashMap::<_, usize>::new();
    for tool in tools {
        *uses.entry(tool.title.as_str()).or_default() += 1;
    }
    let title = |tool: &Tool| match tool.title.as_str() {
        title if title.trim().is_empty() => tool.name.clone(),
        title if uses[title] > 1 => format!("{title}: {}", tool.name),
        title => title.to_owned(),
    };
    tools.iter().map(title).collect()
}

pub(crate) fn sanitized(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// The name with a suffix that depends only on the plugin and the tool.
pub(crate) fn qualified(tool: &Tool) -> String {
    let hash = Sha256::digest(format!("{} {}", tool.plugin, tool.id));
    let room = MAX_NAME - 1 - 2 * HASH_BYTES;
    format!("{:.room$}_{}", sanitized(&tool.name), hex::encode(&hash[..HASH_BYTES]))
}

/// The one command whose plugin could have a declared tool of this name. None if the name is a
/// qualified one that may have been cut short, so that it could be any.
pub(crate) fn command_in(name: &str) -> Option<&str> {
    // A command has no `_`, so what follows one is a suffix.
    match name.split_once('_') {
        Some((stem, _))
            if name.len() == MAX_NAME && stem.len() == MAX_NAME - 1 - 2 * HASH_BYTES =>
        {
            None
        }
        parts => Some(parts.map_or(name, |(stem, _)| stem)),
    }
}
