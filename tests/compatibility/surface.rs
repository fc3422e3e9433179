//! Released commands, flags, routes and JSON keys of the HTTP API.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::Value;

use super::releases;
use crate::cli::Chattree;
use crate::serve::Server;

pub(super) const FILE: &str = "surface.txt";

/// One line for each.
pub(super) fn current() -> BTreeSet<String> {
    let (cli, mut lines) = (Chattree::new(), BTreeSet::new());
    add_command(&cli, &[], &mut lines);
    let description = &Server::start(&cli).description;
    let members = |value: &Value| value.as_object().cloned().unwrap_or_default();
    for (path, methods) in members(&description["paths"]) {
        lines.extend(members(&methods).keys().map(|it| format!("{} {path}", it.to_uppercase())));
    }
    for (name, schema) in members(&description["components"]["schemas"]) {
        for case in schema["oneOf"].as_array().into_iter().flatten().chain([&schema]) {
            let case =
                case["$ref"].as_str().map_or(case, |it| description.pointer(&it[1..]).unwrap());
            lines.extend(members(&case["properties"]).keys().map(|key| format!("{name}.{key}")));
        }
    }
    lines
}

fn add_command(cli: &Chattree, words: &[&str], lines: &mut BTreeSet<String>) {
    let (help, name) =
        (cli.ok(&[words, &["-h"]].concat()), [&["chattree"], words].concat().join(" "));
    for flags in Regex::new(r"(?m)^ {2,6}(?:(-\w), )?(--[\w-]+)").unwrap().captures_iter(&help) {
        lines
            .extend(flags.iter().skip(1).flatten().map(|flag| format!("{name} {}", flag.as_str())));
    }
    let commands =
        help.split("\n\n").find(|part| part.starts_with("Commands:")).unwrap_or_default();
    for command in Regex::new(r"(?m)^  (\w[\w-]*)").unwrap().captures_iter(commands) {
        if &command[1] != "help" {
            add_command(cli, &[words, &[&command[1]]].concat(), lines);
        }
    }
}

#[test]
fn every_released_flag_route_and_key_is_still_there() {
    let now = current();
    for release in releases() {
        let then = std::fs::read_to_string(release.join(FILE)).unwrap();
        let gone: Vec<_> = then.lines().filter(|line| !now.contains(*line)).collect();
        assert!(gone.is_empty(), "{gone:#?}");
    }
}
