//! The host's modules keep to the order that `docs/architecture.md` gives them.

use std::collections::{BTreeSet, HashMap};
use std::fs;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::support::{files_under, repository};

/// Each of the host's source files but `lib.rs`: its path below `src`, and its tokens.
fn sources() -> Vec<(String, TokenStream)> {
    let root = repository().join("host/src");
    let files = files_under(&root).into_iter().filter_map(|path| {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        (name.ends_with(".rs") && name != "lib.rs")
            .then(|| (name, fs::read_to_string(&path).unwrap().parse().unwrap()))
    });
    files.collect()
}

fn module_of(file: &str) -> &str {
    file.split(['/', '.']).next().unwrap()
}

/// The modules in the first column of the table of layers, lowest first.
fn layers() -> Vec<String> {
    let manual = fs::read_to_string(repository().join("docs/architecture.md")).unwrap();
    let section = manual.split("\n## ").find(|it| it.starts_with("The host's layers")).unwrap();
    let names = section.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    names.map(str::to_owned).collect()
}

/// The module behind each name that `lib.rs` re-exports from one.
fn re_exports(layers: &[String]) -> HashMap<String, String> {
    let root = fs::read_to_string(repository().join("host/src/lib.rs")).unwrap();
    let mut modules = HashMap::new();
    for statement in root.split("\npub use ").skip(1) {
        let path = statement.split(';').next().unwrap();
        let mut words = path.split(|c: char| !c.is_alphanumeric() && c != '_');
        if let Some(module) = words.next().filter(|first| layers.iter().any(|it| it == first)) {
            modules.extend(words.map(|name| (name.to_owned(), module.to_owned())));
        }
    }
    modules
}

/// The names at the crate's root that `tokens` mention, in imports, expressions and macros alike.
/// `depth` is how many `super`s lead there.
fn root_names(tokens: TokenStream, depth: usize) -> BTreeSet<String> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let word = |at: usize| match tokens.get(at) {
        Some(TokenTree::Group(_)) | None => String::new(),
        Some(other) => other.to_string(),
    };
    let mut names = BTreeSet::new();
    for (at, token) in tokens.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            let is_module = at >= 2 && word(at - 2) == "mod";
            names.extend(root_names(group.stream(), depth + usize::from(is_module)));
        }
        let supers = (0..).take_while(|nth| word(at + 3 * nth) == "super").count();
        let next = match word(at).as_str() {
            "crate" => at + 3,
            "super" if supers == depth => at + 3 * supers,
            _ => continue,
        };
        match tokens.get(next).filter(|_| word(next - 1) == ":") {
            Some(TokenTree::Group(list)) if list.delimiter() == Delimiter::Brace => {
                let list: Vec<_> = list.stream().into_iter().collect();
                let items = list.split(|it| it.to_string() == ",");
                names.extend(items.filter_map(|item| Some(item.first()?.to_string())));
            }
            other => names.extend(other.map(TokenTree::to_string)),
        }
    }
    names
}

fn has_token(tokens: &TokenStream, is_wanted: &impl Fn(&str) -> bool) -> bool {
    tokens.clone().into_iter().any(|token| match token {
        TokenTree::Group(group) => has_token(&group.stream(), is_wanted),
        other => is_wanted(&other.to_string()),
    })
}

#[test]
fn every_way_to_name_the_root_is_seen() {
    let code =
        "use crate::{A, b::{C, D}}; use super::near; use super::super::e::F; // crate::comment
                pub(crate) fn f() { g!($crate::h::I); } mod tests { use super::super::{near}; }";
    assert_eq!(Vec::from_iter(root_names(code.parse().unwrap(), 2)), ["A", "b", "e", "h"]);
}

#[test]
fn each_module_uses_only_the_layers_below_it() {
    let (layers, sources) = (layers(), sources());
    let modules: BTreeSet<_> = sources.iter().map(|(file, _)| module_of(file)).collect();
    assert_eq!(modules, layers.iter().map(String::as_str).collect(), "the table is out of date");

    let re_exports = re_exports(&layers);
    let rank = |module: &str| layers.iter().position(|layer| layer == module);
    let mut upward = Vec::new();
    for (file, tokens) in &sources {
        let depth = file.trim_end_matches("/mod.rs").split('/').count();
        for name in root_names(tokens.clone(), depth) {
            let used = re_exports.get(&name).unwrap_or(&name);
            // A glob would hide what is used.
            if name == "*" || rank(used) > rank(module_of(file)) {
                upward.push(format!("{file} uses {name} of {used}"));
            }
        }
    }
    assert_eq!(upward, [""; 0]);
}

#[test]
fn the_database_and_the_lock_files_stay_in_the_store() {
    let is_private = |token: &str| token == "rusqlite" || token.ends_with(".lock\"");
    let mut users = sources();
    users.retain(|(_, tokens)| has_token(tokens, &is_private));
    let places: BTreeSet<_> = users
        .iter()
        .map(|(file, _)| {
            ["store/", "services/database/"]
                .into_iter()
                .find(|it| file.starts_with(it))
                .unwrap_or(file)
        })
        .collect();
    assert_eq!(Vec::from_iter(places), ["services/database/", "store/"]);
}
