//! Makes the reference of `config.toml` and of the limits from the comments on their fields.
//!
//! With `CHATTREE_WRITE_REFERENCE=1`, the tests write the pages instead of comparing them.

use std::fmt::Write;

use chattree_host::Limits;
use regex::Regex;
use serde_json::Value;

use crate::cli::Chattree;
use crate::support::repository;

/// Each page keeps what comes before this line.
const MARK: &str = "<!-- tests/foundation/reference.rs writes the rest. -->\n";

/// A table of `config.toml`: its header, the file and struct that it is read into, and what it is for.
const TABLES: [(&str, &str, &str, &str); 15] = [
    ("", "home/src/config.rs", "Config", "These come before the first table."),
    ("[ai.chat]", "home/src/ai.rs", "Table", "The model of [the assistant](assistant.md)."),
    ("[ai.completion]", "home/src/ai.rs", "Table", "The model that [plugins ask](ai.md)."),
    ("[ai.embeddings]", "home/src/ai.rs", "Table", "The model for [plugins' search](ai.md)."),
    (
        "[assistant]",
        "assistant/src/options.rs",
        "AssistantOptions",
        "How [the assistant](assistant.md) behaves.",
    ),
    (
        "[[assistant.channels]]",
        "assistant/src/options.rs",
        "ChannelRule",
        "Whom it answers on one channel.",
    ),
    (
        "[[assistant.cron]]",
        "assistant/src/options.rs",
        "CronRule",
        "How it answers one extension's cron jobs.",
    ),
    ("[network]", "home/src/network.rs", "NetworkConfig", "How the host [connects](network.md)."),
    ("[email]", "home/src/network.rs", "EmailConfig", "For [mail](email.md) on your own servers."),
    (
        "[trust]",
        "home/src/trust.rs",
        "TrustConfig",
        "Whose [packages](distribution.md) may be installed.",
    ),
    ("[calendar]", "home/src/device.rs", "Calendar", "Where [calendars](device.md) are kept."),
    ("[contacts]", "home/src/device.rs", "Contacts", "Where [contacts](device.md) are kept."),
    ("[camera]", "home/src/device.rs", "Camera", "Without it, there is no [camera](device.md)."),
    (
        "[location]",
        "home/src/device.rs",
        "LocationKeys",
        "Without it, there is no [location](device.md).",
    ),
    (
        "[runtime]",
        "home/src/config.rs",
        "RuntimeConfig",
        "Read about [its risk](performance.md#go-faster-with-pagemap_scan) first.",
    ),
];

struct Field {
    name: String,
    rust_type: String,
    comment: String,
}

fn read(path: &str) -> String {
    std::fs::read_to_string(repository().join(path)).unwrap().replace("\r\n", "\n")
}

/// The fields between the braces that follow `start`.
fn fields(source: &str, start: &str) -> Vec<Field> {
    let (_, rest) = source.split_once(&format!("{start} {{\n")).expect(start);
    let field = Regex::new(r"^(?:pub\S* )?(\w+): (.+?)(?: = .+)?,$").unwrap();
    let (mut fields, mut comment) = (Vec::new(), Vec::new());
    for line in rest.lines().map(str::trim).take_while(|line| *line != "}") {
        comment.extend(line.strip_prefix("/// "));
        if let Some((_, [name, rust_type])) = field.captures(line).map(|it| it.extract()) {
            let comment = std::mem::take(&mut comment).join(" ");
            fields.push(Field { name: name.into(), rust_type: rust_type.into(), comment });
        }
    }
    fields
}

fn toml_type(rust_type: &str) -> &'static str {
    match rust_type.strip_prefix("Option<").and_then(|it| it.strip_suffix('>')).unwrap_or(rust_type)
    {
        "String" | "toml::Value" => "text",
        "PathBuf" => "path",
        "bool" => "true or false",
        "f64" | "NonZeroU64" | "NonZeroUsize" => "number",
        "Vec<String>" | "Vec<HostName>" | "CommandLine" => "list of text",
        "Vec<PathBuf>" => "list of paths",
        "Vec<ChannelRule>" | "Vec<CronRule>" => "list of tables",
        "Map<String, Value>" | "HashMap<String, String>" => "table",
        other => panic!("say what {other} is in TOML"),
    }
}

