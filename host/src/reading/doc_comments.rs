//! A WIT's doc comments, which a component has if its `package-docs` section was kept.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::bare::custom_section;
use crate::base::text;

const MAX_SECTION_BYTES: usize = 2 << 20;
const MAX_COMMENT_CHARS: usize = 2000;

/// The comments of a package, a world or an interface. wit-parser defines the format.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Docs {
    docs: Option<String>,
    worlds: BTreeMap<String, Docs>,
    interfaces: BTreeMap<String, Docs>,
    /// A world's exports are here if it has an import of the same name, and else with the imports.
    interface_exports: BTreeMap<String, Docs>,
    func_exports: BTreeMap<String, FunctionDocs>,
    funcs: BTreeMap<String, FunctionDocs>,
    types: BTreeMap<String, TypeDocs>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum FunctionDocs {
    Text(Option<String>),
    WithStability { docs: Option<String> },
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TypeDocs {
    pub(super) docs: Option<String>,
    /// Of its fields or cases.
    pub(super) items: BTreeMap<String, String>,
}

impl Docs {
    /// Empty if the section is missing or cannot be read, since the plugin works without it.
    pub(super) fn of(wasm: &[u8]) -> Self {
        let section =
            custom_section(wasm, "package-docs").filter(|it| it.len() <= MAX_SECTION_BYTES);
        // The first byte is the format's version, which has only ever added keys.
        section.and_then(|it| serde_json::from_slice(it.get(1..)?).ok()).unwrap_or_default()
    }

    /// What it says of the component as a whole.
    pub(super) fn summary(&self) -> Option<String> {
        self.world().and_then(|world| world.docs.as_ref()).or(self.docs.as_ref()).map(|it| tidy(it))
    }

    /// The comments for what is in an interface, or with none for what is in the world itself.
    pub(super) fn scope(&self, interface: Option<&str>) -> Option<&Self> {
        let Some(name) = interface else { return self.world() };
        let inline = |world: &'_ Self| {
            world.interface_exports.contains_key(name) || world.interfaces.contains_key(name)
        };
        match self.world().filter(|world| inline(world)) {
            Some(world) => world.interface_exports.get(name).or(world.interfaces.get(name)),
            None => self.interfaces.get(name),
        }
    }

    pub(super) fn function(&self, name: &str) -> Option<String> {
        let (FunctionDocs::Text(docs) | FunctionDocs::WithStability { docs }) =
            self.func_exports.get(name).or(self.funcs.get(name))?;
        docs.as_deref().map(tidy).filter(|docs| !docs.is_empty())
    }

    pub(super) fn of_type(&self, name: &str) -> Option<&TypeDocs> {
        self.types.get(name)
    }

    /// A binary does not say which world it has, and a package rarely describes several.
    fn world(&self) -> Option<&Self> {
        self.worlds.values().next()
    }
}

pub(super) fn tidy(comment: &str) -> String {
    let mut comment = text::prefix(comment, 8 * MAX_COMMENT_CHARS).trim().to_owned();
    text::shorten(&mut comment, MAX_COMMENT_CHARS);
    comment
}
