//! The binary on a pseudo-terminal, which util-linux's `script` provides.

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::{BINARY, Chattree, Finished, finish, request};
use crate::support::assert_contains;

/// Runs `chattree ARGS` in a shell, at 40 columns and with `typed` waiting on the keyboard.
pub(crate) fn on_terminal(cli: &Chattree, variables: &str, args: &str, typed: &str) -> Finished {
    let line = format!("stty cols 40 rows 24; TERM=xterm {variables} \"$BINARY\" {args}");
    finish(cli.program("script").args(["-qec", &line, "/dev/null"]).env("BINARY", BINARY), typed)
}

fn state(cli: &Chattree, plugin: &str) -> Value {
    cli.json(&["inspect", plugin], 0)["capabilities"][1]["state"].take()
}

#[test]
fn install_says_what_the_plugin_wants_and_follows_the_answer() {
    let cli = Chattree::new();
    let install = |typed| on_terminal(&cli, "NO_COLOR=1", "install echo", typed);
    cli.echo(json!({"capabilities": ["network.http"], "allowedDomains": ["a.example.com"]}));
    let refused = install("what\nn\n").expect(2).stdout;
    assert_contains(&refused, "sensitive  send requests");
    assert_contains(&refused, "a.example.com");
    assert_eq!(cli.json(&["list"], 0), json!([]));
    install("a\n").expect(0);
    assert_eq!(state(&cli, "/echo"), "undecided");
    install("yes\n").expect(0);
    assert_eq!(state(&cli, "/echo"), "granted");

    assert!(!install("").expect(0).stdout.contains("wants to"));
    cli.echo(json!({"capabilities": ["network.http"]}));
    assert_contains(install("a\n").expect(0).stdout, "wants to");
    assert_eq!(state(&cli, "/echo"), "undecided");
}

#[test]
fn run_asks_at_first_use_and_remembers_always_and_block() {
    for (typed, is_denied, after) in [
        ("o\n", false, "undecided"),
        ("n\n", true, "undecided"),
        ("a\n", false, "granted"),
        ("b\n", true, "revoked"),
    ] {
        let cli = Chattree::new();
        cli.relay(json!({"capabilities": ["chattree.notes.read"]}));
        cli.write("request", request("chattree.notes.get", json!({"id": "1"})));
        let shown = on_terminal(&cli, "", "run relay --input-file request --json", typed).stdout;
        assert_contains(&shown, "read your notes");
        assert_eq!(shown.contains("permissionDenied"), is_denied, "{shown}");
        assert_eq!(state(&cli, "relay"), after);
    }
}

#[test]
fn a_card_fits_the_terminal_and_no_color_is_honoured() {
    let cli = Chattree::new();
    cli.echo(json!({"capabilities": ["ui.components"]}));
    let card = json!({"type": "card", "displayText": "", "ui": {"title": "東京 🌧", "elements": [
        {"type": "text", "content": "雨が降っています。".repeat(5)},
        {"type": "kv", "items": [{"key": "Outlook", "value": "wet and windy ".repeat(5)}]},
    ]}});
    cli.write("card", card.to_string());
    let show = |variables| on_terminal(&cli, variables, "run echo --input-file card", "").stdout;
    assert_contains(show(""), "\u{1b}[1m東京");
    let plain = show("NO_COLOR=1");
    // A slow machine shows the spinner first.
    let card = &plain[plain.find('╭').unwrap()..];
    assert!(!card.contains('\u{1b}'), "{card:?}");
    assert!(card.lines().all(|line| line.width() == 40), "{card}");
}

#[test]
fn create_asks_for_what_the_command_line_leaves_out() {
    let cli = Chattree::new();
    let shown = on_terminal(&cli, "", "create plugin", "asked\ncobol\nWAT\n").expect(0).stdout;
    assert_contains(shown, "assemblyscript");
    assert!(cli.path("asked/plugin.wat").is_file());
    on_terminal(&cli, "", "create plugin", "\n\n").expect(0);
    assert!(cli.path("my-plugin/Cargo.toml").is_file());
}