fn default_of(key: &str, value: &Value) -> String {
    let Some(number) = value.as_u64() else { return "not set".into() };
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    let written = Vec::from_iter(groups).join("_");
    let unit =
        [(30, "GiB"), (20, "MiB"), (10, "KiB")].into_iter().find(|(bits, _)| number >> bits > 0);
    match unit.filter(|_| key.ends_with("bytes") || key.contains("bytes_per")) {
        Some((bits, unit)) => format!("`{written}` ({} {unit})", number >> bits),
        None => format!("`{written}`"),
    }
}

fn assert_current(page: &str, generated: &str) {
    let text = read(page);
    let wanted = [text.split_once(MARK).expect(MARK).0, MARK, generated].concat();
    if std::env::var_os("CHATTREE_WRITE_REFERENCE").is_some() {
        return std::fs::write(repository().join(page), wanted).unwrap();
    }
    assert!(text == wanted, "{page} is out of date; run this test with CHATTREE_WRITE_REFERENCE=1");
}

#[test]
fn the_page_of_limits_has_each_with_its_default() {
    let (source, mut page) = (read("host/src/limits.rs"), String::new());
    for (group, defaults) in serde_json::to_value(Limits::default()).unwrap().as_object().unwrap() {
        let start = Regex::new(&format!(r"/// (.+)\n    ({group}: \w+Limits) \{{")).unwrap();
        let (_, [about, start]) = start.captures(&source).expect(group).extract();
        let fields = fields(&source, start);
        assert!(
            fields.iter().map(|it| &it.name).eq(defaults.as_object().unwrap().keys()),
            "{group}"
        );
        writeln!(
            page,
            "\n## `[limits.{group}]`\n\n{about}\n\n| Key | Default | Limits |\n|---|---|---|"
        )
        .unwrap();
        for Field { name, comment, .. } in fields {
            writeln!(page, "| `{name}` | {} | {comment} |", default_of(&name, &defaults[&name]))
                .unwrap();
        }
    }
    assert_current("docs/limits.md", &page);
}

#[test]
fn the_page_of_config_toml_has_every_key_that_the_command_takes() {
    let (cli, mut page) = (Chattree::new(), String::new());
    let has_own_section = |name: &str| {
        let is_its = |header: &str| header.trim_matches(['[', ']']).split('.').next() == Some(name);
        name == "limits" || TABLES.iter().any(|(header, ..)| is_its(header))
    };
    for (header, file, rust_name, about) in TABLES {
        let mut fields = fields(&read(file), &format!("struct {rust_name}"));
        // The error for an unknown key lists the known ones.
        cli.write("home/config.toml", format!("{header}\nmistake = 1"));
        let error = cli.error(&["list"], 2, "usage");
        let known = error.split_once("expected").unwrap().1.split(" in ").next().unwrap();
        assert!(
            known.split('`').skip(1).step_by(2).eq(fields.iter().map(|it| &it.name)),
            "{error}"
        );

        fields.retain(|field| match header {
            "" => !has_own_section(&field.name),
            "[ai.chat]" | "[ai.completion]" => !["hugging_face", "folder"].contains(&&*field.name),
            _ => true,
        });
        let title = if header.is_empty() { "At the top".into() } else { format!("`{header}`") };
        writeln!(page, "\n## {title}\n\n{about}\n\n| Key | Takes | Meaning |\n|---|---|---|")
            .unwrap();
        for Field { name, rust_type, comment } in fields {
            assert!(!comment.is_empty(), "{rust_name}::{name} has no comment");
            writeln!(page, "| `{name}` | {} | {comment} |", toml_type(&rust_type)).unwrap();
        }
    }
    assert_current("docs/configuration.md", &page);
}
